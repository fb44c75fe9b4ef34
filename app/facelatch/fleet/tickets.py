"""The token that joins one door to a hub, and the credentials that the door keeps."""

import base64
import zlib
from typing import Annotated

import msgspec
from msgspec import Meta, Struct

from facelatch.errors import Problem
from facelatch.fleet import files, sealing
from facelatch.fleet.sealing import KEY_BYTES, Seal
from facelatch.home import Home
from facelatch.store.fleet.membership import SALT_BYTES

PREFIX = "fl1."
MAX_CHARACTERS = 64_000
FILE = "door.json"

Key = Annotated[bytes, Meta(min_length=KEY_BYTES, max_length=KEY_BYTES)]
# These go into subjects. A door's name never does.
Label = Annotated[str, Meta(pattern=r"^[0-9a-f]{16}\Z")]


class Trust(Struct, frozen=True, array_like=True):
    """Certificates as PEM; none means the system's. With `server_name`, the address dialled does not matter."""

    certificates: str = ""
    server_name: str | None = None


class Login(Struct, frozen=True, array_like=True):
    user: str
    password: str


class Ticket(Struct, frozen=True, array_like=True):
    site: Label
    door: Label
    name: str
    urls: str
    trust: Trust
    login: Login
    secret: Key
    hub_key: Key
    pin_salt: Annotated[bytes, Meta(min_length=SALT_BYTES, max_length=SALT_BYTES)]


class Credentials(Struct, frozen=True):
    """`private_key` is made on the door, and never leaves it."""

    ticket: Ticket
    private_key: Key

    @property
    def seal(self) -> Seal:
        return sealing.shared_seal(self.private_key, self.ticket.hub_key, self.ticket.secret)


def to_token(ticket: Ticket) -> str:
    body = msgspec.msgpack.encode(ticket)
    return PREFIX + base64.urlsafe_b64encode(_checksum(body) + body).decode().rstrip("=")


def from_token(text: str) -> Ticket:
    """Spaces and line breaks, which a mail or a narrow terminal adds, do no harm."""
    token = "".join(text.split())
    if not token.startswith(PREFIX) or len(token) > MAX_CHARACTERS:
        raise Problem(
            f"that is not a token; `facelatch fleet add-door` on the hub prints one, starting {PREFIX}"
        )
    try:
        decoded = base64.urlsafe_b64decode(token.removeprefix(PREFIX) + "==")
        if decoded[:4] == _checksum(decoded[4:]):
            return msgspec.msgpack.decode(decoded[4:], type=Ticket)
    except (ValueError, RecursionError):
        pass
    raise Problem("the token is cut short or mistyped; copy the whole of it again")


def read_login(text: str) -> Login:
    user, _, password = text.strip().partition(":")
    if not user or not password or "\n" in password:
        raise Problem("a login file holds one line: USER:PASSWORD")
    return Login(user, password)


def load(home: Home) -> Credentials | None:
    return files.read_json(home, FILE, Credentials)


def require(home: Home) -> Credentials:
    if credentials := load(home):
        return credentials
    raise Problem("this door has no credentials for a hub; run `facelatch fleet join TOKEN`")


def save(home: Home, credentials: Credentials | None) -> None:
    if credentials:
        files.write(home, FILE, msgspec.json.encode(credentials))
    else:
        (files.folder(home) / FILE).unlink(missing_ok=True)


def _checksum(body: bytes) -> bytes:
    return zlib.crc32(body).to_bytes(4)
