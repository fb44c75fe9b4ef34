"""Dates, times and lengths of time as people write them."""

import re
from datetime import UTC, date, datetime, time, timedelta, tzinfo

from dateutil import parser

from facelatch.errors import Problem

UNIT_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86400}
YEARS = range(1971, 9000)
_EXAMPLE = "write it as 2027-03-31 or 2027-03-31 17:00"


def parse_moment(text: str, zone: tzinfo, *, end_of_day: bool = False) -> datetime:
    """In UTC. With no offset, the time is in `zone`. With `end_of_day`, a bare date includes that whole day."""
    moment, has_time = _read(text.strip())
    if end_of_day and not has_time:
        moment += timedelta(days=1)
    return (moment if moment.tzinfo else moment.replace(tzinfo=zone)).astimezone(UTC)


def parse_date(text: str) -> date:
    return _read(text.strip())[0].date()


def parse_seconds(text: str) -> float:
    """Such as 90s, 45m, 1h30m or 7d."""
    parts = r"([0-9]{1,6}(?:\.[0-9]+)?) ?(s(?:ec(?:ond)?s?)?|m(?:in(?:ute)?s?)?|h(?:ours?)?|d(?:ays?)?) ?"
    if re.fullmatch(f"(?:{parts})+", text.lower()):
        seconds = sum(
            float(number) * UNIT_SECONDS[unit[0]] for number, unit in re.findall(parts, text.lower())
        )
        if seconds:
            return seconds
    raise Problem(f"{text!r} is not a length of time; write it as 90s, 45m, 2h or 7d")


def local_text(unix: float, zone: tzinfo) -> str:
    return datetime.fromtimestamp(unix, zone).isoformat(timespec="seconds")


def _read(text: str) -> tuple[datetime, bool]:
    """The text is read twice, with opposite guesses. Wherever the two differ, it would have been a guess."""
    try:
        if len(text) > 60 or not re.search(r"[0-9]{4}", text):
            raise ValueError
        day_first = not re.match(r"[0-9]{4}", text)
        one, other = (
            parser.parse(text, default=default, dayfirst=dayfirst, tzinfos=_no_zone_names)
            for default, dayfirst in (
                (datetime.combine(date(2000, 1, 1), time(0)), False),
                (datetime.combine(date(2004, 3, 2), time(1)), day_first),
            )
        )
        if one.year != other.year or one.year not in YEARS:
            raise ValueError
        one.utcoffset()
    except (ValueError, ArithmeticError):
        raise Problem(f"{text[:60]!r} is not a full date; {_EXAMPLE}") from None
    if one.date() != other.date():
        swapped = (one.day, one.month) == (other.month, other.day)
        cause = f"could be {one:%d %B} or {other:%d %B}" if swapped else "is not a full date"
        raise Problem(f"{text!r} {cause}; {_EXAMPLE}")
    return one, one.hour == other.hour


def _no_zone_names(name: str | None, offset: int | None) -> int | None:
    """Abbreviations such as CST mean different things in different places; GMT+1 means opposite things."""
    if name and (offset or name.upper() not in ("UTC", "GMT", "Z")):
        raise Problem(f"the zone {name} is ambiguous; give an offset such as +01:00, or none for local time")
    return 0 if name else offset
