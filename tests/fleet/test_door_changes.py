"""What is typed, or pressed, at a door that has joined."""

import pytest

from facelatch.door.events import Captured
from facelatch.store import credentials, faces, invitations, lookalikes, people
from facelatch.store.fleet import intake, outbox
from fleets import sample, verdict
from support import card


def press_button(site, code=None):
    """As the terminal's clerk does it. False if the button was not armed."""
    with site.store() as store:
        if code and (
            typed := invitations.with_code(store, credentials.digest(store, code), store.clock.unix())
        ):
            with store.change("door") as change:
                invitations.arm(change, typed)
        if armed := invitations.armed(store):
            invitations.redeem(store, Captured(armed, (sample(1), sample(2))))
        return bool(armed)


def sync(*doors):
    return "".join(door.run("fleet", "sync").stderr for door in doors)


def faces_at(site):
    return {row["name"]: row["faces"] for row in site.rows("people", "list")}


@pytest.fixture
def doors(fleet):
    fleet.hub.ok("people", "add", "Ana", "--card", "1", "--until", "2040-01-01")
    return fleet.door("front"), fleet.door("back")


def test_a_door_brings_people_for_itself_and_widens_nobody(fleet, doors):
    hub, (front, back) = fleet.hub, doors
    assert "waiting for the hub" in front.run("people", "add", "Ben", "--card", "2").stderr
    assert verdict(front, 2) == "granted"
    sync(front)
    pin = front.rows("pin", "new", "Ben")[0]["pin"]
    front.ok("people", "change", "Ben", "--name", "Ben Okoro")
    assert sync(front, back) == ""
    assert (hub.names(), back.names()) == (["Ana", "Ben Okoro"], ["Ana"])
    assert [row["door"] for row in hub.rows("log") if row["event"] == "person_added" and "door" in row] == [
        "front"
    ]

    hub.ok("fleet", "allow", "--person", "Ben Okoro", "all")
    hub.ok("people", "suspend", "Ana")
    sync(front, back)
    assert verdict(back, pin=pin) == "granted"
    for words in (
        ("people", "resume", "Ana"),
        ("people", "change", "Ana", "--until", "2041-01-01"),
        ("people", "change", "Ana", "--enroller"),
        ("people", "change", "Ana", "--group", "staff"),
        ("people", "change", "Ana", "--name", "Anna"),
        ("card", "add", "Ana", "9"),
        ("pin", "new", "Ben Okoro"),
        ("invite", "Ana"),
    ):
        assert front.refusal(*words).endswith("run this on the hub")


def test_revocations_at_a_door_meet_the_hubs_changes_and_reach_the_site(fleet, doors):
    hub, (front, back) = fleet.hub, doors
    hub.ok("people", "add", "Ben", "--card", "2")
    sync(front, back)
    # Both ends change the same people, and neither has heard from the other.
    front.ok("card", "remove", "1")
    front.ok("people", "change", "Ana", "--until", "2035-01-01")
    front.ok("people", "remove", "Ben", "--yes")
    front.ok("people", "add", "Cy", "--card", "3")
    hub.ok("card", "add", "Ana", "3")
    hub.ok("people", "change", "Ana", "--until", "2045-01-01", "--name", "Ana Silva")
    hub.ok("card", "add", "Ben", "4")
    assert sync(front, back) == "Cy: a card is somebody else's\n"
    for site in (hub, front, back):
        ana = site.rows("people", "list")[0]
        assert (ana["name"], ana["cards"], ana["until"][:4]) == ("Ana Silva", ["3"], "2035")
        assert "Ben" not in site.names()


def test_one_door_cannot_empty_the_site(fleet, doors):
    hub, (front, _) = fleet.hub, doors
    allowed = intake.A_DAY["revocations"]
    with hub.store() as store, store.change("test") as change:
        for number in range(allowed + 2):
            people.add(change, people.Details(f"Member {number}"))
    sync(front)
    with front.store() as store, store.change("test") as change:
        for person in people.everyone(store):
            people.remove(change, person)
    assert f"3 changes; a door may hand in {allowed} revocations a day" in sync(front)
    assert (len(hub.names()), front.names()) == (3, [])
    # They stay out here, whatever the hub says of them meanwhile.
    hub.ok("card", "add", hub.names()[0], "77")
    sync(front)
    assert (front.names(), fleet.status("front")["changes_waiting"]) == ([], 3)


