"""Importing bookings, and importing them again."""

import pytest

from support import keys

HEADER = "booking,room,name,arrival,departure,status"
ANA = "B1,12,Ana Silva; Rui Silva,2027-08-10,2027-08-12,confirmed"
BEN = "B2,14,Ben Okoro,2027-08-11,2027-08-13,confirmed"


def take(hotel, *lines, header=HEADER, file="bookings.csv", options=(), status=0):
    path = hotel.folder.parent / file
    path.write_text("\n".join([header, *lines]))
    result = hotel.run("stay", "import", path, *options)
    assert result.exit_code == status, result.output
    return result


def take_events(hotel, *events, **options):
    lines = [f"BEGIN:VEVENT\n{event}\nEND:VEVENT" for event in events]
    return take(
        hotel, *lines, "END:VCALENDAR", header="BEGIN:VCALENDAR\nVERSION:2.0", file="b.ics", **options
    )


def event(uid="u1", name="Ana Silva", start="20270810", end="20270812"):
    return f"UID:{uid}\nSUMMARY:{name}\nLOCATION:Room 12\nDTSTART;VALUE=DATE:{start}\nDTEND;VALUE=DATE:{end}"


def listed(hotel):
    return [(r["room"], r["guests"], r["from"][5:16], r["until"][5:16]) for r in hotel.rows("stay", "list")]


def pin_of(hotel, stay):
    return hotel.rows("stay", "pin", stay)[0]["pin"]


def opens(hotel, pin, time="2027-08-11 08:00"):
    return bool(hotel.replay(keys(0, pin), start=time).granted)


def test_a_repeat_changes_nothing_and_a_dry_run_nothing_at_all(hotel):
    before = hotel.contents()
    assert "2 added" in take(hotel, ANA, BEN, options=["--dry-run"]).stdout
    assert hotel.contents() == before
    take(hotel, ANA, BEN)
    log = hotel.rows("log")
    assert "2 unchanged" in take(hotel, BEN, ANA, file="another name.csv").stdout
    assert hotel.rows("log") == log
    assert listed(hotel) == [
        ("12", ["Ana Silva", "Rui Silva"], "08-10T15:00", "08-12T11:00"),
        ("14", ["Ben Okoro"], "08-11T15:00", "08-13T11:00"),
    ]


def test_changed_dates_and_rooms_are_followed_and_the_pin_stays(hotel):
    take(hotel, ANA)
    pin = pin_of(hotel, 12)
    take(hotel, "B1,7,Ana Silva; Rui Silva,2027-09-01,2027-09-03,")
    assert listed(hotel) == [("7", ["Ana Silva", "Rui Silva"], "09-01T15:00", "09-03T11:00")]
    assert (opens(hotel, pin), opens(hotel, pin, "2027-09-02 08:00")) == (False, True)


def test_a_later_end_in_a_calendar_keeps_the_stay_and_the_face(hotel, data):
    take_events(hotel, event())
    hotel.enrol("Ana Silva", sorted((data / "orl/s1").iterdir())[:3])
    take_events(hotel, event(end="20270815"))
    assert [(row["stay"], row["until"][:10], row["faces"]) for row in hotel.rows("stay", "list")] == [
        ("S1", "2027-08-15", 1)
    ]


@pytest.mark.parametrize("zone", ["Pacific/Auckland", "America/Los_Angeles"])
def test_an_all_day_event_ends_at_the_local_check_out_hour(hotel, zone):
    hotel.ok("config", "set", "clock.timezone", zone)
    take_events(hotel, event())
    pin = pin_of(hotel, 12)
    assert [opens(hotel, pin, f"2027-08-12 {time}") for time in ("10:59", "11:00")] == [True, False]


@pytest.mark.parametrize("lines", [[ANA.replace("confirmed", "Cancelled by guest"), BEN], [BEN]])
def test_a_cancellation_stops_the_pin_and_a_mistaken_one_loses_nothing(hotel, lines):
    take(hotel, ANA, BEN)
    pin = pin_of(hotel, 12)
    assert "1 cancelled" in take(hotel, *lines).stdout
    assert not opens(hotel, pin)
    take(hotel, ANA, BEN)
    assert opens(hotel, pin)


def test_what_the_desk_did_is_kept(hotel):
    take(hotel, ANA)
    hotel.at("2027-08-10 12:00").ok("stay", "check-in", 12)
    hotel.ok("stay", "extend", 12, "--nights", 3)
    hotel.ok("stay", "add-guest", 12, "Eva Silva")
    hotel.ok("stay", "move", 12, 20)
    for lines in (ANA, ANA.replace("08-12", "08-13")):
        take(hotel, lines)
        assert listed(hotel) == [
            ("20", ["Ana Silva", "Rui Silva", "Eva Silva"], "08-10T12:00", "08-15T11:00")
        ]
    take(hotel, ANA.replace("08-12", "08-18"))
    assert listed(hotel)[0][3] == "08-18T11:00"


