"""The limits, through the real command line: `python -m parsers.measure [WORD...]` runs the cases with those words.

Each runs in a new home, under a cap of 512 MB. The exit status is 1 if one gives the wrong answer, passes that size,
takes over five seconds of processor time to refuse, or grows faster than its input.
"""

import argparse
import gzip
import os
import shutil
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import date
from functools import partial
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from tempfile import TemporaryDirectory

from parsers import huge

CAP_MB = 512
QUICK_S = 5.0
IMPORT_S = 10.0
CAPPED = ("prlimit", f"--data={CAP_MB * 10**6}")
FACELATCH = (sys.executable, "-m", "facelatch")
VARIABLES = {"no_proxy": "*", "FACELATCH_PASSPHRASE": huge.PASSPHRASE}
IDENTIFY, PEOPLE, STAYS, REPLAY = "identify", "people import", "stay import", "replay"


@dataclass(frozen=True)
class Case:
    """`says` is part of the output, and `before` is imported first.

    What `make` gives is a file; with `status`, a feed's gzipped reply; with `typed`, the command's last word.
    """

    name: str
    command: str
    make: Callable[[], bytes]
    says: str
    refused: bool = False
    before: Callable[[], bytes] | None = None
    status: int | None = None
    typed: bool = False
    capped: bool = True
    wall_s: float = float("inf")


@dataclass(frozen=True)
class Cost:
    processor_s: float
    wall_s: float
    peak_mb: float


def past(*fields, **more):
    return Case(*fields, refused=True, **more)


def photo(*details, **options):
    return partial(huge.photo, *details, **options)


def gzip_bomb():
    return gzip.compress(bytes(10**8)) * 20


def one_fat_row():
    return huge.workbook(f"<row>{'<c/>' * 20_000_000}</row>")


def one_fat_event():
    return huge.calendar(1, "EXDATE:20900101\r\n" * 1_000_000)