def test_people_from_before_the_join_keep_their_hours_and_pins(fleet, doors):
    hub, (front, _), side = fleet.hub, doors, fleet.home("side")
    hub.ok("group", "set", "staff", "--any-hour")
    side.ok("schedule", "set", "never", "holiday 00:00-00:01")
    side.ok("group", "set", "staff", "--schedule", "never")
    side.ok("people", "add", "Ben", "--card", "2", "--group", "staff")
    side.ok("people", "add", "Ana", "--card", "11")
    pin = side.rows("pin", "new", "Ana")[0]["pin"]
    with side.store() as store, store.change("test") as change:
        faces.enrol(change, people.require(store, "Ana").id, [sample()], "signed form")
    assert "Ana: kept apart from a namesake" in side.run("fleet", "join", fleet.token("side")).stderr
    sync(front)
    assert (verdict(side, 2), verdict(side, pin=pin), verdict(side, 1)) == (
        "outside schedule",
        "granted",
        "granted",
    )
    assert (hub.names(), front.names()) == (["Ana", "Ana", "Ben"], ["Ana"])

    ids = {row["cards"][0]: row["id"] for row in hub.rows("people", "list")}
    hub.ok("fleet", "merge", ids["1"], ids["11"])
    sync(front, side)
    assert faces_at(front) == {"Ana": 1} and faces_at(side) == {"Ana": 1, "Ben": 0}
    assert (verdict(front, 11), verdict(side, pin=pin)) == ("granted", "granted")


def test_invitations_enrol_once_with_the_hubs_rights(fleet, doors):
    hub, (front, back) = fleet.hub, doors
    assert "add --door" in hub.run("invite", "Ana").stderr
    sync(front, back)
    assert not press_button(front)
    hub.ok("invite", "Ana", "--door", "back")
    sync(front, back)
    assert (press_button(front), press_button(back)) == (False, True)

    code = hub.rows("invite", "Ben", "--code", "--until", "2033-05-01")[0]["code"]
    sync(back, front)
    # The same code at two doors that cannot tell each other.
    assert press_button(front, code) and press_button(back, code)
    assert "withdrawn, or used at another door" in sync(front, back)
    sync(front)
    for site in (hub, front, back):
        assert faces_at(site) == {"Ana": 2, "Ben": 2}
        assert site.rows("people", "list", "Ben")[0]["until"].startswith("2033-05")
        assert not press_button(site, code)


def test_any_door_enrols_the_first_face_of_somebody_whom_the_hub_added_with_nothing(fleet, doors):
    hub, (front, back) = fleet.hub, doors
    for name in ("Ben", "Cy"):
        hub.ok("people", "add", name)
    # Ana has nothing either now, but she has had.
    hub.ok("card", "remove", "1")
    with hub.store() as store:
        store.rows("UPDATE people SET added_at = added_at - ? WHERE name = 'Cy'", intake.AWAITED_S)
    sync(front)
    assert front.refusal("card", "add", "Ben", "2").endswith("run this on the hub")
    for name in ("Ana", "Ben", "Cy"):
        front.ok("invite", name)
        assert press_button(front)
    assert [line[:16] for line in sync(front, back).splitlines()] == ["Ana: only the hu", "Cy: only the hub"]
    assert faces_at(hub) == faces_at(front) == faces_at(back) == {"Ana": 0, "Ben": 2, "Cy": 0}
    assert front.refusal("invite", "Ben").endswith("run this on the hub")


def test_learnt_looks_stay_at_their_door_until_the_hub_undoes_them(fleet, doors):
    hub, (front, _) = fleet.hub, doors

    def samples(site):
        with site.store() as store:
            return store.value("SELECT count(*) FROM samples")

    with hub.store() as store, store.change("test") as change:
        ana = people.require(store, "Ana").id
        faces.enrol(change, ana, [sample()], "signed form")
    sync(front)
    with front.store() as store, store.change("door") as change:
        faces.add_update(change, ana, sample(9), 0.9)
    hub.ok("card", "add", "Ana", "5")
    sync(front)
    assert (samples(hub), samples(front)) == (1, 2)
    hub.ok("people", "undo-updates", "Ana")
    sync(front)
    assert samples(front) == 1
    front.ok("consent", "withdraw", "Ana", "--yes")
    sync(front)
    assert (samples(hub), samples(front), verdict(front, 5)) == (0, 0, "granted")


def test_an_import_at_a_door_takes_every_row_that_widens_nobody(fleet, doors, tmp_path):
    front, table = doors[0], tmp_path / "staff.csv"
    table.write_text("name,card\nBen,2\nAna,3\nCy,4\n")
    result = front.run("people", "import", table)
    assert result.exit_code == 1 and "line 3: only the hub may" in result.stderr
    sync(front)
    assert [row["cards"] for row in fleet.hub.rows("people", "list")] == [["1"], ["2"], ["4"]]


