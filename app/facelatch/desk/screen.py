"""The desk's main screen: the door's state, a list of stays, and a button for each task."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime
from typing import TYPE_CHECKING, ClassVar

from textual import on
from textual.app import App, ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Grid
from textual.screen import Screen
from textual.widgets import Button, DataTable, Input, Label, Tab, Tabs

from facelatch.desk import lists
from facelatch.desk.dialog import Dialog, Field, plain
from facelatch.desk.tasks import Tasks
from facelatch.errors import Problem
from facelatch.store import feeds, log
from facelatch.store.stays import Stay
from facelatch.terminal.requests import DoorStatus, Status

if TYPE_CHECKING:
    from facelatch.cli.session import Session

REFRESH_S = 1.0
RING_SHOWN_S = 60.0

# Key, label and action.
BUTTONS = (
    ("i", "Check in", "stay('check_in')"),
    ("o", "Check out", "stay('check_out')"),
    ("e", "Extend", "stay('extend')"),
    ("m", "Move room", "stay('move')"),
    ("p", "New PIN", "stay('new_pin')"),
    ("c", "Face codes", "stay('face_codes')"),
    ("w", "Walk-in", "walk_in"),
    ("f", "Find", "find"),
    ("u", "Unlock", "unlock"),
    ("q", "Quit", "app.quit"),
)


class DeskScreen(Screen[None]):
    CSS = """
    #door, #bell, #trouble { width: 100%; padding: 0 1; }
    #door { background: $primary; color: $text; text-style: bold; }
    #bell { background: $warning; color: $text; text-style: bold; padding: 1; display: none; }
    #trouble { color: $text-error; max-height: 3; display: none; }
    DeskScreen > Field { background: $panel; margin: 1; display: none; }
    DataTable { height: 1fr; }
    Grid { grid-size: 5; grid-gutter: 1; height: 3; }
    Grid > Button { width: 100%; min-width: 0; background: $panel; }
    """
    # With priority, keys are handled in the order typed, even when a slow link delivers them together.
    BINDINGS: ClassVar[list[BindingType]] = [
        *(Binding(f"{key},{key.upper()}", action, priority=True) for key, _, action in BUTTONS),
        Binding("left,shift+tab", "tab(-1)", priority=True),
        Binding("right,tab", "tab(1)", priority=True),
        Binding("up", "row(-1)", priority=True),
        Binding("down", "row(1)", priority=True),
        Binding("enter", "choose", priority=True),
        Binding("escape", "end_find"),
    ]
    AUTO_FOCUS = "DataTable"

    def __init__(self, session: "Session") -> None:
        super().__init__()
        self._session, self._tasks = session, Tasks(session)
        self._store, self._zone = session.store(), session.config().zone
        self._cursor = log.cursor_before_last(self._store, 0)
        self._rang_at = -RING_SHOWN_S
        self._read_at: tuple[int, int] | None = None
        self._current: list[Stay] = []
        self._shown: list[Stay] = []
        self._table: DataTable[object] = DataTable(cursor_type="row", zebra_stripes=True)

    def compose(self) -> ComposeResult:
        yield Label(id="door")
        yield Label(id="bell")
        yield Label(id="trouble")
        yield Tabs(*lists.TABS)
        yield Field(placeholder="Type a room or a name, then Enter. Esc ends the search.")
        yield self._table
        with Grid():
            for key, label, action in BUTTONS:
                yield Button(
                    f"{key.upper()}  {label}",
                    action=action if "." in action else f"screen.{action}",
                    compact=True,
                )

    def on_mount(self) -> None:
        # The list keeps the keyboard, so the arrows always choose a stay.
        for widget in self.query("Tabs, Button"):
            widget.can_focus = False
        self.run_worker(self._watch_door())

    def action_stay(self, task: str) -> None:
        if self._shown:
            ask: Callable[[Stay], Dialog] = getattr(self._tasks, task)
            self.app.push_screen(ask(self._shown[self._table.cursor_row]))
        else:
            self.notify("There is no stay in this list. Use ← and →, or Find.")

    def action_walk_in(self) -> None:
        self.app.push_screen(self._tasks.walk_in())

    def action_unlock(self) -> None:
        self.app.push_screen(self._tasks.unlock())

    def action_tab(self, step: int) -> None:
        self.action_end_find()
        tabs = self.query_one(Tabs)
        tabs.action_next_tab() if step > 0 else tabs.action_previous_tab()

    def action_find(self) -> None:
        find = self.query_one(Input)
        find.display, self.query_one(Tabs).display = True, False
        self.set_focus(find)

    def action_end_find(self) -> None:
        find = self.query_one(Input)
        find.display, find.value, self.query_one(Tabs).display = False, "", True
        self.set_focus(self._table)

    def action_choose(self) -> None:
        self.set_focus(self._table)

    def action_row(self, step: int) -> None:
        self.action_choose()
        self._table.move_cursor(row=max(self._table.cursor_row + step, 0))

    @on(Input.Changed)
    @on(Tabs.TabActivated)
    def _fill_table(self) -> None:
        now, tabs, table = self._session.clock.unix(), self.query_one(Tabs), self._table
        listed: list[Stay] = []
        for tab, (title, own) in zip(
            tabs.query(Tab), lists.by_tab(self._current, now, self._zone).items(), strict=True
        ):
            tab.label = f"{title} ({len(own)})"
            listed = own if tab is tabs.active_tab else listed
        if typed := self.query_one(Input).value:
            listed = lists.matching(self._current, typed)
        # The cursor stays on its stay when a feed adds one above it.
        chosen = self._shown[table.cursor_row].number if self._shown else None
        self._shown = listed[: lists.MAX_SHOWN]
        table.clear(columns=True)
        for heading, width in lists.widths(self.size.width).items():
            table.add_column(heading, width=width)
        table.add_rows([plain(cell) for cell in lists.cells(stay, now, self._zone)] for stay in self._shown)
        table.move_cursor(row=next((row for row, stay in enumerate(self._shown) if stay.number == chosen), 0))

    def on_resize(self) -> None:
        self._fill_table()

    def on_screen_resume(self) -> None:
        self._read_store()

    async def _watch_door(self) -> None:
        while True:
            self._read_store()
            door = None
            with suppress(Problem):
                door = (await asyncio.to_thread(self._session.ask_door, Status())).status
            now = datetime.fromtimestamp(self._session.clock.unix(), self._zone)
            self._show("#door", f"{now:%a %-d %b %H:%M}   {_door_in_words(door)}   ({self._session.actor})")
            await asyncio.sleep(REFRESH_S)

    def _read_store(self) -> None:
        store = self._store
        try:
            self._listen_for_the_bell()
            # The lists also change with the time.
            if (state := (store.revision, int(store.clock.unix() // 60))) != self._read_at:
                self._read_at, self._current = state, lists.current(store)
                self._fill_table()
            late = "Bookings may be out of date: a feed has a problem. Tell the manager."
            self._show("#trouble", late if feeds.warnings(store) else "")
        except Problem as problem:
            self._show("#trouble", f"Tell the manager: {problem}")

    def _listen_for_the_bell(self) -> None:
        steady = self._session.clock.steady()
        for entry in log.after(self._store, self._cursor):
            self._cursor = entry.id
            if entry.event == "doorbell":
                self._rang_at, rang = steady, datetime.fromtimestamp(entry.at, self._zone)
                self._show("#bell", f"DOORBELL at {rang:%H:%M:%S}. Press U to unlock the door.")
                self.app.bell()
            elif entry.event in log.ENTRIES:
                self._rang_at = -RING_SHOWN_S
        if steady - self._rang_at > RING_SHOWN_S:
            self._show("#bell", "")

    def _show(self, selector: str, text: str) -> None:
        label = self.query_one(selector, Label)
        label.update(plain(text))
        label.display = bool(text)


class DeskApp(App[None]):
    # It could save screenshots, and so write files.
    ENABLE_COMMAND_PALETTE = False

    def __init__(self, session: "Session") -> None:
        super().__init__()
        self._session = session

    def on_mount(self) -> None:
        self.animation_level = "none"
        self.push_screen(DeskScreen(self._session))

    def _fatal_error(self) -> None:
        """Textual's own shows every local variable, and those hold names and PINs."""
        self.panic(f"The desk failed ({type(self._exception).__name__}). Tell the manager.")


def _door_in_words(door: DoorStatus | None) -> str:
    if door is None:
        return "THE DOOR TERMINAL IS NOT RUNNING. Tell the manager."
    alerts = {
        "FIRE RELEASE": "fire" in door.active_inputs,
        "ALARM": door.alarm,
        "LOCKDOWN": door.lockdown,
        "CLOCK NOT SET, so guests are refused": not door.clock_trusted,
    }
    return ", ".join(
        ["Door UNLOCKED" if door.unlocked else "Door locked", *(text for text, on in alerts.items() if on)]
    )
