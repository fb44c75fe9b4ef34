"""Taking the terminal off a machine. Packages from apt stay, since other programs may use them."""

import os
import shutil

from installer import accounts, boot_pins, service
from installer.layout import (
    BOOT_CONFIG,
    COMMAND,
    CONFIG_DIR,
    DESK_SHELL,
    PREFIX,
    RUN_DIR,
    SERVICES,
    STATE_DIR,
    TIMERS,
    UNIT_FILES,
    WATCHDOG,
)
from installer.system import content_of, put_file, say


def uninstall(*, purge: bool) -> None:
    service.stop()
    service.disable(*SERVICES, *TIMERS)
    for path in (*UNIT_FILES, WATCHDOG, COMMAND):
        put_file(path, None)
    service.reload()
    for folder in (PREFIX, CONFIG_DIR, STATE_DIR, RUN_DIR) if purge else (PREFIX,):
        if folder.exists():
            shutil.rmtree(folder)
    if purge:
        accounts.remove()
        # sshd's rule for the receptionists stays, since it only restricts.
        put_file(DESK_SHELL, None)
    if text := content_of(BOOT_CONFIG):
        rest = boot_pins.without_block(text.decode("latin-1"))
        put_file(BOOT_CONFIG, rest.encode("latin-1"))
        if boot_pins.BEGIN in rest:
            say(
                f"The lock's line stays in {BOOT_CONFIG}, or the door would open. Delete it once the relay is off."
            )
    os.sync()
    say("facelatch is removed, with all its data." if purge else "facelatch is removed.")
    if STATE_DIR.exists():
        say(f"{CONFIG_DIR} and {STATE_DIR}, which holds faces, are kept. --purge removes them.")