NEVER = "RRULE:FREQ=DAILY;BYMONTH=2;BYMONTHDAY=30;BYSETPOS=2\r\n"
ROW = '<row r="{0}"><c r="{1}{0}"><v>1</v></c></row>'
CASES = [
    Case("JPEG, 110 MP", IDENTIFY, photo("JPEG", 110), "no face"),
    Case(
        "progressive JPEG, 4:4:4, 51 MP",
        IDENTIFY,
        photo("JPEG", 51, progressive=True, subsampling=0),
        "no face",
    ),
    Case("PNG with transparency, 51 MP", IDENTIFY, photo("PNG", 51, "RGBA"), "no face"),
    Case("TIFF, 51 MP", IDENTIFY, photo("TIFF", 51, turned=False), "no face"),
    Case("WebP, 16 MP", IDENTIFY, photo("WEBP", 16), "no face"),
    # Pillow reserves 400 MB for it that it never touches.
    Case("WebP, 51 MP, with no cap", IDENTIFY, photo("WEBP", 51), "no face", capped=False),
    Case("HEIC, 51 MP", IDENTIFY, photo("HEIF", 51), "no face"),
    Case("AVIF, 16 MP", IDENTIFY, photo("AVIF", 16), "no face"),
    Case("JPEG 2000, 16 MP", IDENTIFY, photo("JPEG2000", 16), "no face"),
    Case("turned single-strip TIFF, 16 MP", IDENTIFY, photo("TIFF", 16, strip_size=2**30), "no face"),
    past("JPEG, 111 MP", IDENTIFY, photo("JPEG", 111), "over 110 megapixels"),
    past("progressive JPEG, 110 MP", IDENTIFY, photo("JPEG", 110, progressive=True), "over 51 megapixels"),
    past("PNG, 110 MP", IDENTIFY, photo("PNG", 110), "over 51 megapixels"),
    past("TIFF, 110 MP", IDENTIFY, photo("TIFF", 110, turned=False), "over 51 megapixels"),
    past("WebP, 110 MP", IDENTIFY, photo("WEBP", 110), "save it smaller"),
    past("HEIC, 110 MP", IDENTIFY, photo("HEIF", 110), "over 51 megapixels"),
    past("lossless WebP, 17 MP", IDENTIFY, photo("WEBP", 17, lossless=True), "over 16 megapixels"),
    Case("photo of 100 MB", IDENTIFY, partial(huge.padded_photo, 10**8), "no face"),
    past("photo of 101 MB", IDENTIFY, partial(huge.padded_photo, 101 * 10**6), "over 100 MB"),
    Case("CSV, 50,000 people", PEOPLE, partial(huge.people_csv, 50_000), "50,000 added", wall_s=IMPORT_S),
    Case("xlsx, 50,000 people", PEOPLE, partial(huge.people_xlsx, 50_000), "50,000 added", wall_s=IMPORT_S),
    Case("CSV, 50,000 bookings", STAYS, partial(huge.bookings_csv, 50_000), "50,000 added", wall_s=IMPORT_S),
    Case("CSV, 199,999 people", PEOPLE, partial(huge.people_csv, 199_999), "199,999 added"),
    Case("CSV, 199,999 bookings", STAYS, partial(huge.bookings_csv, 199_999), "199,999 added"),
    Case("CSV, 20 MB of tiny cells", PEOPLE, partial(huge.tiny_cells, 13_000, 499), "13,000 added"),
    past("CSV, 200,001 people", PEOPLE, partial(huge.people_csv, 200_001), "over 200,000 rows"),
    past("CSV, 20 MB on one line", PEOPLE, partial(huge.tiny_cells, 0, 9_999_000), "over 100,000 characters"),
    past("CSV, 20 MB of empty lines", PEOPLE, partial(bytes.ljust, b"name", 20 * 10**6, b"\n"), "lines"),
    past("CSV, 21 MB", PEOPLE, partial(huge.tiny_cells, 14_000, 499), "over 20 MB"),
    Case("xlsx, a cell at XFD1048576", PEOPLE, partial(huge.workbook, ROW.format(2**20, "XFD")), "1 added"),
    Case("xlsx, a string table of 30 MB", PEOPLE, partial(huge.string_table, 1_300_000), "1 added"),
    past("xlsx, a string table of 69 MB", PEOPLE, partial(huge.string_table, 3_000_000), "MB of text"),
    past("xlsx, a row of 20,000,000 cells", PEOPLE, one_fat_row, "too much memory"),
    Case("xlsx, 199,999 people", PEOPLE, partial(huge.people_xlsx, 199_999), "199,999 added"),
    past("xlsx, 115 MB unpacked", PEOPLE, partial(huge.string_table, 5_000_000), "unpacks to over"),
    Case(
        "1,000 rooms under one reference, all changed",
        *(STAYS, partial(huge.bookings_csv, 1000, "B1", late_days=1), "1,000 changed"),
        before=partial(huge.bookings_csv, 1000, "B1"),
    ),
    past(
        "10,000 rooms under one reference", STAYS, partial(huge.bookings_csv, 10_000, "B1"), "limit is 1,000"
    ),
    Case("calendar, 20,000 events", STAYS, partial(huge.calendar, 20_000), "20,000 added"),
    Case(
        "calendar, 50 endless daily events",
        *(STAYS, partial(huge.calendar, 50, "RRULE:FREQ=DAILY\r\n", date(2020, 1, 1)), "added"),
    ),
    past("calendar, 20,001 events", STAYS, partial(huge.calendar, 20_001), "over 20,000 events"),
    past(
        "calendar, 1,000 endless daily events",
        *(STAYS, partial(huge.calendar, 1000, "RRULE:FREQ=DAILY\r\n", date(2020, 1, 1)), "a year of repeats"),
    ),
    past(
        "calendar, rules that never match",
        STAYS,
        partial(huge.calendar, 99, NEVER, date(2020, 1, 1)),
        "too long",
    ),
    past("calendar, one event of 17 MB", STAYS, one_fat_event, "values"),
    past("feed, 2 GB gzipped", STAYS, gzip_bomb, "over 20 MB", status=200),
    past("feed, 2 GB gzipped in endless redirects", STAYS, gzip_bomb, "could not be reached", status=302),
    Case("scenario, 50 MB in 500,000 lines", REPLAY, partial(huge.scenario, 500_000, 100), '"exit"'),
    past("scenario, 500,001 lines", REPLAY, partial(huge.scenario, 500_001), "over 500,000 lines"),
    past("scenario, 51 MB", REPLAY, partial(huge.scenario, 1000, 51_000), "over 50 MB"),
    Case("name of 200 characters", "people add", partial(b"".ljust, 200, b"a"), "aaa", typed=True),
    past(
        "name of 100,000 characters",
        "people add",
        partial(b"".ljust, 10**5, b"a"),
        "limit is 200",
        typed=True,
    ),
    past(
        "token of 100,000 characters",
        "fleet join",
        partial(b"fl1.".ljust, 10**5, b"a"),
        "not a token",
        typed=True,
    ),
    Case("backup, key of 256 MiB", "restore --yes", partial(huge.backup, 256), "Restored"),
    past("backup, key of 257 MiB", "restore --yes", partial(huge.backup, 257), "damaged in its header"),
]
# The usual size of each. It is measured at that, and at ten times that.
GROWING = {
    "PNG, megapixels": (IDENTIFY, partial(huge.photo, "PNG"), 5, "no face"),
    "CSV, people": (PEOPLE, huge.people_csv, 5000, "added"),
    "xlsx, people": (PEOPLE, huge.people_xlsx, 5000, "added"),
    "CSV, bookings": (STAYS, huge.bookings_csv, 5000, "added"),
    "calendar, events": (STAYS, huge.calendar, 1000, "added"),
    "scenario, lines": (REPLAY, huge.scenario, 10_000, '"exit"'),
}


