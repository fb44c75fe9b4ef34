"""What `run` prints. It has a thread of its own, because a full pipe must not hold up the door."""

import json
import sys
import threading
import time
from contextlib import suppress
from datetime import datetime, tzinfo
from queue import Empty, Full, Queue
from typing import TYPE_CHECKING, Any, Literal

from facelatch.clocks import SystemClock
from facelatch.door.actions import Record
from facelatch.errors import Problem
from facelatch.home import Home
from facelatch.terminal.wording import OUTPUT_WORDS, line_for
from facelatch.text import printable

if TYPE_CHECKING:
    from facelatch.store.database import Store

Style = Literal["text", "json", "quiet"]
# Long enough for a row to reach the log, so that it is printed before the unlock that it caused.
GATHER_S = 0.05
FOLLOW_EVERY_S = 2.0
CLEAR_LINE = "\r\x1b[K"

Row = dict[str, Any]


class Console:
    """Events come from the log itself. Faults go straight to stderr, since the log may be what is broken."""

    def __init__(self, home: Home, zone: tzinfo, style: Style) -> None:
        self._home, self._zone, self._style = home, zone, style
        self._has_panel = style == "text" and sys.stdout.isatty()
        self._levels: dict[str, bool] = {}
        self._signal = ""
        self._store: Store | None = None
        self._cursor, self._started = 0, time.time()
        self._news: Queue[Row | None] = Queue(maxsize=1000)
        self._thread = threading.Thread(target=self._run, name="console", daemon=True)
        self._thread.start()

    def say(self, line: str) -> None:
        self._offer({"trouble": line})

    def output(self, name: str, active: bool) -> None:
        if self._has_panel or name in OUTPUT_WORDS:
            self._offer({"t": round(time.time(), 3), "output": name, "active": active})

    def notice(self, what: Record | str) -> None:
        if isinstance(what, str):
            self._offer({"signal": what})
        elif what.event in ("fault", "recovered"):
            self.say(f"{what.event}: {what.reason}")
        else:
            self._offer({})

    def close(self) -> None:
        self._offer(None)
        self._thread.join(1)

    def _offer(self, row: Row | None) -> None:
        with suppress(Full):
            self._news.put_nowait(row)

    def _run(self) -> None:
        news: list[Row | None] = []
        # Whoever was reading has gone away. The door carries on.
        with suppress(OSError, ValueError):
            while None not in news:
                news = []
                with suppress(Empty):
                    news.append(self._news.get(timeout=None if self._style == "quiet" else FOLLOW_EVERY_S))
                    time.sleep(GATHER_S)
                    while True:
                        news.append(self._news.get_nowait())
                self._print([*self._new_entries(), *filter(None, news)], panel=None not in news)

    def _new_entries(self) -> list[Row]:
        if self._style == "quiet":
            return []
        from facelatch.store import log
        from facelatch.store.database import Store

        try:
            if self._store is None:
                self._store = Store.open(self._home.database, SystemClock(), busy_wait_s=0.1)
                self._cursor = log.cursor_before_time(self._store, self._started)
            entries = list(log.after(self._store, self._cursor))
        except Problem:
            return []
        self._cursor = entries[-1].id if entries else self._cursor
        said = ("fault", "recovered") if self._style == "text" else ()
        return [entry.as_row(self._zone) for entry in entries if entry.event not in said]

    def _print(self, rows: list[Row], *, panel: bool) -> None:
        if self._has_panel:
            print(CLEAR_LINE, end="", flush=True)
        for row in rows:
            if "trouble" in row:
                print("\n".join(map(printable, row["trouble"].split("\n"))), file=sys.stderr, flush=True)
            elif "signal" in row:
                self._signal = row["signal"]
            elif self._is_news(row) and self._style != "quiet":
                text = f"{datetime.fromtimestamp(row['t'], self._zone):%H:%M:%S}  {line_for(row)}"
                print(json.dumps(row) if self._style == "json" else text, flush=True)
        if self._has_panel and panel:
            print(self._panel(), end="", flush=True)

    def _is_news(self, row: Row) -> bool:
        if "output" not in row:
            return True
        changed = self._levels.get(row["output"], False) != row["active"]
        self._levels[row["output"]] = row["active"]
        return changed and row["output"] in OUTPUT_WORDS

    def _panel(self) -> str:
        lock = "\x1b[7m  OPEN  \x1b[0m" if self._levels.get("unlock") else "[LOCKED]"
        lamps = "  ".join(
            f"{name} {'●' if self._levels.get(name) else '○'}" for name in ("green", "red", "buzzer")
        )
        return f"{lock}  {lamps}  {self._signal and 'last signal: ' + self._signal}"
