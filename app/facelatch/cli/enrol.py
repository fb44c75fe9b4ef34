"""invite, enroll and identify."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

from facelatch.cli.command import Command, json_option
from facelatch.cli.completion import name_argument
from facelatch.cli.output import say, say_json, say_records, warn
from facelatch.cli.person_options import (
    add_or_update,
    lookalike_option,
    namesake_option,
    person_options,
    with_options,
)
from facelatch.cli.session import Session, pass_session
from facelatch.errors import Problem
from facelatch.text import counted

photos_argument = click.argument("photos", nargs=-1, required=True, type=click.Path(path_type=Path))


@click.command(cls=Command)
@name_argument
@person_options
@click.option(
    "--code", is_flag=True, help="Print a single-use code for the keypad, for somebody who comes later."
)
@click.option("--expires", default="7d", show_default=True, metavar="LENGTH", help="How long the code lasts.")
@click.option("--cancel", is_flag=True, help="Withdraw their invitation.")
@click.option("--door", metavar="DOOR", help="On a hub: the door to enrol at.")
@lookalike_option
@namesake_option
@json_option
@pass_session
def invite(
    session: Session, /, name: str, code: bool, expires: str, cancel: bool, lookalike: bool, namesake: bool,
    door: str | None, as_json: bool, **options: Any,
) -> None:  # fmt: skip
    """Arm the enrol button for one person, for two minutes.

    For somebody on the roster, the new face replaces the old one.

    Example: facelatch invite "Ana Silva" --until 2027-06-30
    """
    from facelatch.store import invitations, people
    from facelatch.store.fleet.invitations import address_latest
    from facelatch.times import local_text, parse_seconds

    zone, code_for_s = session.config().zone, parse_seconds(expires) if code else 0
    if code_for_s > invitations.LONGEST_CODE_S:
        raise Problem("a code may last 90 days at most")
    with session.change() as change:
        known = None if namesake else people.find(change.store, name)
        details = with_options(known.details if known else people.Details(name), options, session)
        if cancel:
            invitations.cancel(change, known.id if known else None, details.name)
        else:
            if known:
                people.update(change, known, details)
            digits = invitations.invite(
                change, known.id if known else None, details, lookalike=lookalike, code_for_s=code_for_s
            )
            note = address_latest(change, door)
    if cancel:
        say(f"The invitation for {details.name} is withdrawn.")
        return
    until = local_text(change.at + (code_for_s or invitations.ARMED_S), zone)
    if as_json:
        say_json({"name": details.name, "code": digits, "until": until})
    elif digits:
        say(f"Code for {details.name}: {digits} (until {until}). They type it, then #, then hold the button.")
    else:
        say(f"For two minutes, {details.name} can face the camera and hold the button for a second.")
    if note:
        warn(note)


@click.command(cls=Command)
@name_argument
@photos_argument
@click.option("--consent", required=True, metavar="HOW", help="How they agreed to this, in your own words.")
@click.option("--replace", is_flag=True, help="Erase the face that they had before.")
@person_options
@lookalike_option
@namesake_option
@pass_session
def enroll(
    session: Session, /, name: str, photos: tuple[Path, ...], consent: str, replace: bool, lookalike: bool,
    namesake: bool, **options: Any,
) -> None:  # fmt: skip
    """Enrol a person from photos. Three to five different ones work best.

    Example: facelatch enroll "Ana Silva" ana/*.jpg --consent "signed form, 2 March"
    """
    from facelatch import enrolling, recognition, training
    from facelatch.store import people

    config, store = session.config(), session.store()
    engine = recognition.build_engine(session.home, recognition.recipe_of(config))
    looked_at = enrolling.look_at(engine, photos)
    looked_at.require_sound()
    roster, rate = training.trained_roster(store, engine), config.recognition.stranger_rate
    with session.change() as change:
        person = add_or_update(change, name, namesake, options, session)
        added = enrolling.store_face(
            change, roster, person, looked_at, consent, rate, replace=replace, lookalike=lookalike
        )
    for path, why in looked_at.left_out.items():
        warn(f"left out {path}: {why}")
    say(f"Enrolled {people.name_of(store, person)} from {counted(added, 'new photo')}.")
    training.fit_classifier(store, engine.recipe)


@click.command(cls=Command)
@photos_argument
@json_option
@pass_session
def identify(session: Session, photos: tuple[Path, ...], as_json: bool) -> None:
    """Say who the door would take each photo for.

    This is a dry run on the largest face, without the liveness and nearness tests.

    Example: facelatch identify visitor.jpg
    """
    from facelatch import identifying
    from facelatch_enroll.errors import Unusable

    roster, rate = session.roster(), session.config().recognition.stranger_rate
    rows = []
    for path in photos:
        try:
            rows.append({"file": str(path), **asdict(identifying.identify(roster, path, rate))})
        except Unusable as why:
            warn(f"Error: {path}: {why}")
    if rows:
        say_records(rows, ("file", "person", "score", "reason"), as_json)
    if len(rows) < len(photos):
        raise SystemExit(1)
