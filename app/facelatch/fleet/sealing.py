"""Messages that only one door and its hub can read or make, whoever runs the servers in between."""

import secrets
from functools import cache
from typing import Any

import msgspec
from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PrivateKey, X25519PublicKey
from cryptography.hazmat.primitives.ciphers.aead import ChaCha20Poly1305
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.kdf.hkdf import HKDF

KEY_BYTES, NONCE_BYTES = 32, 12


class Unreadable(Exception):  # noqa: N818
    """Sealed with another key or for another purpose, changed on the way, or malformed."""


class Seal:
    """ChaCha20-Poly1305, because a Pi 4 has no AES instructions."""

    def __init__(self, key: bytes) -> None:
        self._cipher = ChaCha20Poly1305(key)

    def close(self, purpose: bytes, message: object) -> bytes:
        nonce = secrets.token_bytes(NONCE_BYTES)
        return nonce + self._cipher.encrypt(nonce, msgspec.msgpack.encode(message), purpose)

    def open(self, purpose: bytes, sealed: bytes, kind: Any) -> Any:
        try:
            return _decoder(kind).decode(
                self._cipher.decrypt(sealed[:NONCE_BYTES], sealed[NONCE_BYTES:], purpose)
            )
        except (InvalidTag, ValueError, RecursionError):
            raise Unreadable from None


def answering(sealed_request: bytes) -> bytes:
    """An answer's purpose names its request, so that an old answer cannot be played to a door again."""
    return b"answer " + sealed_request[:NONCE_BYTES]


def new_key() -> bytes:
    return secrets.token_bytes(KEY_BYTES)


def derive(secret: bytes, purpose: str) -> bytes:
    return HKDF(SHA256(), KEY_BYTES, None, f"facelatch fleet: {purpose}".encode()).derive(secret)


def public_key(private_key: bytes) -> bytes:
    return X25519PrivateKey.from_private_bytes(private_key).public_key().public_bytes_raw()


def shared_seal(private_key: bytes, their_public_key: bytes, token_secret: bytes) -> Seal:
    """A token that leaks after it was used gives no part of this key's X25519 half."""
    theirs = X25519PublicKey.from_public_bytes(their_public_key)
    agreed = X25519PrivateKey.from_private_bytes(private_key).exchange(theirs)
    return Seal(derive(agreed + token_secret, "link"))


@cache
def _decoder(kind: Any) -> msgspec.msgpack.Decoder[Any]:
    return msgspec.msgpack.Decoder(kind)
