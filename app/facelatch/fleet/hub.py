"""`fleet serve`: a hub's process, with its own server or on an existing cluster."""

import asyncio
from collections.abc import Callable, Mapping
from contextlib import closing, suppress
from pathlib import Path

from msgspec.structs import replace

from facelatch import config_file, service_access
from facelatch.clocks import SystemClock
from facelatch.config import Config
from facelatch.errors import Problem
from facelatch.fleet import accounts, addresses, connection, files, hub_keys, server, tasks
from facelatch.fleet.addresses import EVERY_INTERFACE, Address
from facelatch.fleet.chores import Chores
from facelatch.fleet.connection import Rejected, Unreachable
from facelatch.fleet.directory import Directory
from facelatch.fleet.exchange import Exchange
from facelatch.fleet.hub_keys import HubKeys
from facelatch.fleet.roll import Roll
from facelatch.fleet.server import Server
from facelatch.fleet.subjects import Subjects
from facelatch.fleet.tickets import Login
from facelatch.home import Home
from facelatch.store.database import Store
from facelatch.store.fleet import membership
from facelatch.store.problems import StoreProblem
from facelatch.terminal.systemd import Notifier
from facelatch.text import counted

BUSY_WAIT_S = 1.0
CHORES_EVERY_S = 1.0
# Nothing else tells a hub that its node of a cluster has gone.
PING_EVERY_S = 3
LOOPBACK = dict(zip(EVERY_INTERFACE, ("127.0.0.1", "::1"), strict=True))


def serve(home: Home, changes: Mapping[str, str], login: Login | None, say: Callable[[str], None]) -> None:
    """Until SIGTERM or Ctrl-C. `changes` are settings, and stay in the config."""
    text = config_file.edited_text(home, changes)
    config = config_file.parse(text)
    # Whatever is wrong with the options shows before anything is written.
    hub_keys.door_addresses(config.fleet)
    if not config.fleet.cluster:
        server.program()
    else:
        addresses.parse_list(config.fleet.cluster)
        hub_keys.cluster_trust(config.fleet)
        if config.fleet.cluster_ca:
            service_access.check_readable(home, Path(config.fleet.cluster_ca))
    with Store.open(home.database, SystemClock(), BUSY_WAIT_S) as store:
        membership.refuse_door(store)
        with files.sole(home, "hub"):
            if not config.fleet.cluster:
                server.check_free(addresses.parse(config.fleet.listen))
            if config != config_file.load(home):
                home.write(home.config, text.encode())
            keys = hub_keys.ensure(home, store)
            if login:
                keys = hub_keys.save(home, replace(keys, cluster_login=login))
            asyncio.run(
                tasks.until_first_ends(tasks.signalled(), Hub(home, config, store, keys, say).serve())
            )


class Hub:
    """`say` gets a line when it starts to serve, and whenever some trouble begins or ends."""

    def __init__(
        self, home: Home, config: Config, store: Store, keys: HubKeys, say: Callable[[str], None]
    ) -> None:
        self._home, self._config, self._store, self._keys, self._say = home, config, store, keys, say
        settings = self._settings = config.fleet
        self._trust = keys.trust(settings)
        self._directory = Directory(store, settings.offline_days * 86400)
        self._directory.refresh()
        # Nobody is behind for the mere reason that the hub has started.
        self._directory.stirred.clear()
        self._roll = Roll(store)
        self._troubles: dict[str, str | None] = {}
        self._announced = False
        self._accounts = accounts.write(home, keys, self._directory.doors)
        self._server = None if settings.cluster else Server(home, keys, addresses.parse(settings.listen))

    async def serve(self) -> None:
        """Until it is cancelled."""
        own_server = [self._server.keep_running(self._complain)] if self._server else []
        serving = connection.keep_trying(self._connect, self._note_unreachable)
        await tasks.until_first_ends(*own_server, serving, self._do_chores())

    async def _connect(self) -> None:
        if self._server:
            await self._server.ready()
        keys = self._keys
        login = (None if self._server else keys.cluster_login) or keys.login()
        async with connection.connected(
            self._dial(), self._trust, login, Subjects(keys.site).inbox("hub"), PING_EVERY_S
        ) as link:
            self._complain("connection", None)
            exchange = Exchange(self._store, keys, self._directory, self._roll, link, self._complain)
            await exchange.run(self._settings.replicas if self._settings.cluster else 1, self._take_up_doors)

    def _dial(self) -> list[Address]:
        if self._settings.cluster:
            return addresses.parse_list(self._settings.cluster, "nats")
        listen = addresses.parse(self._settings.listen)
        return [listen._replace(host=LOOPBACK.get(listen.host, listen.host))]

    def _take_up_doors(self) -> None:
        accounts.write(self._home, self._keys, self._directory.doors)
        if self._server:
            self._server.reload()
        if not self._announced:
            self._announced = True
            where = self._settings.cluster or self._settings.listen
            self._say(f"serving {counted(len(self._directory.doors), 'door')} on {where}")

    async def _do_chores(self) -> None:
        chores = Chores(self._home, self._store, self._complain)
        with closing(chores), closing(Notifier()) as systemd:
            systemd.send("READY=1")
            read_at = self._home.config.stat().st_mtime_ns
            while True:
                # A config that is being edited, or is wrong, leaves the last good one in force.
                with suppress(Problem, OSError):
                    if read_at != (read_at := self._home.config.stat().st_mtime_ns):
                        self._config = config_file.load(self._home)
                systemd.send("WATCHDOG=1")
                self._roll.call()
                with suppress(StoreProblem):
                    self._directory.set_offline_age(self._config.fleet.offline_days * 86400)
                    chores.do(self._config)
                await asyncio.sleep(CHORES_EVERY_S)

    def _note_unreachable(self, failure: Unreachable) -> None:
        fix = (
            f"; include {self._accounts} in its config, or give --login"
            if isinstance(failure, Rejected)
            else ""
        )
        self._complain("connection", f"{failure}{fix}")

    def _complain(self, part: str, trouble: str | None) -> None:
        if trouble != self._troubles.get(part):
            self._say(f"{part}: {trouble or 'well again'}")
            self._troubles[part] = trouble
