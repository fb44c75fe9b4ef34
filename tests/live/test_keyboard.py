import os
import pty
import select
import sys

from running import eventually


def test_a_person_at_a_laptop_presses_buttons_and_watches_the_lock(site):
    site.ok("people", "add", "Ana", "--card", 42)
    child, screen = pty.fork()
    if child == 0:
        os.execv(
            sys.executable,
            [sys.executable, "-m", "facelatch", "--home", site.folder, "run", "--source", "none"],
        )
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
    assert os.waitpid(child, 0)[1] == 0
    os.close(screen)
