"""A door that skips its own guard, and sends the test's hub whatever its credentials allow."""

import asyncio
from contextlib import asynccontextmanager
from ipaddress import ip_address

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from msgspec.structs import replace

from facelatch.fleet import addresses, connection, hub_keys, hub_line, messages, parts, tickets
from facelatch.fleet.connection import Rejected, Unreachable
from facelatch.fleet.messages import FaceKeys
from facelatch.fleet.sealing import Seal
from facelatch.store import faces, people
from facelatch.store.database import new_id
from facelatch.store.fleet import records, site_log
from facelatch.store.fleet.proposals import Proposal, Verdict
from facelatch.store.fleet.records import Enrolment, Portrait, Record
from facelatch.store.fleet.replica import Parcel
from facelatch.store.fleet.site_log import Batch, Row
from fleets import happen, sample
from running import eventually


@asynccontextmanager
async def line_of(site):
    held = tickets.require(site.home)
    async with hub_line.dialled(addresses.parse_list(held.ticket.urls), held) as line:
        yield line


def ask(site, request, kind):
    async def asking():
        async with line_of(site) as line:
            return await line.ask(request, kind)

    return asyncio.run(asking())


def propose(site, before, after, portraits=None, **more):
    proposal = Proposal(new_id(), (before or after).id, before, after, **more)
    return ask(site, messages.Propose(proposal, portraits or {}), Verdict)


def record_of(site, name):
    with site.store() as store:
        return records.read(store, people.require(store, name).id)


@pytest.fixture
def doors(fleet):
    hub = fleet.hub
    hub.ok("people", "add", "Ana", "--card", "1", "--until", "2040-01-01")
    hub.ok("people", "add", "Ben", "--card", "2")
    with hub.store() as store, store.change("test") as change:
        faces.enrol(change, people.require(store, "Ben").id, [sample()], "signed form")
    front, back = fleet.door("front"), fleet.door("back")
    hub.ok("fleet", "allow", "--person", "Ben", "back")
    return front, back


def test_a_door_reads_only_its_own_people_and_keys_die_with_the_face(fleet, doors):
    (front, back), ben = doors, record_of(fleet.hub, "Ben")
    face = messages.FindFaces((ben.enrolments[0].id,))
    parcel = ask(front, messages.Fetch((ben.id,), 0), Parcel)
    assert (parcel.grants, parcel.absent) == ((), {ben.id: "elsewhere"})
    assert ask(front, face, FaceKeys).found == {}
    (sealed,) = ask(back, face, FaceKeys).found.values()
    assert not [
        path for path in fleet.folder.rglob("*") if path.is_file() and sealed.key in path.read_bytes()
    ]
    fleet.hub.ok("consent", "withdraw", "Ben", "--yes")
    assert ask(back, face, FaceKeys).found == {}


def test_the_server_keeps_a_door_to_its_own_subjects(fleet, doors):
    front, back = doors
    other = tickets.require(back.home).ticket.door

    async def refusals():
        async with line_of(front) as line:
            subjects, refused = line.subjects, []
            attempts = [
                line.nats.subscribe(subjects.news(other)),
                line.nats.subscribe(subjects.log_delivery),
                line.nats.publish(subjects.log(other), b"x"),
                line.nats.publish(subjects.ask(other, "roster"), b"x"),
                line.nats.publish(subjects.face("entry"), b"x"),
                line.nats.publish(f"$JS.API.STREAM.PURGE.{subjects.log_stream}", b""),
            ]
            for attempt in attempts:
                line.connection.last_error = None
                await attempt
                for _ in range(2):
                    await line.nats.flush()
                refused.append("permissions violation" in str(line.connection.last_error))
            return refused

    assert asyncio.run(refusals()) == [True] * 6

    ticket = tickets.require(front.home).ticket

    async def is_rejected(login):
        try:
            async with connection.connected(addresses.parse_list(ticket.urls), ticket.trust, login, "inbox"):
                return False
        except Unreachable as failure:
            return isinstance(failure, Rejected)

    assert [asyncio.run(is_rejected(login)) for login in (ticket.login, tickets.Login("", ""))] == [
        False,
        True,
    ]
    fleet.hub.ok("fleet", "remove-door", "front")
    eventually(lambda: asyncio.run(is_rejected(ticket.login)))


