"""backup, restore and backups."""

import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Literal

import click

from facelatch.cli.command import Command, Group, json_option, yes_option
from facelatch.cli.output import say, say_json, warn
from facelatch.cli.session import Session, pass_session
from facelatch.errors import Problem

if TYPE_CHECKING:
    from facelatch.recovery.sealing import SealingKey

PASSPHRASE = "FACELATCH_PASSPHRASE"
ADVISED_LENGTH = 12
MAX_PIPED_BYTES = 1 << 14
a_path = click.Path(path_type=Path)


@click.command(cls=Command)
@click.argument("file", type=a_path)
@pass_session
def backup(session: Session, file: Path) -> None:
    """Write config, keys, people and log to one encrypted file. The terminal may keep running.

    The passphrase is FACELATCH_PASSPHRASE, or else is asked for. Without it nobody can open the file.

    Example: facelatch backup /mnt/usb/door.backup
    """
    from facelatch.recovery import backing_up

    home, store = session.home, session.store()
    backing_up.check_target(file)
    manifest = backing_up.make(home, store, file, _new_key())
    say(f"Backed up to {file}, {file.stat().st_size / 1e6:,.1f} MB.")
    try:
        backing_up.record(home, store, session.actor, manifest)
    except (Problem, OSError) as trouble:
        warn(f"The backup is whole, but the home could not note it: {trouble}")


@click.command(cls=Command)
@click.argument("file", type=a_path)
@yes_option
@click.option("--dry-run", is_flag=True, help="Say what would happen, and change nothing.")
@click.option(
    "--ledger",
    "ledgers",
    type=a_path,
    multiple=True,
    help="The old card's facelatch.ledger, for later removals.",
)
@click.option(
    "--config",
    type=click.Choice(["backup", "current"]),
    help="Use all of that config. The default is the backup's, wherever that loosens nothing.",
)
@click.option("--replace", is_flag=True, help="Restore over another installation that has people.")
@json_option
@pass_session
def restore(
    session: Session,
    file: Path,
    yes: bool,
    dry_run: bool,
    ledgers: tuple[Path, ...],
    config: Literal["backup", "current"] | None,
    replace: bool,
    as_json: bool,
) -> None:
    """Bring back a backup, here or on a new card. Stop the terminal first.

    What was removed or tightened since stays so, and later log rows are kept.

    Example: facelatch restore /mnt/usb/door.backup --yes
    """
    from facelatch.recovery import restoring, telling

    session.not_in_replay()
    if not (yes or dry_run or sys.stdin.isatty()):
        raise Problem("this replaces the home's people and config; add --yes, or look first with --dry-run")

    def approve(outcome: restoring.Outcome) -> bool:
        for line in telling.summary(outcome):
            warn(line) if as_json else say(line)
        for line in telling.warnings(outcome):
            warn(line)
        if not (yes or dry_run):
            click.confirm("Restore it?", abort=True, err=True)
        return not dry_run

    wishes = restoring.Wishes(session.actor, ledgers, config, replace)
    outcome = restoring.restore(session.home, session.clock, file, wishes, _passphrase, approve)
    if as_json:
        say_json({"restored": not dry_run, **telling.as_record(outcome)})
    else:
        say("Nothing was changed." if dry_run else "Restored.")


@click.group(cls=Group)
def backups() -> None:
    """Back up every day, and look into backups."""


@backups.command()
@click.argument("folder", type=a_path)
@pass_session
def schedule(session: Session, folder: Path) -> None:
    """Back up to a folder every day, starting now. Run it again to change the passphrase, or for a new disk.

    The door keeps a key that can make backups but not open them. Write the passphrase down somewhere else.

    Example: facelatch backups schedule /mnt/usb
    """
    from facelatch import config_file
    from facelatch.recovery import scheduled

    session.not_in_replay()
    home, store, folder = session.home, session.store(), folder.absolute()
    scheduled.check_folder(home, folder)
    text = config_file.edited_text(home, {"backup.folder": str(folder)})
    scheduled.prepare(home, folder, _new_key())
    with store.change(session.actor) as change:
        change.audit("backups_scheduled")
        home.write(home.config, text.encode())
    _run_scheduled(session)
    if scheduled.shares_disk_with(home, folder):
        warn(f"{folder} is on the same disk as the database, and would be lost with it.")
    if not home.installed:
        warn(
            f"Only an installed terminal has the timer; have cron run `facelatch backups run --home {home.folder}`."
        )


@backups.command()
@pass_session
def run(session: Session) -> None:
    """Make the scheduled backup now, and delete those beyond backup.keep. A timer runs this daily.

    Example: facelatch backups run
    """
    session.not_in_replay()
    if session.config().backup.folder:
        _run_scheduled(session)
    else:
        warn("No backups are scheduled; see `facelatch backups schedule --help`.")


@backups.command()
@click.argument("file", type=a_path)
@json_option
def check(file: Path, as_json: bool) -> None:
    """Prove that a backup is whole and that you know its passphrase. It needs no home, and writes nothing.

    Example: facelatch backups check /mnt/usb/door.backup
    """
    from datetime import UTC

    from facelatch.recovery import archive
    from facelatch.recovery.sealing import Sealed
    from facelatch.times import local_text

    sealed = Sealed(file)
    manifest = archive.unpack(sealed, sealed.key_for(_passphrase()), None)
    made = local_text(manifest.made_at, UTC)
    if as_json:
        say_json({"file": str(file), "id": manifest.id, "made": made})
    else:
        say(f"{file} is whole: backup {manifest.id[:8]}, made {made}.")


@backups.command()
@click.argument("file", type=a_path)
@click.argument("folder", type=a_path)
def unpack(file: Path, folder: Path) -> None:
    """Decrypt a backup into a new folder, as for the repair of a damaged database. No erasure reaches that copy.

    Example: facelatch backups unpack replaced-2027-03-01-5d41402a.backup /tmp/repair
    """
    from facelatch.recovery import archive
    from facelatch.recovery.sealing import Sealed

    sealed = Sealed(file)
    if folder.exists():
        raise Problem(f"{folder} exists; name a new folder")
    key = sealed.key_for(_passphrase())
    sealed.verify(key)
    os.umask(0o077)
    folder.mkdir()
    archive.unpack(sealed, key, folder)
    say(f"Unpacked into {folder}. It holds names, faces and keys: delete it when you are done.")


def _run_scheduled(session: Session) -> None:
    from facelatch.recovery import scheduled

    store = None
    try:
        store = session.store()
        path = scheduled.run(session.home, store, session.config().backup, session.actor)
    except (Problem, OSError) as failure:
        scheduled.note_failure(session.home, store, session.actor, str(failure))
        raise
    say(f"Backed up to {path}.")


def _new_key() -> "SealingKey":
    from facelatch.recovery.sealing import OpeningKey

    passphrase = _passphrase(twice=True)
    if len(passphrase) < ADVISED_LENGTH:
        warn(
            "That passphrase is short. Whoever finds the backup can guess at leisure; five words are better."
        )
    return OpeningKey.of(passphrase).sealing


def _passphrase(twice: bool = False) -> str:
    passphrase = os.environ.get(PASSPHRASE)
    if passphrase is None and sys.stdin.isatty():
        passphrase = click.prompt("Passphrase", hide_input=True, confirmation_prompt=twice, err=True)
    elif passphrase is None:
        passphrase = os.fsdecode(sys.stdin.buffer.readline(MAX_PIPED_BYTES)).rstrip("\r\n")
    if not passphrase.strip():
        raise Problem(f"a backup needs a passphrase; set {PASSPHRASE}, or run this at a terminal to be asked")
    return passphrase
