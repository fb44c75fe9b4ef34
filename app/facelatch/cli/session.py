"""One run of a command: its home, its clock, its store and its line to the door."""

import os
import pwd
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

import click

from facelatch.cli.output import warn
from facelatch.clocks import Clock, SystemClock
from facelatch.errors import Problem
from facelatch.home import Home

if TYPE_CHECKING:
    from facelatch.config import Config
    from facelatch.hotel.reception import Reception
    from facelatch.recognition import Roster
    from facelatch.store.database import Change, Store
    from facelatch.terminal.requests import Reply, Request

SHARED_ACCOUNTS = ("root", "facelatch")
EXPORT_SUFFIXES = (".csv", ".html", ".xlsx", ".zip")


@dataclass
class Session:
    """One run of a command. A replay passes its own, with its copy of the home and its own clock and door."""

    folder: Path | None = None
    clock: Clock = field(default_factory=SystemClock)
    replayed_door: Callable[["Request"], "Reply"] | None = None
    _store: "Store | None" = field(default=None, init=False)
    _pending_before: int | None = field(default=None, init=False)

    @property
    def home(self) -> Home:
        named = os.environ.get("FACELATCH_HOME")
        home = Home.at(self.folder or (Path(named) if named else None))
        os.umask(home.umask)
        home.finish_restore()
        return home

    @property
    def actor(self) -> str:
        """The Unix user behind this command, for the log."""
        try:
            user = pwd.getpwuid(os.getuid()).pw_name
        except KeyError:
            return f"user {os.getuid()}"
        # Anybody can set the variable, so it counts only for the accounts that are reached through sudo.
        return (user in SHARED_ACCOUNTS and os.environ.get("SUDO_USER")) or user

    def config(self) -> "Config":
        from facelatch import config_file

        return config_file.load(self.home)

    def store(self) -> "Store":
        """Open until the command ends. The config is checked first, so that a bad one changes nothing."""
        from facelatch.store.database import Store

        if self._store is None:
            self.home.check_not_upgrading()
            self.config()
            self._store = Store.open(self.home.database, self.clock)
            self._pending_before = self._store.state("compaction_pending")
            click.get_current_context().call_on_close(self._close_store)
        return self._store

    def roster(self) -> "Roster":
        """Every enrolled face, as the home's engine describes it."""
        from facelatch import recognition, training

        store = self.store()
        engine = recognition.build_engine(self.home, recognition.recipe_of(self.config()))
        return training.trained_roster(store, engine)

    def moment(self, text: str, *, end_of_day: bool = False) -> float:
        """A time from the command line, where `today` and the like are allowed."""
        from facelatch.times import parse_moment, spelt_out

        zone = self.config().zone
        return parse_moment(spelt_out(text, self.clock.unix(), zone), zone, end_of_day=end_of_day).timestamp()

    @contextmanager
    def change(self) -> Iterator["Change"]:
        """One audited change to the store, which a running door has taken in by the time it ends."""
        with self.store().change(self.actor) as change:
            yield change
        self.settle()
        if change.store.state("fleet_role") == "door":
            from facelatch.cli.fleet_common import say_reach

            say_reach(self, change.at)

    def say_confirmations(self) -> None:
        """After taking something away on a hub: which doors have confirmed it."""
        if self.store().state("fleet_role") == "hub":
            from facelatch.cli.fleet_common import say_confirmations

            say_confirmations(self)

    @contextmanager
    def reception(self) -> Iterator["Reception"]:
        from facelatch.hotel.house import House
        from facelatch.hotel.reception import Reception

        house = House.of(self.config())
        with self.change() as change:
            yield Reception(house, change)

    def settle(self) -> None:
        """After a change: tell the door, and finish any erasure."""
        from facelatch.terminal.requests import Refresh

        self.tell_door(Refresh())
        store = self.store()
        if not store.flush_erasures():
            warn("erasure is pending: another program is reading the database; the door will finish it")
        elif store.state("compaction_pending") not in (None, self._pending_before):
            warn("erasure is pending: `facelatch upkeep`, which runs daily, wipes the file's last traces")

    def ask_door(self, request: "Request") -> "Reply":
        from facelatch.terminal import control_client

        reply = self.replayed_door(request) if self.replayed_door else control_client.ask(self.home, request)
        if reply.problem:
            raise Problem(reply.problem)
        return reply

    def tell_door(self, request: "Request") -> bool:
        """False if the terminal is not running or did not answer; it reads everything afresh by itself."""
        try:
            self.ask_door(request)
        except Problem:
            return False
        return True

    def not_in_replay(self) -> None:
        if self.replayed_door:
            raise Problem("that command cannot run inside a replay")

    def check_output(self, path: Path) -> None:
        """A slip of the Tab key must not replace the database with an export."""
        home = self.home
        if not path.parent.is_dir():
            raise Problem(f"there is no folder {path.parent}")
        own_folders = (home.config_dir.resolve(), home.state_dir.resolve())
        if path.resolve().parent in own_folders and path.suffix not in EXPORT_SUFFIXES:
            raise Problem(f"{path} is among the terminal's own files; write it elsewhere")

    def _close_store(self) -> None:
        if self._store:
            self._store.close()
        self._store = None


pass_session = click.make_pass_decorator(Session, ensure=True)