def save(make, path):
    path.write_bytes(make())


def made(make, path):
    """In another process: a child's peak memory starts at that of its parent."""
    with ProcessPoolExecutor(1) as pool:
        pool.submit(save, make, path).result()
    return path


@contextmanager
def offered(path, status):
    """The address to import: the file itself, or a server on loopback that has it."""
    if status is None:
        yield path
        return

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(status)
            self.send_header("Content-Encoding", "gzip")
            self.send_header("Location", "/again")
            self.end_headers()
            with suppress(OSError):
                self.wfile.write(path.read_bytes())

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/feed"
        finally:
            server.shutdown()


def run(command, address, home, capped=True):
    began, words = time.monotonic(), [*FACELATCH, *command.split(), str(address), "--home", home]
    with subprocess.Popen(
        [*CAPPED * capped, *words],
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        env=os.environ | VARIABLES,
    ) as child:
        output = child.stdout.read()
        _, status, used = os.wait4(child.pid, 0)
    cost = Cost(used.ru_utime + used.ru_stime, time.monotonic() - began, used.ru_maxrss * 1024 / 10**6)
    return os.waitstatus_to_exitcode(status), output, cost


def measure(case, blank):
    """Its cost, and what is wrong."""
    with TemporaryDirectory() as name:
        home, file = shutil.copytree(blank, Path(name, "home")), Path(name, "input")
        if case.before:
            run(case.command, made(case.before, file), home)
        with offered(made(case.make, file), case.status) as address:
            status, output, cost = run(
                case.command, file.read_text() if case.typed else address, home, case.capped
            )
    faults = {
        f"status {status}: {output[-200:]!r}": status != case.refused or case.says not in output,
        "a traceback": "Traceback" in output,
        "too much memory": cost.peak_mb > CAP_MB,
        "a slow refusal": case.refused and cost.processor_s > QUICK_S,
        f"over {case.wall_s} s on the wall": cost.wall_s > case.wall_s,
    }
    return cost, [fault for fault, found in faults.items() if found]


def limit_rows(cases, blank):
    for case in cases:
        cost, faults = measure(case, blank)
        figures = f"{cost.processor_s:.1f} | {cost.wall_s:.1f} | {cost.peak_mb:.0f}"
        yield f"| {case.name} | {'refused' if case.refused else 'works'} | {figures} |", faults


def growth_rows(names, blank):
    for name in names:
        command, make, size, says = GROWING[name]
        (usual, early), (tenfold, late) = (
            measure(Case(name, command, partial(make, count), says), blank) for count in (size, 10 * size)
        )
        too_fast = tenfold.processor_s > 10 * usual.processor_s or tenfold.peak_mb > 10 * usual.peak_mb
        figures = f"{usual.processor_s:.1f} → {tenfold.processor_s:.1f} | {usual.peak_mb:.0f} → {tenfold.peak_mb:.0f}"
        yield (
            f"| {name} | {size:,} → {10 * size:,} | {figures} |",
            early + late + ["grows too fast"] * too_fast,
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*")
    parser.add_argument(
        "--models", type=Path, help="the neural engine's files; without them, the classic engine"
    )
    asked, failed = parser.parse_args(), False

    def wanted(name):
        return not asked.words or any(word in name for word in asked.words)

    with TemporaryDirectory() as blank:
        engine = ["--models", asked.models] if asked.models else ["--engine", "classic"]
        subprocess.run([*FACELATCH, "init", "--home", blank, *engine], check=True, capture_output=True)
        tables = {
            "input | outcome | processor s | wall s | peak MB": limit_rows(
                [case for case in CASES if wanted(case.name)], blank
            ),
            "input | size | processor s | peak MB": growth_rows(
                [name for name in GROWING if wanted(f"growth {name}")], blank
            ),
        }
        for heading, rows in tables.items():
            print(f"\n| {heading} |\n{'|---' * (heading.count('|') + 1)}|")
            for row, faults in rows:
                print(row, *(f"MISSED: {fault}" for fault in faults), flush=True)
                failed |= bool(faults)
    sys.exit(failed)


if __name__ == "__main__":
    main()
