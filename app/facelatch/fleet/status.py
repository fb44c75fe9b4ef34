"""`fleet status`, as records."""

from datetime import tzinfo
from typing import Any

from facelatch.config import Config
from facelatch.fleet import files, reach, tickets
from facelatch.home import Home
from facelatch.store import people
from facelatch.store.database import Store
from facelatch.store.fleet import doors, leases, outbox, records, site_log
from facelatch.store.fleet.doors import Standing
from facelatch.text import counted
from facelatch.times import local_text, to_the_minute

# Past this, schedules and the log are noticeably off.
CLOCK_TOLERANCE_S = 30
Row = dict[str, Any]


def of_doors(home: Home, store: Store, zone: tzinfo) -> list[Row]:
    """On a hub. `pending` means that the door is not known to hold every change."""
    serving, unix, revision = files.is_running(home, "hub"), store.clock.unix(), store.revision
    rows = []
    for standing in doors.standings(store):
        door, heard = standing.door, standing.heard
        health, online = heard and heard.health, bool(serving and heard and heard.online)
        behind_since = heard.behind_since if heard else door.added_at
        rows.append(
            {
                "door": door.name,
                "health": _health(standing, serving),
                "online": online,
                "faults": health.faults if health else (),
                "last_seen": heard and local_text(heard.at, zone),
                "clock_ahead_s": heard and heard.clock_ahead_s,
                "clock_trusted": health and health.clock_trusted,
                "version": health and health.version,
                "people": health and health.people,
                "pending": bool(behind_since) or (not online and standing.confirmed < revision),
                "lag_s": round(max(unix - behind_since, 0), 1) if behind_since else 0.0,
                "events_waiting": health.events_waiting if health else 0,
                "changes_waiting": health.changes_waiting if health else 0,
                "faces_waiting": health.faces_waiting if health else 0,
                "erasing": bool(health and health.erasing),
                **{setting: getattr(door, setting) for setting in ("private", "enrols", "enters", "leaves")},
            }
        )
    return rows


def in_words(row: Row) -> Row:
    """One of those, for a table."""
    ahead_s, waits = row["clock_ahead_s"], ("event", "change", "face")
    clock = [] if ahead_s is None else [f"{ahead_s:+z.1f} s" if abs(ahead_s) < 100 else _span(ahead_s, "+")]
    lag = [_span(row["lag_s"]) if row["lag_s"] else "unconfirmed"] if row["pending"] else []
    notes = [f"{setting} {row[setting]}" for setting in ("enters", "leaves") if row[setting]]
    return row | {
        "clock": clock + ["not trusted"] * (row["clock_trusted"] is False),
        "lag": lag + [counted(row[f"{kind}s_waiting"], kind) for kind in waits if row[f"{kind}s_waiting"]]
        or "none",
        "last_seen": "now" if row["online"] else row["last_seen"] and to_the_minute(row["last_seen"]),
        "notes": [*(flag for flag in ("private", "enrols", "erasing") if row[flag]), *notes, *row["faults"]],
    }


def of_this_door(home: Home, store: Store, config: Config) -> Row:
    terminal = reach.terminal_status(home)
    trusted = terminal is None or terminal.clock_trusted
    link = reach.link_fault(terminal) or "running"
    left_s = leases.roster_left_s(store, clock_trusted=trusted)
    return {
        "door": tickets.require(home).ticket.name,
        "hub": config.fleet.hub,
        "link": link if files.is_running(home, "link") else f"not running; `{home.how_to_start}` keeps it up",
        "people": people.count(store),
        "admitting": not leases.roster_trouble(store, clock_trusted=trusted),
        "good_until": local_text(max(store.clock.unix() + left_s, 0), config.zone),
        "events_waiting": site_log.count_after(
            store, site_log.resume_after(store, site_log.confirmed(store))
        ),
        "changes_waiting": outbox.count(store),
        "faces_waiting": len(records.lacking_portraits(store)),
    }


def _health(standing: Standing, serving: bool) -> str:
    if not standing.joined:
        return "not joined"
    if not serving:
        return "unknown"
    if not (heard := standing.heard) or not heard.online:
        return "offline"
    if heard.health.clock_trusted is None:
        return "terminal down"
    if heard.health.faults:
        return "fault"
    return "clock off" if abs(heard.clock_ahead_s) > CLOCK_TOLERANCE_S else "ok"


def _span(seconds: float, sign: str = "") -> str:
    size, unit = next(
        ((size, unit) for size, unit in ((86400, "d"), (3600, "h"), (60, "min")) if abs(seconds) >= 2 * size),
        (1, "s"),
    )
    return f"{seconds / size:{sign}.0f} {unit}"