@pytest.mark.parametrize("header", [HEADER, HEADER.replace("booking", "notes")])
def test_a_guest_whom_the_desk_removed_is_never_revived(hotel, header):
    cy = "B3,15,Cy Young,2027-08-10,2027-08-12,"
    take(hotel, ANA, BEN, cy, header=header)
    hotel.ok("people", "remove", "Rui Silva", "--yes")
    hotel.ok("people", "remove", "Ben Okoro", "--yes")
    hotel.ok("stay", "check-out", "Cy Young")
    for lines in (
        [ANA],
        [ANA, BEN, cy],
        [line.replace("-12,", "-14,").replace("-13,", "-14,") for line in (ANA, BEN, cy)],
    ):
        take(hotel, *lines, header=header)
        assert [guests for _, guests, _, _ in listed(hotel)] == [["Ana Silva"]]
    assert not hotel.holds(b"Okoro") and not hotel.holds(b"okoro")


def test_a_corrected_name_keeps_the_pin_but_a_reused_reference_does_not(hotel):
    take_events(hotel, event(name="Reserved"))
    pin = pin_of(hotel, 12)
    take_events(hotel, event())
    assert hotel.replay(keys(0, pin), start="2027-08-11 08:00").granted == ["Ana Silva"]
    take_events(hotel, event(name="Ben Okoro", start="20270820", end="20270822"))
    assert not opens(hotel, pin, "2027-08-21 08:00")


def test_the_rooms_of_a_group_keep_their_own_guests_in_any_order(hotel):
    rows = [f"G7,{room},{name},2027-08-10,2027-08-12," for room, name in ((1, "Ana"), (1, "Rui"), (2, "Ben"))]
    take(hotel, *rows)
    before = listed(hotel)
    assert [guests for _, guests, _, _ in before] == [["Ana", "Rui"], ["Ben"]]
    assert "2 unchanged" in take(hotel, *reversed(rows)).stdout


@pytest.mark.parametrize(
    ("lines", "options", "status"),
    [
        ([], [], 0),
        ([BEN], ["--partial"], 0),
        ([ANA.replace("2027-08-10", "08/10/2027"), BEN], [], 1),
        ([ANA.replace("confirmed", "storniert"), BEN], [], 1),
        (["Silva, Ana,B1,12,2027-08-10,2027-08-12,confirmed", BEN], [], 1),
    ],
)
def test_an_empty_partial_or_unreadable_list_cancels_nobody(hotel, lines, options, status):
    take(hotel, ANA, BEN)
    before = listed(hotel)
    take(hotel, *lines, options=options, status=status)
    assert listed(hotel) == before


def test_a_footer_does_not_hold_up_a_cancellation(hotel):
    take(hotel, ANA, BEN)
    assert "1 cancelled" in take(hotel, BEN, "Total: 1 booking", status=1).stdout


def test_a_party_in_the_house_is_not_turned_out_for_being_unlisted(hotel):
    take_events(hotel, event(), event("u2", "Ben Okoro"), event("u3", "Cy Young"))
    hotel.at("2027-08-10 18:00").ok("stay", "check-in", "Ana Silva")
    assert "S1, room 12, has begun" in take_events(hotel, event("u3", "Cy Young")).stderr
    assert [guests for _, guests, _, _ in listed(hotel)] == [["Ana Silva"], ["Cy Young"]]


@pytest.mark.parametrize("entry", ["granted", "handed_over"])
def test_nor_is_one_that_came_in_without_stopping_at_the_desk(hotel, entry):
    take_events(hotel, event(), event("u3", "Cy Young"))
    ana = hotel.at("2027-08-10 18:00").rows("people", "list")[0]["id"]
    with hotel.store() as store, store.change("door") as change:
        change.audit(entry, ana)
    assert "has begun" in take_events(hotel, event("u3", "Cy Young")).stderr


def test_a_date_that_could_be_read_two_ways_is_refused_by_name_until_the_order_is_given(hotel):
    line = "B1,12,Ana,08/09/2027,10/09/2027,"
    complaint, hint = take(hotel, line, status=1).stderr.splitlines()
    assert "line 2: '08/09/2027' could be 09 August or 08 September" in complaint
    assert "--dates day-first" in hint
    take(hotel, line, options=["--dates", "day-first"])
    assert listed(hotel) == [("12", ["Ana"], "09-08T15:00", "09-10T11:00")]
    wrong = take(hotel, "B2,12,Ben,09/13/2027,09/15/2027,", options=["--dates", "day-first"], status=1)
    assert "not written day first" in wrong.stderr


def test_a_staff_import_leaves_a_guest_of_the_same_name_alone(hotel, tmp_path):
    take(hotel, BEN)
    (tmp_path / "staff.csv").write_text("name,card,until\nBen Okoro,5,2030-01-01")
    for _ in range(2):
        hotel.ok("people", "import", tmp_path / "staff.csv")
    assert [(row["guest"], row["cards"]) for row in hotel.rows("people", "list")] == [
        (True, []),
        (False, ["5"]),
    ]


def test_an_import_that_drops_a_guest_from_a_large_database_says_once_that_erasure_is_pending(
    hotel, monkeypatch
):
    monkeypatch.setattr("facelatch.store.database.COMPACT_AT_ONCE_BYTES", 0)
    assert "pending" not in take(hotel, ANA).stderr
    assert "erasure is pending" in take(hotel, ANA.replace("; Rui Silva", "")).stderr
    assert "pending" not in hotel.run("people", "add", "Ben").stderr
