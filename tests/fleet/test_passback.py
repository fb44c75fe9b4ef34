"""Anti-passback, which needs the hub, and so must fail open."""

import time

from facelatch.clocks import VirtualClock
from facelatch.store.database import Store
from facelatch.store.fleet import doors, leases, presence
from fleets import happen, verdict
from running import eventually


def test_nobody_enters_a_zone_twice_unless_the_hub_or_a_way_out_is_away(fleet):
    hub = fleet.hub
    hub.ok("people", "add", "Ana", "--card", "1")
    hub.ok("people", "add", "Ben", "--card", "2")
    ana = hub.rows("people", "list", "Ana")[0]["id"]
    east, west = fleet.door("east", "--enters", "Garage"), fleet.door("west", "--enters", "garage")
    out = fleet.door("out", "--leaves", "garage")
    fleet.link(west)
    way_out = fleet.link(out)

    def comes_to(said):
        eventually(lambda: verdict(west, 1) == said)

    def enters():
        happen(east, "card", event="granted", person=ana)
        east.ok("fleet", "sync")
        comes_to(leases.ALREADY_INSIDE)

    enters()
    assert [row["name"] for row in hub.rows("fleet", "inside")] == ["Ana"]
    assert (verdict(west, 2), verdict(out, 1)) == ("granted", "granted")
    # Were its link to hang, the door would let her in all the same.
    with Store.open(west.home.database, VirtualClock(time.time() + leases.PASSBACK_S + 1)) as store:
        assert leases.bar(store, ana) is None
    happen(out, "card", event="granted", person=ana)
    comes_to("granted")
    enters()
    happen(out, "card", event="handed_over", person=ana)
    comes_to("granted")
    enters()
    assert hub.ok("fleet", "forgive", "Ana").startswith("1 person")
    comes_to("granted")

    enters()
    way_out.stop()
    comes_to("granted")
    fleet.link(out)
    comes_to(leases.ALREADY_INSIDE)
    fleet.serving.kill()
    comes_to("granted")


def test_an_entry_that_is_reported_after_a_later_exit_keeps_nobody_out(idle_fleet):
    hub = idle_fleet.hub
    hub.ok("people", "add", "Ana")
    ana = hub.rows("people", "list")[0]["id"]
    with hub.store() as store, store.change("test") as change:
        way_in = doors.configure(change, doors.add(change, "in"), enters="garage")
        way_out = doors.configure(change, doors.add(change, "out"), leaves="garage")
        presence.note_passage(store, way_out, ana, 2000)
        presence.note_passage(store, way_in, ana, 1000)
        assert presence.zones_of(store, ana) == ()
        presence.note_passage(store, way_in, ana, 3000)
        presence.forget_before(store, 2999)
        assert presence.zones_of(store, ana) == ("garage",)
        presence.forget_before(store, 3001)
        assert presence.zones_of(store, ana) == ()
