"""The parsers and the pure parts."""

import base64
import zlib
from contextlib import suppress

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from facelatch.clocks import VirtualClock
from facelatch.errors import Problem
from facelatch.fleet import addresses, sealing, shelves, tickets
from facelatch.fleet.addresses import Address
from facelatch.fleet.sealing import Seal, Unreadable
from facelatch.fleet.tickets import Login, Ticket, Trust
from facelatch.store.database import Store
from facelatch.store.fleet import doors, membership, proposals
from facelatch.store.fleet.records import Enrolment, Pin, Record
from facelatch.store.people import Details

TICKET = Ticket(
    "a" * 16,
    "b" * 16,
    "Front > *",
    "tls://127.0.0.1:4242",
    Trust(),
    Login("u", "p"),
    bytes(32),
    bytes(32),
    bytes(16),
)
TOKEN = tickets.to_token(TICKET)


@given(st.integers(0, len(TOKEN) - 1), st.integers(1, 40), st.text(max_size=3))
def test_a_damaged_token_is_refused_or_reads_the_same(start, length, inserted):
    with suppress(Problem):
        assert tickets.from_token(TOKEN[:start] + inserted + TOKEN[start + length :]) == TICKET


@given(st.text('abn:/[]@,.0189 tls"\n', max_size=20))
def test_an_address_is_refused_or_is_safe_in_a_config(text):
    with suppress(Problem):
        address = addresses.parse(text)
        assert addresses.parse(address.url) == address
        assert not set(str(address)) & set('"\n /')


def test_a_token_that_nests_without_end_is_refused():
    # One field more than this version knows, which the decoder must skip.
    body = b"\x9a" + msgspec.msgpack.encode(TICKET)[1:] + b"\x91" * 40_000
    token = base64.urlsafe_b64encode(zlib.crc32(body).to_bytes(4) + body).decode()
    with pytest.raises(Problem, match="mistyped"):
        tickets.from_token(tickets.PREFIX + token)


def test_addresses():
    assert addresses.parse_list("Hub.local:4242, nats://[::1], :99") == [
        Address("hub.local", 4242),
        Address("::1", 4222, "nats"),
        Address("0.0.0.0", 99),
    ]
    for text in ("", "hub", "hub:0", "hub:65536", "4242", "http://hub:1"):
        with pytest.raises(Problem, match="not an address"):
            addresses.parse(text)
    with pytest.raises(Problem, match="must not hold a password") as refusal:
        addresses.parse("nats://user:secret@hub:4222")
    assert "secret" not in str(refusal.value)
    own = addresses.reaching(Address("0.0.0.0", 99))
    assert own and all(address.port == 99 and address.host != "0.0.0.0" for address in own)


def test_an_answer_opens_only_for_its_own_request():
    seal = Seal(sealing.new_key())
    first, second = seal.close(b"ask", 1), seal.close(b"ask", 1)
    answer = seal.close(sealing.answering(first), "yes")
    assert seal.open(sealing.answering(first), answer, str) == "yes"
    for purpose, sealed in (
        (sealing.answering(second), answer),
        (sealing.answering(first), answer[:-1]),
        (b"", b""),
    ):
        with pytest.raises(Unreadable):
            seal.open(purpose, sealed, str)


rosters = st.dictionaries(st.uuids().map(str), st.integers(0, 2**63 - 1).map(shelves.digest_of), max_size=8)


@given(rosters, st.uuids().map(str))
def test_shelves_differ_just_where_the_rosters_do(roster, person):
    ours, theirs = shelves.Shelves(roster), shelves.Shelves(dict(reversed(roster.items())))
    assert not list(ours.differing(theirs.packed()))
    theirs.toggle({person: shelves.digest_of(person)})
    assert list(ours.differing(theirs.packed())) == [shelves.shelf_of(person)]


def some(things):
    return st.sets(st.sampled_from(things)).map(lambda chosen: tuple(sorted(chosen)))


people = st.builds(
    Record,
    st.just("id"),
    st.builds(
        Details,
        st.sampled_from(["Ana", "Anna"]),
        some(["staff", "nights"]),
        st.none() | st.sampled_from([1.0, 3.0, 5.0]),
        st.none() | st.sampled_from([2.0, 4.0, 6.0]),
        *[st.booleans()] * 3,
    ).filter(lambda details: (details.valid_from or 0) < (details.valid_until or 9)),
    some(["1", "2", "3"]),
    st.sampled_from([(), (Pin(b"a", False),), (Pin(b"b", False), Pin(b"c", True))]),
    some([Enrolment(name, "signed", 0.0, "root") for name in "ab"]),
    st.booleans(),
)


def hours_open(details):
    start, end = details.valid_from or 0, details.valid_until or 9
    return set() if details.suspended else {hour for hour in range(9) if start <= hour < end}


@given(people, people, people, st.booleans())
def test_a_merge_never_widens_and_never_undoes_a_revocation(current, before, after, may_add):
    merged = proposals.merged(current, before, after, may_add=may_add)
    assert hours_open(merged.details) <= hours_open(current.details)
    assert merged.details.groups == current.details.groups
    assert merged.details.enroller <= current.details.enroller
    assert merged.details.suspended >= (after.details.suspended > before.details.suspended)
    assert len({pin.duress for pin in merged.pins}) == len(merged.pins)
    for field in ("cards", "pins", "enrolments"):
        now, held, had, has = (set(getattr(record, field)) for record in (merged, current, before, after))
        assert not now & (had - has)
        assert now <= held | (has - had if may_add else set())
    if merged.enrolments:
        assert merged.lookalike >= current.lookalike


def test_bad_input_is_refused_in_a_line_and_changes_nothing(site):
    with site.store() as store:
        assert "in no fleet" in site.refusal("fleet", "status")
        assert "not a hub" in site.refusal("fleet", "remove-door", "front")
        assert "not one of a hub's doors" in site.refusal("fleet", "sync")
        assert "not a token" in site.refusal("fleet", "join", "hello")
        assert "not an address" in site.refusal("fleet", "serve", "--listen", "4242")
        assert "no certificate" in site.refusal(
            "fleet", "serve", "--cluster", "tls://127.0.0.1:1", "--cluster-ca", site.home.config
        )
        membership.become_hub(store)
    site.ok("config", "set", "fleet.listen", "127.0.0.1:4242")
    token = site.rows("fleet", "add-door", 'Tür *.> "1"', "--enters", "hall")[0]["token"]
    assert tickets.from_token(token).name == 'Tür *.> "1"'
    for words, cause in {
        ("add-door", " "): "empty",
        ("add-door", "ALL"): "meaning of its own",
        ("add-door", "x" * 61): "the limit is 60",
        ("add-door", "a\x1b[2J"): "control character",
        ("set-door", 'tür *.> "1"', "--leaves", "Hall"): "both enter and leave",
        ("allow", "--group", "staff", "nowhere"): "no door nowhere",
        ("allow", "--group", "staff", "none", "all"): "stand alone",
        ("allow", "--group", "staff", "groups"): "for a person",
        ("allow", "--person", "Nobody", "all"): "nobody is called",
    }.items():
        assert cause in site.refusal("fleet", *words)


def test_a_token_that_was_not_used_in_a_week_is_refused(site):
    clock = VirtualClock(1e9)
    with Store.open(site.home.database, clock) as store:
        with store.change("test") as change:
            used, unused = doors.add(change, "front"), doors.add(change, "back")
        doors.claim(store, used, b"key")
        clock.elapsed = 8 * 86400
        doors.claim(store, used, b"key")
        with pytest.raises(Problem, match="over 7 days old"):
            doors.claim(store, unused, b"key")
