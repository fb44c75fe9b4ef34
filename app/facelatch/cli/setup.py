"""init, config and engine."""

import sys
from collections.abc import Callable
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any

import click

from facelatch.cli.command import Command, Group, json_option
from facelatch.cli.output import progress, say, say_records, warn
from facelatch.cli.session import Session, pass_session
from facelatch.errors import Problem
from facelatch.text import counted

SET_AT_BOOT = ("lock.pin", "lock.active_high", "pins.driver")


def model_options(command: Callable[..., Any]) -> Callable[..., Any]:
    folder = click.Path(path_type=Path)
    command = click.option("--mirror", metavar="URL", help="Download the model files from here instead.")(
        command
    )
    return click.option("--models", type=folder, metavar="DIR", help="Take the model files from here.")(
        command
    )


@click.command(cls=Command)
@click.option(
    "--engine",
    default="neural",
    show_default=True,
    help="neural, or classic or classic-deepid, which need no download.",
)
@model_options
@click.option("--timezone", metavar="ZONE", help="Such as Europe/Berlin. The default is this machine's.")
@click.option(
    "--precision", type=click.Choice(["exact", "int8"]), help="The default is whichever is faster here."
)
@pass_session
def init(
    session: Session,
    engine: str,
    models: Path | None,
    mirror: str | None,
    timezone: str | None,
    precision: str | None,
) -> None:
    """Make a home, with simulated pins and a commented config.

    Example: facelatch init --home ~/door --timezone Europe/Berlin
    """
    from facelatch import model_files, provisioning

    session.not_in_replay()
    home, timezone = session.home, timezone or _own_zone()
    settings = {"recognition.engine": engine, "clock.timezone": timezone}
    settings |= {provisioning.PRECISION: precision} if precision else {}
    provisioning.create_home(home, session.clock, settings, models, mirror)
    say(f"Made {home.config}: {engine} engine, simulated pins, time zone {timezone}.")
    if not model_files.has(home, model_files.LIVENESS):
        warn(
            "There is no liveness network, so real pins will ask for a card or PIN with each face. "
            f"To add it, {model_files.HOW_TO_FETCH}."
        )


@click.group(cls=Group)
def config() -> None:
    """Show and change the settings."""


@config.command("show")
@click.argument("key", required=False)
@json_option
@pass_session
def config_show(session: Session, key: str | None, as_json: bool) -> None:
    """Print every setting, or one.

    Example: facelatch config show door.unlock_s
    """
    from facelatch import config_file
    from facelatch.hardware.cameras import shown_source

    loaded = session.config()
    values = {name: config_file.value_of(loaded, name) for name in ([key] if key else config_file.settings())}
    values = {
        name: shown_source(value) if isinstance(value, str) else value for name, value in values.items()
    }
    if not as_json:
        values = {
            name: str(value).lower() if isinstance(value, bool) else value for name, value in values.items()
        }
    say_records(({"key": name, "value": value} for name, value in values.items()), ("key", "value"), as_json)


@config.command("set", context_settings={"ignore_unknown_options": True})
@click.argument("key")
@click.argument("value")
@pass_session
def config_set(session: Session, key: str, value: str) -> None:
    """Check and write one setting.

    Example: facelatch config set door.unlock_s 8
    """
    from facelatch import config_file
    from facelatch.commissioning import wiring
    from facelatch.hardware.cameras import shown_source
    from facelatch.store import rules
    from facelatch.store.database import Store

    home = session.home
    home.check_not_upgrading()
    if key == "camera.source" and value not in ("picamera", "none") and Path(value).exists():
        value = str(Path(value).absolute())
    text = config_file.edited_text(home, {key: value})
    changed = config_file.parse(text)
    if key == "recognition.engine":
        raise Problem(f"templates must be recomputed first; run `facelatch engine use {value}`")
    with Store.open(home.database, session.clock) as store, store.change(session.actor) as change:
        if key == "door.default_group" and value:
            rules.group_to_join(change, value)
        change.audit("config_changed", reason=f"{key} = {shown_source(value)}")
        home.write(home.config, text.encode())
    say(f"{key} = {shown_source(value)}")
    for finding in wiring.boot_pulls(changed) if key.startswith("lock.") else ():
        if finding.level == "fail":
            warn(f"Warning: {finding.detail}; {finding.fix}")
    if home.installed and key in SET_AT_BOOT:
        warn("Run `sudo deploy/install` again and reboot, so that the pin's level at boot follows.")
    reload_door(session)


