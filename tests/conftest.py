import os

import pytest
from hypothesis import settings

from pursuit_mesa import Rules, collect

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def rules():
    return Rules()


@pytest.fixture(scope="session")
def batch(rules):
    return collect(rules, 4000, rng=0)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """CI sets NO_SKIPS, so that a missing browser or extra cannot pass unnoticed."""
    report = yield
    if report.skipped and os.environ.get("NO_SKIPS"):
        report.outcome, report.longrepr = "failed", f"skipped although NO_SKIPS is set: {report.longrepr}"
    return report
