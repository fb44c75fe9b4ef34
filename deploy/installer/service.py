"""Starting and stopping the units."""

from installer.layout import SERVICE, TIMER, UPKEEP
from installer.system import InstallError, attempt, run


def is_enabled() -> bool:
    return not attempt("systemctl", "is-enabled", SERVICE).returncode


def is_running() -> bool:
    """True also while it waits to be restarted."""
    return attempt("systemctl", "is-active", SERVICE).stdout.strip() in ("active", "activating")


def stop() -> None:
    """The unit's stop hook has locked the door by the time this returns."""
    for unit in (TIMER, UPKEEP, SERVICE):
        if attempt("systemctl", "show", "--value", "--property=LoadState", unit).stdout.strip() == "loaded":
            run("systemctl", "stop", unit)


def start() -> None:
    if attempt("systemctl", "start", SERVICE, TIMER).returncode:
        journal = attempt("journalctl", "--unit", SERVICE, "--lines=12", "--output=cat").stdout
        raise InstallError(f"the service did not start:\n{journal.strip()}")


def reload() -> None:
    run("systemctl", "daemon-reload")


def enable() -> None:
    run("systemctl", "enable", SERVICE, TIMER)


def disable() -> None:
    attempt("systemctl", "disable", SERVICE, TIMER)
    attempt("systemctl", "reset-failed", SERVICE, UPKEEP)
