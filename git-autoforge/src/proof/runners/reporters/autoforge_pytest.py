"""The pytest plugin by which Autoforge learns the result of each test."""

from __future__ import annotations

import os
import sys
from collections.abc import Generator
from pathlib import Path
from typing import Any

import pytest
from autoforge_report import guard_statements, record, record_failure


def guard_conftests() -> None:
    """pytest gives up if one of them does not load, so there is no second try as for a test file."""
    tests = [Path(word).resolve() for word in sys.argv[1:] if word.endswith(".py")]
    export = Path(__file__).resolve().parents[3]
    for folder in {folder for test in tests for folder in test.parents}:
        if export in (folder, *folder.parents) and (folder / "conftest.py").is_file():
            guard_statements(str(folder / "conftest.py"))


guard_conftests()


def pytest_configure(config: pytest.Config) -> None:
    # A pytest that one of the tests starts has nothing to report.
    if "PYTEST_CURRENT_TEST" in os.environ:
        return
    config.option.maxfail = 0
    config.option.continue_on_collection_errors = True
    # A partial run cannot reach the project's floor for coverage.
    coverage = config.pluginmanager.get_plugin("_cov")
    if coverage is not None:
        coverage.options.cov_fail_under = 0
    config.pluginmanager.register(Reporter())


def file_of(node: Any) -> str:
    return str(getattr(node, "path", None) or node.fspath)


class Reporter:
    @pytest.hookimpl(hookwrapper=True)
    def pytest_make_collect_report(self, collector: pytest.Collector) -> Generator[None, Any, None]:
        outcome = yield
        report = outcome.get_result()
        if report.skipped:
            record(file_of(collector), "", "skipped")
        elif report.failed:
            record(file_of(collector), "", "not-loaded", str(report.longrepr))
            is_first_try = isinstance(collector, pytest.Module) and not hasattr(
                collector, "is_guarded"
            )
            if is_first_try and guard_statements(file_of(collector)):
                vars(collector)["is_guarded"] = True
                outcome.force_result(
                    collector.ihook.pytest_make_collect_report(collector=collector)
                )

    def pytest_deselected(self, items: list[pytest.Item]) -> None:
        for item in items:
            record(file_of(item), item.nodeid, "skipped")

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_setup(self, item: pytest.Item) -> None:
        record(file_of(item), item.nodeid, "started")

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self, item: pytest.Item, call: Any) -> Generator[None, Any, None]:
        report = (yield).get_result()
        file, name, error = file_of(item), item.nodeid, call.excinfo
        if report.skipped or hasattr(report, "wasxfail"):
            record(file, name, "skipped")
        elif report.failed and report.when == "call" and error is not None:
            assertion = isinstance(error.value, (AssertionError, pytest.fail.Exception))
            record_failure(file, name, error.value, error.tb, assertion, report.longreprtext)
        elif report.failed:
            record(file, name, "errored", report.longreprtext)
        elif report.when == "call":
            record(file, name, "passed")