@click.group(cls=Group)
def engine() -> None:
    """Choose how faces are recognised."""


@engine.command("list")
@json_option
@pass_session
def engine_list(session: Session, as_json: bool) -> None:
    """List the calibrated recipes, and the model files that each still lacks. `lab list` has the others.

    Example: facelatch engine list
    """
    from facelatch import model_files, provisioning, recognition
    from facelatch_models.recipes import RECIPES

    in_use, store = session.config().recognition.engine, session.store()
    rows = (
        {
            "engine": name,
            "in_use": name == in_use,
            "lacks": [
                n for n in provisioning.networks_for(recipe, None) if not model_files.has(session.home, n)
            ],
        }
        for name, recipe in RECIPES.items()
        if not recipe.variant_of and (name == in_use or recognition.is_calibrated(store, recipe))
    )
    say_records(rows, ("engine", "in_use", "lacks"), as_json)


@engine.command("use")
@click.argument("name")
@model_options
@pass_session
def engine_use(session: Session, name: str, models: Path | None, mirror: str | None) -> None:
    """Switch engine. Templates are remade from the kept portraits, so nobody enrols again.

    Example: facelatch engine use classic
    """
    from facelatch import model_files, provisioning, recognition

    home, store = session.home, session.store()
    wanted = provisioning.networks_for(recognition.recipe_of(session.config(), name), models)
    provisioning.fetch(
        home, [network for network in wanted if not model_files.has(home, network)], models, mirror
    )
    portraits = provisioning.count_to_recompute(store, name)
    with progress("Making templates", portraits) as advance:
        provisioning.switch_engine(home, store, session.actor, name, advance)
    say(f"The engine is now {name}; {counted(portraits, 'template')} made.")
    reload_door(session)


@engine.command("fetch")
@model_options
@pass_session
def engine_fetch(session: Session, models: Path | None, mirror: str | None) -> None:
    """Get the engine's model files and the liveness network, replacing any that are damaged.

    Example: facelatch engine fetch --models /media/usb/models
    """
    from facelatch import model_files, provisioning, recognition

    names = [*recognition.recipe_of(session.config()).networks, model_files.LIVENESS]
    provisioning.fetch(session.home, names, models, mirror)
    with session.change() as change:
        change.audit("models_fetched", reason=", ".join(names))
    say(f"Checked and installed: {', '.join(names)}.")
    reload_door(session)


@engine.command("tune")
@json_option
@click.pass_context
def engine_tune(context: click.Context, as_json: bool) -> None:
    """Time the engine's exact and 8-bit networks on this processor, and keep the faster.

    Example: facelatch engine tune
    """
    from dataclasses import asdict

    from facelatch import provisioning, tuning

    session = context.ensure_object(Session)
    trials = tuning.try_variants(session.home, session.config().recognition.engine)
    rows = (
        {k: round(v, 4) if isinstance(v, float) else v for k, v in asdict(trial).items()} for trial in trials
    )
    say_records(
        rows, ("precision", "cpu_ms", "cosine", "chosen"), as_json, none="This engine has one form only."
    )
    if trials:
        with redirect_stdout(sys.stderr):
            context.invoke(config_set, key=provisioning.PRECISION, value=tuning.fastest(trials))


def reload_door(session: Session) -> None:
    from facelatch.terminal.control_client import NotRunning
    from facelatch.terminal.requests import Reload

    try:
        note = session.ask_door(Reload()).note
    except NotRunning:
        return
    except Problem as problem:
        note = f"the running terminal has not taken it up: {problem}"
    if note:
        warn(note)


def _own_zone() -> str:
    from tzlocal import get_localzone_name

    try:
        return get_localzone_name() or "UTC"
    except (KeyError, ValueError):
        raise Problem("this machine's time zone is unclear; name one with --timezone") from None
