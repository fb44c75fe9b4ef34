import os
from functools import cache
from pathlib import Path

import pytest
from hypothesis import settings

from facelatch_models.networks.catalogue import PUBLISHED
from support import Site

SHARED = Path(__file__).resolve().parents[2] / "shared"

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """CI has everything installed, so a skip there is a hole in the checks."""
    report = yield
    if report.skipped and os.environ.get("FACELATCH_NO_SKIPS"):
        report.outcome = "failed"
    return report


def shared(part):
    if not (SHARED / part).is_dir():
        pytest.skip(f"needs ../shared/{part}, which holds public files that may not be redistributed")
    return SHARED / part


@pytest.fixture(scope="session")
def data():
    return shared("data")


@pytest.fixture(scope="session")
def published_models():
    return shared("models")


@pytest.fixture(scope="session")
def networks(published_models, tmp_path_factory):
    """The prepared graph of each network, by name."""
    from facelatch_models.networks.rewrite import prepare

    folder = tmp_path_factory.mktemp("networks")
    for name, published in PUBLISHED.items():
        (folder / name).write_bytes(prepare(name, (published_models / published.file).read_bytes()))
    return {name: folder / name for name in PUBLISHED}


@pytest.fixture(scope="session")
def blank_homes(tmp_path_factory):
    """Makes each kind of new home once; tests get copies."""

    @cache
    def blank(engine, models, precision="exact"):
        folder = tmp_path_factory.mktemp("blank")
        from_folder = ["--models", models] if models else []
        Site(folder).ok(
            "init", "--engine", engine, "--timezone", "Europe/Berlin", "--precision", precision, *from_folder
        )
        return folder

    return blank


@pytest.fixture
def site(blank_homes, tmp_path):
    """A new home with the classic engine and no model files."""
    return Site.copy_of(blank_homes("classic", None), tmp_path / "home")


@pytest.fixture
def neural(blank_homes, published_models, tmp_path):
    return Site.copy_of(blank_homes("neural", published_models, "int8"), tmp_path / "neural")


@pytest.fixture(params=["neural", "classic"])
def either_engine(request, blank_homes, published_models, tmp_path):
    return Site.copy_of(blank_homes(request.param, published_models), tmp_path / request.param)
