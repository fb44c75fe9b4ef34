"""The door as a reader on the building's panel, and what else comes from outside."""

import pytest

from facelatch.door import actions, events
from facelatch.door.handover import NOT_TAKEN
from facelatch.door.rights import Holder, Opening, Site
from facelatch.door.schedule import Schedule
from pure_door import Bench

TOO_LONG = str(1 << 24)
ANA = Holder("ana", has_pin=True, cards=(TOO_LONG, "111", "222"))


def handed(bench):
    return [order.card for order in bench.of(actions.HandOver)]


@pytest.mark.parametrize(("bits", "card"), [(26, "111"), (34, TOO_LONG)])
def test_a_live_face_becomes_a_card_number_and_opens_nothing(bits, card):
    bench = Bench(panel_card_bits=bits)
    bench.send(events.SiteChanged(Site(opening=Opening(Schedule.parse("daily 00:00-24:00")))))
    bench.face(ANA)
    bench.send(events.HandedOver("ana", taken=True))
    bench.send(events.PanelAnswered(granted=True))
    bench.wait(10)
    assert (handed(bench), bench.log) == ([card], [("handed_over", "ana", "face")])
    assert (bench.signals, bench.lock_changes) == (["granted"], [])


@pytest.mark.parametrize("evidence", [{"liveness": "spoof"}, {"liveness": "doubt"}, {"chance": 0.5}])
def test_a_photo_or_a_stranger_is_not_handed_over(evidence):
    bench = Bench(panel_card_bits=26)
    bench.face(ANA, last=True, **evidence)
    assert bench.log
    assert not handed(bench)


def test_the_doors_own_refusals_come_first():
    bench = Bench(panel_card_bits=26)
    bench.send(events.SiteChanged(Site(lockdown=True)))
    bench.face(ANA)
    assert (handed(bench), bench.log) == ([], [("denied", "ana", "lockdown")])


@pytest.mark.parametrize("mode", ["any", "face-plus"])
def test_the_card_that_was_shown_is_the_one_that_the_panel_judges(mode):
    bench = Bench(panel_card_bits=26, mode=mode)
    bench.send(events.CardChecked(bench.t, ANA, "222"))
    if mode == "face-plus":
        bench.face(ANA)
    assert handed(bench) == ["222"]


def test_a_number_that_is_never_confirmed_is_a_refusal():
    bench = Bench(panel_card_bits=26)
    bench.face(ANA)
    bench.wait(5)
    bench.send(events.HandedOver("ana", taken=True))
    assert (bench.log, bench.signals) == ([("denied", "ana", NOT_TAKEN)], ["try again"])


def test_a_door_that_the_panel_opened_was_not_forced_but_can_be_held():
    bench = Bench(panel_card_bits=26)
    bench.set("door_contact", True)
    bench.wait(31)
    assert bench.events == ["door_held"]


@pytest.mark.parametrize("way_out", ["exit_button", "fire"])
@pytest.mark.parametrize("bits", [None, 26])
def test_neither_a_panel_nor_a_remote_lock_stands_in_the_way_out(way_out, bits):
    bench = Bench(panel_card_bits=bits)
    bench.send(events.RemoteUnlock("mqtt"))
    bench.set(way_out, True)
    bench.send(events.RemoteLock("mqtt"))
    assert bench.door.unlocked
