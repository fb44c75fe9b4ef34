"""Each thing that the desk can do, as the dialog that asks and the change that follows."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from rich.text import Text

from facelatch.desk.dialog import Dialog, plain
from facelatch.errors import Problem
from facelatch.hotel.reception import Reception
from facelatch.store.stays import Stay
from facelatch.terminal.requests import Unlock

if TYPE_CHECKING:
    from facelatch.cli.session import Session

DEPARTURE = "or a departure such as 2027-03-31 or tomorrow 14:00"
HOW_TO_ENROL = (
    "A face is optional. At the door, each guest who wants to types their code and #, then faces the camera "
    "and holds the button. A code works once."
)

Step = Callable[[Reception, Stay], tuple[Stay, str | None]]
"""Changes a stay. Returns it, with a PIN if one was made."""


class Tasks:
    def __init__(self, session: "Session") -> None:
        self._session = session

    def check_in(self, stay: Stay) -> Dialog:
        sent = "\nThe PIN that they were given goes on working." * stay.has_pin
        return Dialog(
            _asking("Check in", stay, sent),
            "Check in",
            lambda: self._do(stay, "Checked in", Reception.check_in),
        )

    def extend(self, stay: Stay) -> Dialog:
        def then(length: str) -> Dialog:
            return self._do(stay, "Extended", lambda reception, stay: (reception.extend(stay, length), None))

        return Dialog(_asking("Extend", stay), "Extend", then, {f"More nights, {DEPARTURE}": "1"})

    def move(self, stay: Stay) -> Dialog:
        def then(room: str) -> Dialog:
            return self._do(stay, "Moved", lambda reception, stay: (reception.move(stay, room), None))

        return Dialog(_asking("Move", stay), "Move", then, {"New room": stay.room})

    def new_pin(self, stay: Stay) -> Dialog:
        def then() -> Dialog:
            return self._do(stay, "New PIN for", lambda reception, stay: (stay, reception.new_pin(stay)))

        return Dialog(
            _asking("Make a PIN for", stay, "\nTheir old PIN stops working." * stay.has_pin), "Make PIN", then
        )

    def face_codes(self, stay: Stay) -> Dialog:
        def then() -> Dialog:
            with self._session.reception() as reception:
                fresh = reception.reread(stay)
                codes = [(guest.name, reception.face_code(fresh, guest)) for guest in fresh.guests]
            lines = (
                Text.assemble("\n", (f" {code} ", "bold reverse"), "  ", plain(name)) for name, code in codes
            )
            return Dialog(Text.assemble(HOW_TO_ENROL, "\n", *lines))

        return Dialog(_asking("Make face codes for", stay), "Make codes", then)

    def check_out(self, stay: Stay) -> Dialog:
        def then(answer: str) -> Dialog:
            if answer.strip().casefold() != "yes":
                raise Problem("type yes, or press Esc")
            return self._do(stay, "Checked out", lambda reception, stay: (reception.check_out(stay), None))

        warning = "\nTheir PIN and faces stop working at once. This cannot be undone."
        return Dialog(_asking("Check out", stay, warning), "Check out", then, {"Type yes": ""})

    def walk_in(self) -> Dialog:
        def then(room: str, names: str, length: str) -> Dialog:
            with self._session.reception() as reception:
                party = [name for name in names.split(";") if name.strip()]
                stay, pin = reception.check_in(reception.book(room, party, "now", length))
            return _told(reception, "Checked in", stay, pin)

        fields = {"Room": "", "Guests, with ; between names": "", f"Nights, {DEPARTURE}": "1"}
        return Dialog(plain("Check in a party that has no booking.", "bold"), "Check in", then, fields)

    def unlock(self) -> Dialog:
        def then() -> None:
            self._session.ask_door(Unlock(self._session.actor, self._session.clock.steady()))

        return Dialog(plain("Open the door once?", "bold"), "Unlock", then)

    def _do(self, shown: Stay, verb: str, step: Step) -> Dialog:
        with self._session.reception() as reception:
            # A colleague or a feed may have changed it while the dialog was open.
            stay, pin = step(reception, reception.reread(shown))
        return _told(reception, verb, stay, pin)


def _asking(verb: str, stay: Stay, more: str = "") -> Text:
    return plain(f"{verb} {stay.names}, {stay.place}?", "bold") + plain(more, "not bold")


def _told(reception: Reception, verb: str, stay: Stay, pin: str | None) -> Dialog:
    text = plain(f"{verb} {reception.describe(stay)}.")
    if pin:
        text += Text.assemble(
            "\n\nPIN: ", (f" {pin} ", "bold reverse"), "  They type it at the door, then #."
        )
        text += "\nWrite it down now: it is not shown again."
    if clash := reception.clash(stay):
        text += plain(f"\n\n{clash}", "bold")
    return Dialog(text)
