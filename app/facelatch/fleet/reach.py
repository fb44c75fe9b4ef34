"""How far a change that was just made has got: from a hub to its doors, or from a door to its hub."""

import time
from collections.abc import Callable

from facelatch.errors import Problem
from facelatch.fleet import files
from facelatch.home import Home
from facelatch.store.database import Store
from facelatch.store.fleet import doors, membership, outbox, replica
from facelatch.store.fleet.doors import Standing
from facelatch.terminal import control_client
from facelatch.terminal.requests import DoorStatus, Status
from facelatch.text import counted

WAIT_S = 4.0
MAX_NAMED = 20


def confirmations(home: Home, store: Store) -> list[str]:
    """On a hub: which doors hold its latest change, and which are pending. Those that are online get a moment."""
    if membership.role(store) != "hub" or not doors.every(store):
        return []
    revision, serving = store.revision, files.is_running(home, "hub")

    def is_done(standing: Standing) -> bool:
        return standing.confirmed >= revision and not (standing.heard and standing.heard.health.erasing)

    if serving:
        wait_until(
            lambda: all(is_done(one) for one in doors.standings(store) if one.heard and one.heard.online)
        )
    standings = doors.standings(store)
    confirmed = [one for one in standings if one.confirmed >= revision]
    pending = [one for one in standings if one.confirmed < revision]
    lines = (
        [f"Confirmed by {_listed(confirmed, lambda one: '' if is_done(one) else ' (still erasing)')}."]
        if confirmed
        else []
    )
    if pending:
        then = "Each takes it up when it is back" if serving else "The hub is not running"
        lines.append(f"Pending at {_listed(pending)}. {then}; see `facelatch fleet status`.")
    return lines


def warnings(home: Home, store: Store, since: float) -> list[str]:
    """On a door: whatever the hub has refused since that time, or has yet to take."""
    if membership.role(store) != "door":
        return []
    if files.is_running(home, "link") and not link_fault(terminal_status(home)):
        wait_until(lambda: outbox.next_due(store) is None)
    lines = [f"{name or 'The hub says'}: {reason}" for name, reason in replica.refusals_since(store, since)]
    if replica.just_added(store, since):
        lines.append(
            "They may open only this door, until the hub says `facelatch fleet allow --person NAME all`."
        )
    if waiting := outbox.count(store):
        why = outbox.why_put_off(store) or f"`{home.how_to_start}` or `facelatch fleet sync` will send it"
        lines.append(f"In force here, but waiting for the hub: {counted(waiting, 'change')}; {why}.")
    return lines


def terminal_status(home: Home) -> DoorStatus | None:
    try:
        return control_client.ask(home, Status()).status
    except Problem:
        return None


def link_fault(terminal: DoorStatus | None) -> str | None:
    return terminal.faults.get("fleet") if terminal else None


def wait_until(done: Callable[[], bool], within_s: float = WAIT_S) -> bool:
    deadline = time.monotonic() + within_s
    while not (outcome := done()) and time.monotonic() < deadline:
        time.sleep(0.03)
    return outcome


def _listed(standings: list[Standing], note: Callable[[Standing], str] = lambda _: "") -> str:
    names = ", ".join(one.door.name + note(one) for one in standings[:MAX_NAMED])
    return f"{counted(len(standings), 'door')}: {names}{', and others' * (len(standings) > MAX_NAMED)}"
