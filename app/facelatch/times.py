"""Dates, times and lengths of time as people write them."""

import re
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from functools import lru_cache
from typing import Literal

from facelatch.errors import Problem

UNIT_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86400}
LONGEST_S = 100 * 366 * 86400
MAX_CHARACTERS = 60
YEARS = range(1971, 9000)
_EXAMPLE = "write it as 2027-03-31 or 2027-03-31 17:00"

_OPPOSITE_DEFAULTS = (
    datetime.combine(date(2000, 1, 1), time(0)),
    datetime.combine(date(2004, 3, 2), time(1)),
)

DateOrder = Literal["day-first", "month-first"]


class DayOrMonth(Problem):
    """A `DateOrder` would settle it."""


def parse_moment(
    text: str, zone: tzinfo, *, end_of_day: bool = False, order: DateOrder | None = None
) -> datetime:
    """In UTC. With no offset, the time is in `zone`. With `end_of_day`, a bare date includes that whole day."""
    when = parse_when(text, order)
    if end_of_day and not isinstance(when, datetime):
        when += timedelta(days=1)
    return moment_of(when, zone)


def moment_of(when: date, zone: tzinfo, hour: time = time()) -> datetime:
    """In UTC. A date means that `hour` of it."""
    moment = when if isinstance(when, datetime) else datetime.combine(when, hour)
    if moment.year not in YEARS:
        raise Problem(f"the year {moment.year} cannot be right")
    return (moment if moment.tzinfo else moment.replace(tzinfo=zone)).astimezone(UTC)


def parse_date(text: str) -> date:
    when = parse_when(text)
    return when.date() if isinstance(when, datetime) else when


@lru_cache(16384)
def parse_when(text: str, order: DateOrder | None = None) -> date:
    """A date or, if the text gives a time, a datetime. Without an `order`, 03/04/2027 is refused."""
    when = _read(text.strip(), order)
    offset = when.utcoffset() if isinstance(when, datetime) else None
    # 10:00-12:00 would be ten o'clock in a zone twelve hours behind, where nobody lives.
    if offset and not timedelta(hours=-12) < offset <= timedelta(hours=14):
        raise Problem(
            f"{text[:MAX_CHARACTERS]!r} ends in no zone's offset; give one time, not a span of hours"
        )
    return when


def spelt_out(text: str, unix: float, zone: tzinfo) -> str:
    """For a command line, where `now`, `today`, `tomorrow 14:00` and a bare `08:30` are clear."""
    if text.strip().lower() == "now":
        return local_text(unix, zone)
    found = re.fullmatch(r"(yesterday|today|tomorrow)? ?([0-9]{1,2}:[0-9]{2})?", text.strip().lower())
    if not found or not found[0]:
        return text
    days = {"yesterday": -1, "tomorrow": 1}.get(found[1], 0)
    return f"{local_date(unix, zone) + timedelta(days)} {found[2] or ''}".strip()


def parse_seconds(text: str) -> float:
    """Such as 90s, 45m, 1h30m or 7d."""
    parts = r"([0-9]{1,6}(?:\.[0-9]+)?) ?(s(?:ec(?:ond)?s?)?|m(?:in(?:ute)?s?)?|h(?:ours?)?|d(?:ays?)?) ?"
    if len(text) <= MAX_CHARACTERS and re.fullmatch(f"(?:{parts})+", text.lower()):
        seconds = sum(
            float(number) * UNIT_SECONDS[unit[0]] for number, unit in re.findall(parts, text.lower())
        )
        if seconds > LONGEST_S:
            raise Problem(f"{text!r} is over a hundred years; check the number")
        if seconds:
            return seconds
    raise Problem(f"{text[:MAX_CHARACTERS]!r} is not a length of time; write it as 90s, 45m, 2h or 7d")


def local_text(unix: float, zone: tzinfo) -> str:
    return datetime.fromtimestamp(unix, zone).isoformat(timespec="seconds")


def to_the_minute(local: str) -> str:
    """A `local_text` as a table shows it, such as 2027-03-01 09:00."""
    return local[:16].replace("T", " ")


def local_date(unix: float, zone: tzinfo) -> date:
    return datetime.fromtimestamp(unix, zone).date()


def in_words(unix: float, zone: tzinfo) -> str:
    """Such as Mon 1 Mar 2027 09:00."""
    return f"{datetime.fromtimestamp(unix, zone):%a %-d %b %Y %H:%M}"


def _read(text: str, order: DateOrder | None) -> date:
    if iso := re.fullmatch(r"20[0-9]{2}-[0-9]{2}-[0-9]{2}([T ][0-9]{2}:[0-9:.+Z-]+)?", text):
        # Forty times faster, which counts in a table whose times all differ.
        with suppress(ValueError):
            return (datetime if iso[1] else date).fromisoformat(text)
    return _read_twice(text, order)


def _read_twice(text: str, order: DateOrder | None) -> date:
    """With opposite guesses. Wherever the two readings differ, it would have been a guess."""
    from dateutil import parser

    try:
        if len(text) > MAX_CHARACTERS or not re.search(r"[0-9]{4}", text):
            raise ValueError
        year_first = bool(re.match(r"[0-9]{4}", text))
        guesses = (order == "day-first", order != "month-first")
        one, other = (
            parser.parse(text, default=default, dayfirst=day_first and not year_first, tzinfos=_no_zone_names)
            for default, day_first in zip(_OPPOSITE_DEFAULTS, guesses, strict=True)
        )
        if one.year != other.year or one.year not in YEARS:
            raise ValueError
        one.utcoffset()
    except (ValueError, ArithmeticError):
        raise Problem(f"{text[:MAX_CHARACTERS]!r} is not a full date; {_EXAMPLE}") from None
    if one.date() != other.date():
        if (one.day, one.month) == (other.month, other.day):
            raise DayOrMonth(f"{text!r} could be {one:%d %B} or {other:%d %B}; {_EXAMPLE}")
        raise Problem(f"{text!r} is not a full date; {_EXAMPLE}")
    numbers = re.match(r"([0-9]{1,2})[./-][0-9]{1,2}[./-]", text)
    if order and numbers and int(numbers[1]) != (one.day if order == "day-first" else one.month):
        raise Problem(f"{text!r} is not written {order.replace('-', ' ')}")
    return one if one.hour == other.hour else one.date()


def _no_zone_names(name: str | None, offset: int | None) -> int | None:
    """Abbreviations such as CST mean different things in different places; GMT+1 means opposite things."""
    if name and (offset or name.upper() not in ("UTC", "GMT", "Z")):
        raise Problem(f"the zone {name} is ambiguous; give an offset such as +01:00, or none for local time")
    return 0 if name else offset
