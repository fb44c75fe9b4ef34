"""A new reader, on a pseudo-terminal whose name it prints. It shows card 12:3456 for each line of input."""

import os
import shutil
import sys
import tty
from contextlib import suppress
from pathlib import Path

import osdp


class Wires(osdp.Channel):
    def read(self, max_bytes: int) -> bytes:
        with suppress(BlockingIOError):
            return os.read(ours, max_bytes)
        return b""

    def write(self, buf: bytes) -> int:
        return os.write(ours, buf)

    def flush(self) -> None:
        pass


ours, theirs = os.openpty()
os.set_blocking(ours, False)
tty.setraw(theirs)
port = Path(os.ttyname(theirs))
# As udev leaves an adapter.
shutil.chown(port, "root", "dialout")
port.chmod(0o660)

info = osdp.PDInfo(0, Wires(), None, flags=[osdp.LibFlag.InstallMode])
reader = osdp.PeripheralDevice(info, osdp.PDCapabilities([]), osdp.LogLevel.Emergency, lambda _: None)
reader.start()
print(port, flush=True)
for _ in sys.stdin:
    reader.submit_event(osdp.events.CardRead(data=bytes.fromhex("0606c040"), bits=26))
reader.teardown()
