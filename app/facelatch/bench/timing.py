"""Measuring, and what a measurement is reported as."""

import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from statistics import median

ROUNDS = 3


@dataclass(frozen=True)
class Figure:
    """`value` is in `unit`. Where that is processor time, `wall_ms` is the wall time beside it."""

    case: str
    subject: str
    value: float
    unit: str
    wall_ms: float | None = None
    times_ours: float | None = None
    target: str | None = None
    met: bool | None = None


@dataclass(frozen=True)
class Cost:
    cpu_ms: float
    wall_ms: float


def cost_of(work: Callable[..., object], *arguments: object) -> Cost:
    """Processor time of the whole process, so that no helper thread's work goes uncounted."""
    cpu, wall = time.process_time(), time.perf_counter()
    work(*arguments)
    return Cost((time.process_time() - cpu) * 1000, (time.perf_counter() - wall) * 1000)


def typical(costs: Iterable[Cost]) -> Cost:
    costs = list(costs)
    return Cost(median(cost.cpu_ms for cost in costs), median(cost.wall_ms for cost in costs))


def under(case: str, subject: str, value: float, unit: str, limit: float) -> Figure:
    return Figure(case, subject, value, unit, target=f"under {limit:g}", met=value < limit)


Contender = Callable[[], Iterable[Cost]]


def contest(case: str, ours: Contender, peers: Mapping[str, tuple[Contender, float]]) -> Iterator[Figure]:
    """They take turns, so that a busy spell hits all alike. Each peer comes with the lead that is aimed for."""
    contenders = {"facelatch": ours} | {name: peer for name, (peer, _) in peers.items()}
    costs: dict[str, list[Cost]] = {name: [] for name in contenders}
    for _ in range(ROUNDS):
        for name, contender in contenders.items():
            costs[name] += contender()
    own = typical(costs["facelatch"])
    yield Figure(case, "facelatch", own.cpu_ms, "ms", own.wall_ms)
    for name, (_, lead) in peers.items():
        cost = typical(costs[name])
        ratio = cost.cpu_ms / own.cpu_ms
        yield Figure(case, name, cost.cpu_ms, "ms", cost.wall_ms, ratio, f"{lead:g}x", ratio >= lead)
