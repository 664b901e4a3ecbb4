import os

import pytest
from hypothesis import settings

import pursuit_mesa.games.catalogue
import pursuit_mesa.training  # noqa: F401  (these fill the registries)
from pursuit_mesa import Rules, collect
from pursuit_mesa.support.registry import REGISTRIES

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def rules():
    return Rules()


@pytest.fixture(scope="session")
def batch(rules):
    return collect(rules, 4000, rng=0)


@pytest.fixture(autouse=True)
def _forget_what_is_added():
    before = {kind: dict(registry) for kind, registry in REGISTRIES.items()}
    yield
    for kind, entries in before.items():
        REGISTRIES[kind].clear()
        REGISTRIES[kind].update(entries)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """CI sets NO_SKIPS, so that a missing browser or extra cannot pass unnoticed."""
    report = yield
    if report.skipped and os.environ.get("NO_SKIPS"):
        report.outcome, report.longrepr = "failed", f"skipped although NO_SKIPS is set: {report.longrepr}"
    return report