def test_a_doors_own_rules_are_set_aside_where_the_hubs_have_their_names(fleet, monkeypatch):
    hub, side = fleet.hub, fleet.home("side")
    for site, hours in ((hub, "mon-sun 00:00-24:00"), (side, "mon-fri 09:30-17:00")):
        site.ok("schedule", "set", "office", hours)
    hub.ok("group", "set", "staff", "--any-hour")
    side.ok("group", "set", "staff", "--schedule", "office")
    side.ok("mode", "set", "face-plus", "--group", "staff")
    side.ok("opening", "set", "office")
    side.ok("people", "add", "Ben", "--card", "2", "--group", "staff")
    side.ok("people", "add", "Cy", "--card", "3")

    def morning():
        story = side.replay(card(1, 2), card(10, 3), card(3600, 2), {"t": 3700, "end": True})
        return story.rows

    before = morning()
    assert {"outside schedule", "card"} <= {row.get("reason") for row in before}
    # As when the hub puts them off until tomorrow.
    with monkeypatch.context() as patched:
        patched.setattr(outbox, "next_due", lambda _: None)
        fleet.door("side", site=side)
    assert (hub.names(), morning()) == ([], before)
    sync(side)
    assert (hub.names(), morning()) == (["Ben", "Cy"], before)
    assert hub.rows("people", "list", "Ben")[0]["groups"] == ["staff at side"]


def test_a_door_that_enrols_gives_no_other_door_to_those_whom_it_only_held(fleet, doors):
    hub, (front, _), desk = fleet.hub, doors, fleet.home("desk")
    desk.ok("people", "add", "From before", "--card", "2")
    fleet.door("desk", "--enrols", site=desk)
    for name in ("Lost", "Lost and removed"):
        hub.ok("people", "add", name)
    hub.ok("fleet", "allow", "--person", "Lost", "desk")
    sync(desk, front)
    front.ok("people", "remove", "Lost and removed", "--yes")
    with hub.store() as store:
        # As a hub that has gone back to a backup: it has no trace of them.
        store.rows("DELETE FROM people WHERE name LIKE 'Lost%'")
    desk.ok("people", "add", "New")
    sync(front, desk, front)
    assert (desk.names(), front.names()) == (["Ana", "From before", "Lost", "New"], ["Ana", "New"])


def test_a_guest_whose_stay_the_hub_has_lost_is_not_offered_back(fleet, doors):
    hub, (front, _) = fleet.hub, doors
    hub.ok("stay", "add", "12", "Eve", "--nights", "2")
    front.ok("stay", "add", "14", "Fay", "--nights", "2")
    front.ok("people", "add", "Gus", "--group", "guests", "--until", "2099-01-01")
    sync(front)
    assert front.names() == ["Ana", "Eve", "Fay", "Gus"]
    with hub.store() as store:
        store.rows("DELETE FROM people WHERE name != 'Ana'")
    sync(front)
    assert hub.names() == front.names() == ["Ana", "Fay", "Gus"]


def test_a_change_that_waits_at_a_door_takes_no_card_from_anybody(fleet, doors, monkeypatch):
    hub, (front, _) = fleet.hub, doors
    front.ok("people", "add", "Ben")
    sync(front)
    front.ok("card", "add", "Ben", "7")
    with monkeypatch.context() as patched:
        patched.setattr(outbox, "next_due", lambda _: None)
        for words in (("card", "add", "Ana", "7"), ("people", "change", "Ben", "--until", "2040-01-01")):
            hub.ok(*words)
            sync(front)
    sync(front)
    assert front.rows("people", "list") == hub.rows("people", "list")


def test_only_the_hub_lifts_a_look_alikes_mark(fleet, doors):
    hub, (front, _) = fleet.hub, doors
    with hub.store() as store, store.change("test") as change:
        ana = people.require(store, "Ana").id
        faces.enrol(change, ana, [sample()], "signed form")
        lookalikes.mark(change, ana, ana)
    sync(front)
    assert front.refusal("people", "lookalikes", "--unmark", "Ana").endswith("run this on the hub")
    front.ok("consent", "withdraw", "Ana", "--yes")
    assert sync(front) == ""
    with hub.store() as store:
        assert not people.require(store, "Ana").lookalike


def test_leaving_does_not_drop_an_unsent_revocation_in_silence(fleet, doors):
    front, _ = doors
    front.ok("people", "remove", "Ana", "--yes")
    assert "yet to take 1 change" in front.run("fleet", "leave", "--yes").stderr
