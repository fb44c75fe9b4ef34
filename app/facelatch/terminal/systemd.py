"""Telling systemd that the door loop is up and still turning."""

import os
import socket
from contextlib import suppress


class Notifier:
    """Does nothing outside systemd."""

    def __init__(self) -> None:
        # Taken out of the environment, so that no child can vouch for a door that has hung.
        address = os.environ.pop("NOTIFY_SOCKET", "")
        self._address = "\0" + address[1:] if address.startswith("@") else address
        self._socket = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
        self._socket.setblocking(False)

    def send(self, state: str) -> None:
        if self._address:
            with suppress(OSError):
                self._socket.sendto(state.encode(), self._address)

    def close(self) -> None:
        self._socket.close()
