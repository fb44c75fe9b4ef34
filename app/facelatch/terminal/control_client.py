"""A command's end of the control socket."""

import os
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import msgspec

from facelatch.errors import Problem
from facelatch.home import Home
from facelatch.terminal.requests import Reply, Request

ANSWER_WITHIN_S = 4.0
MAX_ADDRESS_BYTES = 100


class NotRunning(Problem):
    pass


def ask(home: Home, request: Request) -> Reply:
    with socket.socket(socket.AF_UNIX) as connection:
        connection.settimeout(ANSWER_WITHIN_S)
        try:
            with short_address(home.socket) as address:
                connection.connect(address)
            connection.sendall(msgspec.json.encode(request) + b"\n")
            with connection.makefile("rb") as replies:
                return msgspec.json.decode(replies.readline(), type=Reply)
        except (FileNotFoundError, ConnectionRefusedError):
            raise NotRunning(f"the terminal is not running; start it with `{home.how_to_start}`") from None
        except PermissionError:
            raise Problem("you may not control this door; ask to be added to the facelatch group") from None
        except (OSError, msgspec.DecodeError):
            raise Problem("the terminal is running but did not answer") from None


@contextmanager
def short_address(path: Path) -> Iterator[str]:
    """A socket's address has room for about a hundred bytes, so a deep folder is reached by descriptor."""
    if len(os.fsencode(path)) <= MAX_ADDRESS_BYTES:
        yield str(path)
        return
    folder = os.open(path.parent, os.O_RDONLY)
    try:
        yield f"/proc/self/fd/{folder}/{path.name}"
    finally:
        os.close(folder)
