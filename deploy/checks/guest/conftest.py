import pytest


def pytest_runtest_logreport(report: pytest.TestReport) -> None:
    """A boot is long, so a failure is explained as it happens."""
    if report.failed:
        print(f"\n{report.longreprtext}", flush=True)
