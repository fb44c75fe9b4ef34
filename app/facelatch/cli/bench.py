"""bench."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from facelatch.bench.cases import CASES, Case
from facelatch.cli.command import Command, json_option
from facelatch.cli.output import say, say_json, warn
from facelatch.cli.session import Session, pass_session

if TYPE_CHECKING:
    from facelatch.bench.timing import Figure

existing = click.Path(exists=True, path_type=Path)


@click.command(cls=Command)
@click.option(
    "--visit", type=existing, help="A video or folder of one person facing the door. Default: the camera."
)
@click.option("--empty", type=existing, help="A picture of the same scene with nobody in it.")
@click.option("--crowd", type=existing, help="A video of people moving, with no face in view.")
@click.option("--people", type=existing, help="A folder of photos to time an import on.")
@click.option("--only", type=click.Choice(CASES), multiple=True, help="Run only this case. Repeatable.")
@click.option("--quick", is_flag=True, help="Small rosters and short waits.")
@json_option
@pass_session
def bench(
    session: Session, visit: Path | None, empty: Path | None, crowd: Path | None, people: Path | None,
    only: tuple[Case, ...], quick: bool, as_json: bool,
) -> None:  # fmt: skip
    """Time this machine, beside OpenCV's own loop and other peers. Stop the terminal first.

    It works in scratch homes with simulated pins, and leaves this one as it is.

    Example: facelatch bench --only frame --only rest
    """
    import tempfile
    from dataclasses import asdict

    from facelatch.bench import suite
    from facelatch.bench.material import Material

    session.not_in_replay()
    if (visit is None) != (empty is None):
        raise click.UsageError("--visit and --empty go together")
    camera = session.config().camera
    material = Material.from_files(visit, empty) if visit and empty else Material.from_camera(camera, warn)
    warn(suite.machine())
    with tempfile.TemporaryDirectory(prefix="facelatch-bench-") as folder:
        sizes = suite.QUICK if quick else suite.Sizes()
        cases, heading = suite.Suite(session.home, Path(folder), material, sizes, crowd, people, warn), None
        for figure in (figure for case in dict.fromkeys(only or CASES) for figure in cases.run(case)):
            if as_json:
                say_json(asdict(figure))
                continue
            if figure.case != heading:
                say(heading := figure.case)
            say(_line(figure))


def _line(figure: "Figure") -> str:
    digits = 6 if 0.99 < figure.value <= 1 and not figure.unit else 0 if figure.value >= 100 else 2
    parts = (
        f"  {figure.subject:<44}{figure.value:>9.{digits}f} {figure.unit:<11}",
        f"wall {figure.wall_ms:.1f}" if figure.wall_ms else None,
        f"{figure.times_ours:.1f}x ours" if figure.times_ours else None,
        f"target {figure.target}: {'met' if figure.met else 'MISSED'}" if figure.target else None,
    )
    return "  ".join(filter(None, parts)).rstrip()
