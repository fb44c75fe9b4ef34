import os
import pty
import select
import subprocess
import sys

from running import eventually


def test_a_person_at_a_laptop_presses_buttons_and_watches_the_lock(site):
    site.ok("people", "add", "Ana", "--card", 42)
    screen, their_end = pty.openpty()
    on_the_terminal = f"import os; os.login_tty({their_end}); from facelatch.cli import main; main()"
    command = [sys.executable, "-c", on_the_terminal, "--home", site.folder, "run", "--source", "none"]
    child = subprocess.Popen(command, pass_fds=[their_end])
    shown = bytearray()

    def shows(text):
        while select.select([screen], [], [], 0)[0]:
            shown.extend(os.read(screen, 4096))
        return text.encode() in shown

    try:
        for keys, expected in (
            ("", "q quit"),
            ("b", "doorbell"),
            ("42c", "Ana (card)"),
            ("", "LOCK OPEN"),
            ("f", "fire"),
        ):
            shown[:] = shown if not keys else b""
            os.write(screen, keys.encode())
            eventually(lambda expected=expected: shows(expected))
    finally:
        os.write(screen, b"q")
    assert child.wait(30) == 0
    os.close(screen)
    os.close(their_end)
