"""Wired inputs. A change counts once it has lasted, which rejects contact bounce and induced spikes."""

from facelatch.door import button, contact, latch
from facelatch.door.events import Edge, Input
from facelatch.door.state import Turn

SETTLE_S = 0.03


def on_started(turn: Turn, active: frozenset[Input]) -> None:
    """States count from the start. Buttons need a fresh press, or a stuck one would unlock at every start."""
    turn.door.active = active
    for name in sorted(active & {"fire", "tamper"}):
        turn.record(name)


def on_edge(turn: Turn, edge: Edge) -> None:
    door = turn.door
    already_settling = any(name == edge.input for name, _ in door.settling)
    if edge.active == (edge.input in door.active):
        door.settling = tuple(change for change in door.settling if change[0] != edge.input)
    elif not already_settling:
        door.settling += ((edge.input, turn.after(SETTLE_S)),)


def run_timers(turn: Turn) -> None:
    door = turn.door
    while door.settling and turn.due(door.settling[0][1]):
        name = door.settling[0][0]
        door.settling = door.settling[1:]
        door.active ^= {name}
        _changed(turn, name, name in door.active)


def _changed(turn: Turn, name: Input, active: bool) -> None:
    match name, active:
        case "exit_button", True:
            latch.on_exit_button(turn)
        case "enroll_button", True:
            button.on_pressed(turn)
        case "enroll_button", False:
            button.on_released(turn)
        case "door_contact", True:
            contact.on_opened(turn)
        case "door_contact", False:
            contact.on_closed(turn)
        case "fire" | "tamper", _:
            turn.record(name if active else f"{name}_cleared")
