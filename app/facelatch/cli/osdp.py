"""osdp: keys and pairing for the secure channel, and a look at what a reader sends."""

import sys
from functools import partial

import click

from facelatch.cli.command import Group, json_option
from facelatch.cli.output import say, say_json, warn
from facelatch.cli.session import Session, pass_session
from facelatch.errors import Problem
from facelatch.integrations.extras import explained

MAX_KEY_CHARACTERS = 200

replace_option = click.option(
    "--replace", is_flag=True, help="Drop the present key. The other end is cut off until it has the new one."
)


@click.group(cls=Group)
def osdp() -> None:
    """Pair with an OSDP reader or control panel."""


@osdp.command()
@click.option("--wait", type=click.IntRange(1, 600), default=60, metavar="SECONDS", help="How long to try.")
@pass_session
def pair(session: Session, wait: int) -> None:
    """Give a reader the key or, as a reader, take the panel's.

    Whoever listens to the wires at this moment learns the key, so pair where you can see all of them.

    Example: facelatch osdp pair
    """
    from facelatch.integrations.osdp import keys

    with explained():
        from facelatch.integrations.osdp import commissioning

    session.not_in_replay()
    home, settings = session.home, session.config().osdp
    if not settings.secure:
        raise Problem("plain text needs no key; to use one, run `facelatch config set osdp.channel secure`")
    with commissioning.borrowed(settings, partial(_restart, session)) as bus:
        if settings.role == "panel":
            # Stored first: a reader that took a key which the door then lost would be of no use to anybody.
            key = keys.load(home) or _keep(session, keys.new())
            warn(f"Looking for a reader in install mode, for {wait} s.")
            commissioning.give_key(bus, key, wait)
        else:
            warn(f"In install mode for {wait} s. Tell the panel to send this reader a key.")
            commissioning.take_key(bus, home, wait)
    with session.change() as change:
        change.audit("osdp_paired")
    say("Paired: both ends have the key.")


@osdp.command()
@click.option("--seconds", type=click.IntRange(1, 600), default=30, help="How long to watch.")
@json_option
@pass_session
def watch(session: Session, seconds: int, as_json: bool) -> None:
    """Print the cards and keys that the reader sends. They open nothing meanwhile.

    Example: facelatch osdp watch
    """
    from facelatch.door.events import CardRead, KeyPressed
    from facelatch.integrations.osdp import keys
    from facelatch.terminal.messages import Relayed

    with explained():
        from facelatch.integrations.osdp import commissioning

    session.not_in_replay()
    settings = session.config().osdp
    if settings.role == "reader":
        raise Problem("this door is itself the reader; see `facelatch status` and `facelatch log`")
    with commissioning.borrowed(settings, partial(_restart, session)) as bus:
        for heard in commissioning.watch(
            bus, keys.require(session.home) if settings.secure else None, seconds
        ):
            match heard:
                case str():
                    warn(heard)
                case Relayed(CardRead(value) | KeyPressed(value) as read):
                    kind = "card" if isinstance(read, CardRead) else "key"
                    say_json({kind: value}) if as_json else say(f"{kind} {value}")


@osdp.group()
def key() -> None:
    """Make, show or enter the secure channel's key."""


@key.command("new")
@replace_option
@pass_session
def key_new(session: Session, replace: bool) -> None:
    """Make a random key.

    Example: facelatch osdp key new
    """
    from facelatch.integrations.osdp import keys

    _check_room(session, replace)
    _keep(session, keys.new())
    _restart(session)
    say("Made a key. Give it to the other end with `facelatch osdp pair` or `facelatch osdp key show`.")


@key.command("set")
@replace_option
@pass_session
def key_set(session: Session, replace: bool) -> None:
    """Enter the key that the other end has. It is asked for, or read from a pipe, and so stays out of the history.

    Example: facelatch osdp key set
    """
    from facelatch.integrations.osdp import keys

    _check_room(session, replace)
    typed = (
        click.prompt("Key", hide_input=True, err=True)
        if sys.stdin.isatty()
        else sys.stdin.buffer.read(MAX_KEY_CHARACTERS).decode(errors="replace")
    )
    _keep(session, keys.parse(typed))
    _restart(session)
    say("Stored the key.")


@key.command("show")
@pass_session
def key_show(session: Session) -> None:
    """Print the key, to be typed into the other end.

    Example: facelatch osdp key show
    """
    from facelatch.integrations.osdp import keys

    session.config()
    say(keys.require(session.home).hex())


def _check_room(session: Session, replace: bool) -> None:
    from facelatch.integrations.osdp import keys

    session.config()
    if keys.path(session.home).exists() and not replace:
        raise Problem("there is a key already, which the other end may depend on; add --replace to drop it")


def _keep(session: Session, new_key: bytes) -> bytes:
    from facelatch.integrations.osdp import keys

    with session.change() as change:
        change.audit("osdp_key_changed")
        keys.save(session.home, new_key)
    return new_key


def _restart(session: Session) -> None:
    from facelatch.terminal.requests import RestartSide

    session.tell_door(RestartSide("osdp"))
