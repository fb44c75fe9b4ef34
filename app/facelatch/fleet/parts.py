"""Messages of any size, over a server that takes a megabyte at most."""

from nats.aio.client import Client

# About a second of the slowest line, since each part is timed.
PART_BYTES = 32 << 10
# Fifty of the largest portraits fit.
MAX_BYTES = 16 << 20
_MORE, _LAST = b"+", b"."


async def send(nats: Client, subject: str, whole: bytes, reply: str = "") -> None:
    size = min(PART_BYTES, nats.max_payload - 1)
    for start in range(0, len(whole), size):
        mark = _MORE if start + size < len(whole) else _LAST
        await nats.publish(subject, mark + whole[start : start + size], reply)


class Joiner:
    """Puts one sender's messages together. If a part was lost, the whole fails its seal."""

    def __init__(self) -> None:
        self._about, self._parts = "", bytearray()

    def add(self, about: str, part: bytes) -> bytes | None:
        """The whole, with its last part. `about` tells one message from the next."""
        if about != self._about or len(self._parts) > MAX_BYTES:
            self._about, self._parts = about, bytearray()
        self._parts += part[1:]
        if not part.startswith(_LAST):
            return None
        whole, self._parts = bytes(self._parts), bytearray()
        return whole
