from datetime import UTC, date, datetime, timedelta
from itertools import combinations, groupby
from zoneinfo import ZoneInfo

import pytest

from facelatch.door.clock_trust import ClockTrust
from facelatch.door.rights import Group, Holder, ModeRule, Now, Site, mode_for, refusal
from facelatch.door.schedule import Schedule
from facelatch.door.signals import PATTERNS

BERLIN = ZoneInfo("Europe/Berlin")
OFFICE, NIGHTS = Schedule.parse("mon-fri 09:00-17:00"), Schedule.parse("daily 22:00-06:00")


def at(local, trusted=True):
    return Now(0, datetime.fromisoformat(local).replace(tzinfo=BERLIN).astimezone(UTC), trusted)


@pytest.mark.parametrize(
    ("hours", "local", "covered"),
    [
        ("mon-fri 09:00-17:00", "2027-03-01 08:59", False),
        ("mon-fri 09:00-17:00", "2027-03-01 09:00", True),
        ("mon-fri 09:00-17:00", "2027-03-01 17:00", False),
        ("mon-fri 09:00-17:00", "2027-03-29 09:00", True),
        ("sun 22:00-06:00", "2027-03-01 05:59", True),
        ("sun 22:00-06:00", "2027-02-28 05:59", False),
        ("mon-fri 09:00-17:00", "2027-03-08 12:00", False),
        ("mon 09:00-17:00; holiday 10:00-13:00", "2027-03-08 12:00", True),
        ("sun 22:00-06:00", "2027-03-08 05:00", True),
    ],
)
def test_hours_across_midnight_and_holidays(hours, local, covered):
    assert Schedule.parse(hours).covers(at(local).wall, BERLIN, {date(2027, 3, 8)}) == covered


@pytest.mark.parametrize(
    ("hours", "saturday", "minutes"),
    [("sat 22:00-06:00", "03-27", 420), ("sat 22:00-06:00", "10-30", 540), ("sat 22:00-02:30", "10-30", 270)],
)
def test_a_night_is_one_stretch_when_the_clocks_change(hours, saturday, minutes):
    noon, schedule = at(f"2027-{saturday} 12:00").wall, Schedule.parse(hours)
    covered = (schedule.covers(noon + timedelta(minutes=minute), BERLIN, ()) for minute in range(1440))
    assert [len(list(run)) for inside, run in groupby(covered) if inside] == [minutes]


@pytest.mark.parametrize(
    ("holder", "when_trusted", "when_not"),
    [
        (Holder("permanent"), None, None),
        (Holder("two groups", (Group("nights", NIGHTS), Group("any hour"))), None, None),
        (Holder("office", (Group("office", OFFICE),)), None, "clock not trusted"),
        (Holder("nights", (Group("nights", NIGHTS),)), "outside schedule", "clock not trusted"),
        (Holder("guest", valid_until=at("2027-03-02").wall), None, "clock not trusted"),
        (Holder("gone", valid_until=at("2027-03-01 12:00").wall), "expired", "expired"),
        (Holder("early", valid_from=at("2027-03-02").wall), "not yet valid", "clock not trusted"),
        (Holder("away", suspended=True), "suspended", "suspended"),
    ],
    ids=lambda value: getattr(value, "id", ""),
)
def test_timed_rights_pause_without_a_trusted_clock(holder, when_trusted, when_not):
    verdicts = [refusal(holder, Site(), at("2027-03-01 12:00", trusted), BERLIN) for trusted in (True, False)]
    assert verdicts == [when_trusted, when_not]


@pytest.mark.parametrize(
    ("group", "local", "trusted", "mode"),
    [
        ("staff", "2027-03-01 12:00", True, "any"),
        ("staff", "2027-03-01 23:00", True, "face-plus"),
        ("staff", "2027-03-01 12:00", False, "face-plus"),
        ("guests", "2027-03-01 23:00", True, "press-then-face"),
    ],
)
def test_the_most_particular_mode_applies(group, local, trusted, mode):
    site = Site(modes=(ModeRule("face-plus", hours=NIGHTS), ModeRule("press-then-face", group="guests")))
    assert mode_for(Holder("ana", (Group(group),)), site, "any", at(local, trusted), BERLIN) == mode


@pytest.mark.parametrize(("step_s", "trusted"), [(-60, True), (-3600, False)])
def test_time_never_runs_backwards_for_rights(step_s, trusted):
    trust, before = ClockTrust(is_set=True).read(0, 1e9)
    _, after = trust.read(1, 1e9 + step_s)
    assert (after.wall, after.trusted) == (before.wall, trusted)


def test_a_clock_that_was_never_set_leaves_no_mark():
    trust, now = ClockTrust(is_set=False, latest=1e9).read(0, 2e9)
    assert (trust.latest, now.trusted) == (1e9, False)


def test_no_two_signals_differ_by_colour_alone():
    def without_colour(pattern):
        return sorted((pattern.green, pattern.red)), pattern.buzzer

    assert all(
        without_colour(one) != without_colour(other) for one, other in combinations(PATTERNS.values(), 2)
    )
    named = ("looking", "granted", "try again", "use PIN", "refused", "enrolled", "fault")
    assert len({str(without_colour(PATTERNS[signal])[0]) for signal in named}) == len(named)
    assert len({PATTERNS[signal].buzzer for signal in named[1:-1]}) == len(named) - 2