def test_on_a_server_with_no_logins_the_seals_alone_hold(idle_fleet):
    fleet = idle_fleet
    server = fleet.nats(
        "open", f'listen: "127.0.0.1:{fleet.port}"\njetstream {{ store_dir: "{fleet.folder}/open" }}'
    )
    eventually(lambda: "Server is ready" in server.said)
    fleet.serve("--cluster", f"nats://127.0.0.1:{fleet.port}")
    front, back = fleet.door("front"), fleet.door("back")
    other, overheard = tickets.require(back.home).ticket.door, []

    async def meddle():
        async with line_of(front) as line:

            async def overhear(message):
                overheard.append(message.data)

            await line.nats.subscribe(">", cb=overhear)
            with back.store() as store:
                forged = Batch(
                    site_log.confirmed(store), (Row(10**6, 1.0, "doorbell", None, "forged", None),)
                )
            await line.nats.publish(line.subjects.log(other), line.seal.close(messages.LOG, forged))
            await line.nats.publish(
                line.subjects.news(other), line.seal.close(messages.NEWS, messages.Dismissal())
            )
            for junk in (b"", b"\xff" * 40, Seal(b"k" * 32).close(messages.ASK, messages.Goodbye())):
                await parts.send(
                    line.nats, line.subjects.ask(other, "roster"), junk, f"{line.subjects.inbox(other)}.1"
                )
            await asyncio.to_thread(fleet.hub.ok, "people", "add", "Zuleika", "--card", "7788990011")
            happen(back, "genuine")
            while fleet.logged("back") != ["genuine"] or back.names() != ["Zuleika"]:
                await asyncio.sleep(0.05)

    fleet.link(back)
    eventually(lambda: fleet.status("back")["online"])
    asyncio.run(asyncio.wait_for(meddle(), 30))
    assert len(overheard) > 10
    assert not [
        data for data in overheard if b"Zuleika" in data or b"7788990011" in data or b"genuine" in data
    ]


def test_a_cluster_with_its_own_certificate_and_logins(idle_fleet):
    fleet, key = idle_fleet, ec.generate_private_key(ec.SECP256R1())
    name, pem = x509.Name.from_rfc4514_string("CN=cluster"), serialization.Encoding.PEM
    certificate = (
        x509.CertificateBuilder(name, name, key.public_key(), 1, *hub_keys.VALID)
        .add_extension(x509.SubjectAlternativeName([x509.IPAddress(ip_address("127.0.0.1"))]), critical=False)
        .sign(key, hashes.SHA256())
    )
    private = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    both, login = fleet.folder / "cluster.pem", fleet.folder / "login"
    both.write_bytes(certificate.public_bytes(pem) + private)
    login.write_text("doors:a secret\n")
    fleet.nats(
        "theirs",
        f"""listen: "127.0.0.1:{fleet.port}"
        jetstream {{ store_dir: "{fleet.folder}/theirs" }}
        tls {{ cert_file: "{both}", key_file: "{both}", timeout: 10 }}
        authorization {{ user: doors, password: "a secret", timeout: 10 }}""",
    )
    untrusting = fleet.serve("--cluster", f"tls://127.0.0.1:{fleet.port}", "--login", login, wait=False)
    eventually(lambda: "not the expected one" in untrusting.said)
    untrusting.stop()
    fleet.serve("--cluster-ca", both)
    fleet.hub.ok("people", "add", "Ana")
    front, token = fleet.home("front"), fleet.token("front")
    assert "PRIVATE" not in tickets.from_token(token).trust.certificates
    front.ok("fleet", "join", token, "--login", login)
    assert front.names() == ["Ana"]


def test_the_hub_takes_no_widening_and_no_junk(fleet, doors):
    hub, (front, _) = fleet.hub, doors
    hub.ok("people", "suspend", "Ana")
    ana, ben = record_of(hub, "Ana"), record_of(hub, "Ben")
    before = hub.rows("people", "list")
    face = Enrolment(new_id(), "signed form", 1.0, "somebody")
    picture = Portrait(1.0, sample().geometry, sample().jpeg)
    for was, wanted, more in (
        (
            ana,
            replace(ana, details=replace(ana.details, suspended=False, valid_until=None, enroller=True)),
            {},
        ),
        (ana, replace(ana, cards=("1", "99")), {}),
        (ana, replace(ana, enrolments=(face,)), {"portraits": {face.id: [picture]}}),
        (ana, replace(ana, enrolments=(face,)), {"portraits": {face.id: [picture]}, "invitation": new_id()}),
        (ben, replace(ben, cards=()), {}),
        (ben, None, {}),
        (None, ben, {}),
    ):
        assert propose(front, was, wanted, **more).refusals
    new = Record(new_id(), people.Details("Cy"), enrolments=(face,))
    for wanted, portrait in (
        (new, replace(picture, jpeg=picture.jpeg[:300])),
        (new, replace(picture, geometry=(float("nan"),) * 14)),
        (replace(new, details=people.Details("Cy\x1b[2J")), picture),
        (replace(new, details=people.Details("Cy", valid_until=1e300)), picture),
        (replace(new, cards=("0x1",)), picture),
    ):
        assert propose(front, None, wanted, {face.id: [portrait]}).put_off
    assert hub.rows("people", "list") == before


def test_a_proposal_counts_once_and_may_be_larger_than_a_message(fleet, doors):
    hub, (front, _) = fleet.hub, doors
    face = Enrolment(new_id(), "signed form", 1.0, "somebody")
    pictures = [Portrait(1.0, sample().geometry, sample(shade).jpeg + bytes(60_000)) for shade in range(40)]
    new = Record(new_id(), people.Details("Cy"), enrolments=(face,))
    assert propose(front, None, new, {face.id: pictures}) == Verdict()
    assert hub.rows("people", "list", "Cy")[0]["faces"] == 40

    request = messages.Propose(Proposal(new_id(), new.id, new, replace(new, cards=("3",))), {})
    assert ask(front, request, Verdict) == Verdict()
    hub.ok("card", "remove", "3")
    # As after a lost answer.
    assert ask(front, request, Verdict) == Verdict()
    assert record_of(hub, "Cy").cards == ()
