"""A site's account in nats-server's own syntax: the hub's login, and one for each door that can do little."""

import json
from collections.abc import Iterable
from pathlib import Path

from facelatch.fleet import files
from facelatch.fleet.hub_keys import HubKeys
from facelatch.fleet.subjects import Subjects
from facelatch.fleet.tickets import Login
from facelatch.home import Home

FILE = "accounts.conf"


def write(home: Home, keys: HubKeys, door_ids: Iterable[str]) -> Path:
    subjects = Subjects(keys.site)
    users = [
        _user(keys.login()),
        *(_user(keys.login(door), subjects.permissions(door)) for door in sorted(door_ids)),
    ]
    lines = [
        "# Written by facelatch. Include it inside a server's `accounts { }` block. It holds passwords.",
        f"facelatch_{keys.site}: {{",
        "  jetstream: enabled",
        "  users: [",
        *(f"    {user}" for user in users),
        "  ]",
        "}\n",
    ]
    return files.write(home, FILE, "\n".join(lines).encode())


def _user(login: Login, permissions: dict[str, list[str]] | None = None) -> str:
    """The server reads JSON too."""
    return json.dumps(
        {"user": login.user, "password": login.password}
        | ({"permissions": permissions} if permissions else {})
    )
