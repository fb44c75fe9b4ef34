"""A hub, its doors and their servers as real processes on loopback, and a cable that can be cut."""

import io
import json
import os
import select
import socket
import subprocess
import sys
import threading
import time
from contextlib import ExitStack, suppress
from datetime import UTC, datetime
from pathlib import Path

from PIL import Image

from facelatch.door import rights
from facelatch.door.actions import Record
from facelatch.door.events import Sample
from facelatch.fleet import server
from facelatch.store import credentials, log, rules
from facelatch.store.holders import read_holder
from running import eventually
from support import Site


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def verdict(site, card=None, pin=None):
    """What that door would say now: "granted", or its reason."""
    with site.store() as store:
        if pin:
            person, _ = credentials.pin_holder(store, credentials.digest(store, pin)) or (None, None)
        else:
            person = credentials.card_holder(store, str(card))
        if (holder := read_holder(store, person)) is None:
            return "unknown"
        now = rights.Now(0, datetime.now(UTC))
        return rights.refusal(holder, rules.read_site(store), now, UTC) or "granted"


def happen(site, *reasons, event="doorbell", person=None):
    """Rows in a door's log, written as its terminal writes them."""
    with site.store() as store:
        log.append(store, [(store.clock.unix(), Record(event, person, str(reason))) for reason in reasons])


def sample(shade=0):
    picture = io.BytesIO()
    Image.new("RGB", (256, 256), (shade, 90, 90)).save(picture, "JPEG")
    return Sample(picture.getvalue(), (50.0, 50.0, 150.0, 150.0, *[100.0] * 10), "test", b"\0" * 8)


def files_holding(site, needle):
    found = []
    for path in site.folder.rglob("*"):
        with suppress(OSError):
            found += [path.name] if path.is_file() and needle in path.read_bytes() else []
    return found


class Process:
    def __init__(self, command, said):
        self._said = said
        with said.open("w") as file:
            self.popen = subprocess.Popen(
                [*map(str, command)], stdin=subprocess.DEVNULL, stderr=file, cwd="/"
            )

    @property
    def said(self):
        return self._said.read_text()

    def stop(self):
        self.popen.terminate()
        try:
            self.popen.wait(30)
        finally:
            self.popen.kill()
        assert "Traceback" not in self.said, self.said

    def kill(self):
        self.popen.kill()
        self.popen.wait(30)

    def children(self):
        threads = Path(f"/proc/{self.popen.pid}/task").iterdir()
        return [int(pid) for thread in threads for pid in (thread / "children").read_text().split()]


class Member(Site):
    def state(self):
        """A hub or a link writes to its home at any time, so a refusal is judged by what it says, not by bytes."""
        return self.home.config.read_bytes(), self.rows("people", "list"), self.rows("group", "list")


class Fleet:
    def __init__(self, blank, folder):
        self._blank, self.folder = blank, folder
        self.stack = ExitStack()
        self.hub = self.home("hub")
        self.port = free_port()
        self.serving = None
        self._started = 0

    def home(self, name):
        return Member.copy_of(self._blank, self.folder / name)

    def start(self, *command):
        self._started += 1
        process = Process(command, self.folder / f"process-{self._started}.txt")
        self.stack.callback(process.stop)
        return process

    def serve(self, *options, wait=True):
        options = options or ("--listen", f"127.0.0.1:{self.port}")
        self.serving = self.start(
            sys.executable, "-m", "facelatch", "--home", self.hub.folder, "fleet", "serve", *options
        )
        if wait:
            eventually(lambda: "serving" in self.serving.said or self.serving.popen.poll() is not None)
            assert "serving" in self.serving.said, self.serving.said
        return self.serving

    def token(self, name, *options):
        return json.loads(self.hub.ok("fleet", "add-door", name, *options))["token"]

    def door(self, name, *options, site=None, through=None):
        """Joined and in step, with no link running."""
        site = site or self.home(name)
        dial = ("--hub", f"127.0.0.1:{through.port}") if through else ()
        joined = site.run("fleet", "join", self.token(name, *options), *dial)
        assert joined.exit_code == 0 and "not in step" not in joined.stderr, joined.output
        return site

    def link(self, site):
        return self.start(sys.executable, "-m", "facelatch.fleet.door_link", site.folder)

    def cable(self):
        return self.stack.enter_context(Cable(self.port))

    def nats(self, name, config):
        """A server that somebody else runs."""
        path = self.folder / f"{name}.conf"
        path.write_text(config)
        return self.start(server.program(), "--config", path)

    def status(self, name):
        return next(row for row in self.hub.rows("fleet", "status") if row["door"] == name)

    def logged(self, name, event="doorbell"):
        """The reasons of that door's events in the hub's log."""
        rows = self.hub.rows("log", "--all", "--door", name)
        return [row["reason"] for row in rows if row["event"] == event]


class Cable:
    """Passes bytes on to a loopback port. Cut, it swallows them and hangs up on nobody, as a real one does."""

    def __init__(self, target):
        self._target, self._listener = target, socket.create_server(("127.0.0.1", 0))
        self.port = self._listener.getsockname()[1]
        self.is_cut = False
        self.bytes_per_s = float("inf")
        self.carried = bytearray()
        self._ends, self._damaged = {}, set()
        self._stop, self._stopper = os.pipe()
        self._thread = threading.Thread(target=self._carry)

    def __enter__(self):
        self._thread.start()
        return self

    def __exit__(self, *_):
        os.close(self._stopper)
        self._thread.join(30)
        os.close(self._stop)
        for end in (self._listener, *self._ends):
            end.close()

    def _carry(self):
        while self._stop not in (
            ready := select.select([self._stop, self._listener, *self._ends], [], [])[0]
        ):
            for end in ready:
                if end is self._listener:
                    self._accept()
                elif end in self._ends:
                    self._pass_on(end)

    def _accept(self):
        near, _ = self._listener.accept()
        try:
            far = socket.create_connection(("127.0.0.1", self._target))
        except OSError:
            near.close()
        else:
            self._ends |= {near: far, far: near}

    def _pass_on(self, end):
        other = self._ends[end]
        with suppress(OSError):
            if data := end.recv(1 << 13):
                time.sleep(len(data) / self.bytes_per_s)
                if self.is_cut:
                    self._damaged |= {end, other}
                if end not in self._damaged:
                    self.carried += data
                    other.sendall(data)
                return
        for each in (end, other):
            del self._ends[each]
            each.close()
