"""What a check reports."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Finding:
    """Anything short of "ok" has its fix, unless `detail` already says what to do."""

    check: str
    level: Literal["ok", "warn", "fail"]
    detail: str
    fix: str | None = None
