"""Portraits on their way to doors: sealed once, and then fetched from JetStream by every door that needs them.

JetStream does not overwrite what it deletes. So each enrolment is sealed with a key of its own, which is never
on any disk. The hub forgets it when the face is erased, and what stays in the server's files is noise.
"""

import asyncio
import secrets
from collections.abc import Iterable
from contextlib import suppress
from itertools import takewhile
from typing import NamedTuple

from nats.js import JetStreamContext

from facelatch.fleet import sealing
from facelatch.fleet.connection import NETWORK_ERRORS
from facelatch.fleet.messages import SealedFace
from facelatch.fleet.sealing import Seal
from facelatch.fleet.subjects import Subjects
from facelatch.store.database import Store
from facelatch.store.fleet import records

STORED_WITHIN_S = 5.0


class _Sealed(NamedTuple):
    face: SealedFace
    at: float
    stored: "asyncio.Task[bool]"


class FaceBucket:
    def __init__(self, store: Store, subjects: Subjects, jetstream: JetStreamContext, kept_s: float) -> None:
        self._store, self._subjects, self._jetstream, self._kept_s = store, subjects, jetstream, kept_s
        # Oldest first.
        self._sealed: dict[str, _Sealed] = {}
        self._litter: list[str] = []

    async def offer(self, enrolment: str, *, missed: bool) -> SealedFace | None:
        """None if JetStream would not take it, or it was erased meanwhile."""
        sealed = self._sealed.get(enrolment)
        # A door that missed it may only have been slow, and other doors may be in the middle of it.
        if sealed and (self._is_old(sealed) or (missed and await self._is_lost(sealed))):
            self.forget([enrolment] if self._sealed.get(enrolment) is sealed else [])
        if enrolment not in self._sealed:
            self._sealed[enrolment] = self._seal(enrolment)
        sealed = self._sealed[enrolment]
        stored = await asyncio.shield(sealed.stored)
        if self._sealed.get(enrolment) is not sealed:
            return None
        if not stored:
            self.forget([enrolment])
        return sealed.face if stored else None

    def forget(self, enrolments: Iterable[str]) -> None:
        for enrolment in enrolments:
            if sealed := self._sealed.pop(enrolment, None):
                self._litter += sealed.face.entries

    async def sweep(self) -> None:
        """Only to free the space, here and in the bucket. Whatever is missed there expires."""
        self.forget(list(takewhile(lambda enrolment: self._is_old(self._sealed[enrolment]), self._sealed)))
        litter, self._litter = self._litter, []
        with suppress(*NETWORK_ERRORS):
            for entry in litter:
                await self._jetstream.purge_stream(
                    self._subjects.face_stream, subject=self._subjects.face(entry)
                )

    def _is_old(self, sealed: _Sealed) -> bool:
        return self._store.clock.steady() - sealed.at > self._kept_s

    async def _is_lost(self, sealed: _Sealed) -> bool:
        try:
            for entry in sealed.face.entries if sealed.stored.done() else ():
                await self._jetstream.get_last_msg(self._subjects.face_stream, self._subjects.face(entry))
        except NETWORK_ERRORS:
            return True
        return False

    def _seal(self, enrolment: str) -> _Sealed:
        key, label = sealing.new_key(), secrets.token_hex(12)
        portraits = {f"{label}.{n}": one for n, one in enumerate(records.portraits(self._store, enrolment))}
        entries = {entry: Seal(key).close(entry.encode(), portrait) for entry, portrait in portraits.items()}
        face = SealedFace(tuple(entries), key)
        return _Sealed(face, self._store.clock.steady(), asyncio.create_task(self._put(entries)))

    async def _put(self, entries: dict[str, bytes]) -> bool:
        try:
            for entry, sealed in entries.items():
                await self._jetstream.publish(self._subjects.face(entry), sealed, STORED_WITHIN_S)
        except NETWORK_ERRORS:
            return False
        return True
