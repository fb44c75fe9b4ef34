"""Weekly hours, such as `mon-fri 08:00-18:00; sat 22:00-06:00; holiday 10:00-12:00`."""

import re
from collections.abc import Container
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from typing import Self

from msgspec import Struct

from facelatch.errors import Problem

DAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday", "holiday")
HOLIDAY = DAYS.index("holiday")
DAY_SETS = {"daily": range(8), "weekdays": range(5), "weekends": range(5, 7)}
DAY_MINUTES = 24 * 60
MAX_CHARACTERS = 1000
EXAMPLE = "write days and hours, such as 'mon-fri 08:00-18:00; sat 22:00-06:00'"

_HOURS = re.compile(r"([0-9]{1,2})(?:[:.]([0-9]{2}))?-([0-9]{1,2})(?:[:.]([0-9]{2}))?")


class Span(Struct, frozen=True, order=True):
    """Minutes from the local midnight that starts `day`. An end past 1,440 falls on the day after."""

    day: int
    start: int
    end: int


class Schedule(Struct, frozen=True):
    spans: tuple[Span, ...]

    @classmethod
    def parse(cls, text: str) -> Self:
        if len(text) > MAX_CHARACTERS:
            raise Problem(f"a schedule may have {MAX_CHARACTERS:,} characters at most")
        spans: set[Span] = set()
        days: list[int] = []
        has_hours = False
        for word in re.findall(r"[^\s,;]+", re.sub(r"\s*[-–]\s*", "-", text.lower())):
            if word[0].isdigit():
                if not days:
                    raise Problem(f"{word!r} has no days before it; {EXAMPLE}")
                spans.update(Span(day, *_minutes(word)) for day in days)
                has_hours = True
            else:
                days = _days(word) if has_hours else days + _days(word)
                has_hours = False
        if not has_hours:
            raise Problem(f"the schedule {text!r} does not end with hours; {EXAMPLE}")
        return cls(tuple(sorted(spans)))

    def covers(self, moment: datetime, zone: tzinfo, holidays: Container[date]) -> bool:
        """A span belongs to the day on which it starts, and on a holiday only holiday spans start."""
        today = moment.astimezone(zone).date()
        for day in (today, today - timedelta(days=1)):
            kind = HOLIDAY if day in holidays else day.weekday()
            for span in self.spans:
                # In UTC, so that a span is one unbroken stretch when the clocks go back.
                if span.day == kind and _utc(day, span.start, zone) <= moment < _utc(day, span.end, zone):
                    return True
        return False


def _utc(day: date, minutes: int, zone: tzinfo) -> datetime:
    return (datetime.combine(day, time(), zone) + timedelta(minutes=minutes)).astimezone(UTC)


def _minutes(word: str) -> tuple[int, int]:
    if found := _HOURS.fullmatch(word):
        start_h, start_m, end_h, end_m = (int(number or 0) for number in found.groups())
        start, end = start_h * 60 + start_m, end_h * 60 + end_m
        if max(start_m, end_m) < 60 and start < DAY_MINUTES and end <= DAY_MINUTES and start != end:
            # "9-5" is far more often office hours than a twenty-hour night.
            if end < start <= 12 * 60 and end and not (found[2] and found[4]):
                raise Problem(f"{word!r} could be read two ways; use the 24-hour clock, as in 09:00-17:00")
            return start, end if end > start else end + DAY_MINUTES
    raise Problem(f"{word!r} is not a stretch of hours; write it as 08:00-18:00, or 00:00-24:00 for all day")


def _days(word: str) -> list[int]:
    if word in DAY_SETS:
        return list(DAY_SETS[word])
    first, dash, last = word.partition("-")
    if not dash:
        return [_day(first)]
    start, end = _day(first), _day(last)
    if HOLIDAY in (start, end):
        raise Problem(f"{word!r}: holidays are not part of a range; list them, as in 'sun, holiday'")
    return [(start + step) % 7 for step in range((end - start) % 7 + 1)]


def _day(word: str) -> int:
    for number, name in enumerate(DAYS):
        if len(word) >= 3 and f"{name}s".startswith(word):
            return number
    raise Problem(f"{word!r} is not a day; use mon to sun, holiday, {', '.join(DAY_SETS)}")
