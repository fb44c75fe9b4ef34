"""The revocation ledger: a file beside the database that outlives it, and says what was taken away.

It only grows, by one line a transaction: a CRC-32, a space and an `Entry` as JSON. It holds random IDs and
keyed digests, and never a name or a card number.
"""

import os
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from datetime import date
from pathlib import Path
from typing import Annotated

import msgspec
from msgspec import Meta, Struct

from facelatch.door.rights import Mode
from facelatch.home import sync

# Lines of the first format say nothing of look-alikes, settings, calibrations or of how rules changed.
FORMAT = 2
# A line with a number that the database or a calendar cannot hold counts as damaged.
Unix = Annotated[float, Meta(ge=-1e10, le=2.5e11)]
Count = Annotated[int, Meta(ge=0, le=2**53)]


class Rights(Struct, frozen=True, omit_defaults=True):
    """What a person was left with. `groups` are digests, and `limited` means that each limits hours or doors."""

    valid_from: Unix | None = None
    valid_until: Unix | None = None
    suspended: bool = False
    enroller: bool = False
    groups: tuple[str, ...] = ()
    limited: bool = False
    lookalikes: tuple[str, ...] = ()
    # True takes nothing away, which is right for a line that does not say.
    extra_time: bool = True


class Orders(Struct, frozen=True):
    """What the door as a whole was left with. The last two are digests."""

    lockdown: bool
    opening: str
    rules: str


class Rules(Struct, frozen=True, omit_defaults=True):
    """What each rule that changed has become, or None. Groups and schedules go by the digests of their names.

    That is a schedule's hours, a group's schedule, and the mode for a group and a schedule.
    """

    schedules: dict[str, str | None] = {}
    groups: dict[str, str | None] = {}
    modes: list[tuple[str | None, str | None, Mode | None]] = []
    holidays: dict[date, bool] = {}


class Booking(Struct, frozen=True, array_like=True):
    """A booking, or one guest of it, that the desk closed and no feed may bring back. `reference` is a digest."""

    reference: str
    source: str
    room: str
    arrives: Unix
    leaves: Unix


class Reach(Struct, frozen=True, omit_defaults=True):
    """On a hub: the new list of doors of a person or of a group's digest, and a door's new standing.

    That is whether it is private, whether it enrols, and the public key that used up its token, and apart from
    those the zones that it enters and leaves.
    """

    people: dict[str, list[str] | None] = {}
    groups: dict[str, list[str] | None] = {}
    doors: dict[str, tuple[Count, Count, bytes | None]] = {}
    zones: dict[str, tuple[str | None, str | None]] = {}


class Entry(Struct, frozen=True, omit_defaults=True):
    """`backup` is the ID of a backup just made. `gap` marks a restore that could not know of every removal."""

    installation: str
    revision: Count
    at: Unix
    trusted_until: Unix
    format: Count = 1
    removed: dict[str, list[str]] = {}
    rights: dict[str, Rights] = {}
    orders: Orders | None = None
    rules: Rules | None = None
    settings: dict[str, str] = {}
    calibrations: dict[str, str] = {}
    bookings: tuple[Booking, ...] = ()
    reach: Reach | None = None
    backup: str | None = None
    gap: bool = False


def beside(database: Path) -> Path:
    return database.with_suffix(".ledger")


def line_of(entry: Entry) -> bytes:
    return _checksummed(msgspec.json.encode(entry))


def entry_of(line: bytes) -> Entry | None:
    """None if the line is damaged."""
    text = line.partition(b" ")[2]
    with suppress(msgspec.DecodeError, UnicodeDecodeError):
        if _checksummed(text) == line:
            return msgspec.json.decode(text, type=Entry)
    return None


def lines(path: Path) -> list[bytes]:
    try:
        return [line for line in path.read_bytes().split(b"\n") if line]
    except FileNotFoundError:
        return []


def append(path: Path, new_lines: Iterable[bytes]) -> None:
    with appending(path, new_lines):
        pass


@contextmanager
def appending(path: Path, new_lines: Iterable[bytes]) -> Iterator[None]:
    """The lines are on the disk before the block starts, and are taken back if it fails."""
    text = b"".join(line + b"\n" for line in new_lines)
    descriptor = os.open(path, os.O_RDWR | os.O_APPEND | os.O_CREAT, 0o660)
    try:
        start = os.fstat(descriptor).st_size
        # A line that a power cut left unfinished must not swallow this one.
        if start and os.pread(descriptor, 1, start - 1) != b"\n":
            text = b"\n" + text
        written = 0
        try:
            while written < len(text):
                written += os.write(descriptor, text[written:])
            os.fsync(descriptor)
            if not start:
                sync(path.parent)
            yield
        except Exception:
            with suppress(OSError):
                if os.fstat(descriptor).st_size == start + written:
                    os.ftruncate(descriptor, start)
            raise
    finally:
        os.close(descriptor)


def _checksummed(text: bytes) -> bytes:
    return b"%08x %s" % (zlib.crc32(text), text)
