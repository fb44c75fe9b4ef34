"""What stands in the ledger for a card, a PIN, a booking, or the name of a group or schedule."""

import hmac
import json
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from facelatch.store.database import Store


class Digests:
    """Keyed with a secret in the database, so that the ledger alone gives nothing to guess against."""

    def __init__(self, store: "Store") -> None:
        self._secret = store.state("pin_salt")

    def of(self, *parts: str | bytes | None) -> str:
        text = json.dumps([part.hex() if isinstance(part, bytes) else part for part in parts])
        return hmac.digest(self._secret, text.encode(), "sha256")[:8].hex()
