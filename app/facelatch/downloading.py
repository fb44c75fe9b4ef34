"""Downloading a published model file."""

from pathlib import Path

import pooch
from requests import exceptions
from rich.console import Console
from rich.progress import DownloadColumn, Progress

from facelatch.errors import Problem
from facelatch_models.networks.catalogue import Published

TIMEOUT_S = 15
TWO_WAYS_ON = "either pass --models DIR with the published files, or use --engine classic, which needs none"


def download(published: Published, folder: Path, mirror: str | None) -> Path:
    url = f"{(mirror or published.folder_url).rstrip('/')}/{published.file}"
    pooch.get_logger().setLevel("ERROR")
    console = Console(stderr=True)
    columns = (*Progress.get_default_columns()[:2], DownloadColumn())
    with Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as progress:
        downloader = pooch.HTTPDownloader(progressbar=_Bar(progress, published.file), timeout=TIMEOUT_S)
        try:
            return Path(
                pooch.retrieve(
                    url, f"sha256:{published.sha256}", published.file, folder, downloader=downloader
                )
            )
        except OSError as error:
            cause = _cause_of(error)
        except ValueError:
            cause = "what arrived has the wrong SHA-256"
    raise Problem(f"cannot download {url} ({cause}); {TWO_WAYS_ON}")


def _cause_of(error: OSError) -> str:
    """All of requests' errors are OSErrors, as are those of the disk."""
    match error:
        case exceptions.HTTPError() if error.response is not None:
            return f"the server answered {error.response.status_code}"
        case exceptions.SSLError():
            # A Pi has no clock of its own, and to a stale one every certificate is from the future.
            return "its certificate is not trusted: check this machine's date"
        case exceptions.MissingSchema() | exceptions.InvalidSchema():
            return "a mirror must start with https:// or http://"
        case exceptions.RequestException():
            return "no connection"
    return error.strerror or str(error)


class _Bar:
    """A rich progress bar with the four members that pooch expects of tqdm."""

    def __init__(self, progress: Progress, label: str) -> None:
        self._progress, self._task = progress, progress.add_task(label)
        self.total = 0

    def update(self, size: int) -> None:
        self._progress.update(self._task, total=self.total or None, advance=size)

    def reset(self) -> None:
        self._progress.reset(self._task)

    def close(self) -> None:
        self._progress.remove_task(self._task)
