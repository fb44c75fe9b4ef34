"""Clerks on threads of their own, so that a locked log or a PIN's hash never delays a card or a face."""

import threading
import traceback
from collections.abc import Callable
from queue import SimpleQueue

from facelatch.clocks import SystemClock
from facelatch.door.events import Health
from facelatch.home import Home
from facelatch.terminal import messages
from facelatch.terminal.messages import Answered, Message, Task

FINISH_WITHIN_S = 4.0
LANES = {
    "reading": messages.Reading,
    "writing": messages.Writing,
    "pins": messages.CheckTypedPin,
    "clock": messages.CheckClock,
}

Job = tuple[Task, Answered | None]


class Lanes:
    def __init__(self, home: Home, post: Callable[[Message], None]) -> None:
        self._home, self._post = home, post
        self._queues: dict[str, SimpleQueue[Job | None]] = {name: SimpleQueue() for name in LANES}
        self._threads = [
            threading.Thread(target=self._work, args=(jobs,), name=name, daemon=True)
            for name, jobs in self._queues.items()
        ]
        for thread in self._threads:
            thread.start()

    def delegate(self, task: Task, then: Answered | None) -> None:
        lane = next(name for name, tasks in LANES.items() if isinstance(task, tasks))  # type: ignore[arg-type]
        self._queues[lane].put((task, then))

    def close(self) -> None:
        """Lets the last log rows go in."""
        for jobs in self._queues.values():
            jobs.put(None)
        for thread in self._threads:
            thread.join(FINISH_WITHIN_S)

    def _work(self, jobs: SimpleQueue[Job | None]) -> None:
        # Imported here: the store's libraries are slow to load, and exit and fire must work meanwhile.
        from facelatch.terminal.clerk import Clerk

        clerk = Clerk(self._home, SystemClock())
        for task, then in iter(jobs.get, None):
            try:
                results = clerk.do(task)
            # Whatever a damaged row may cause, the next person's card must still be looked up.
            except Exception as error:
                results = [messages.Done(Health("store", f"unexpected {type(error).__name__}"))]
                traceback.print_exc()
            for result in (*results, *filter(None, [then])):
                self._post(result)
        clerk.close()
