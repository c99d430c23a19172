"""Runs inside the user's pytest, in a Python that may be as old as 3.8.

It keeps each session's JUnit report, wherever the command sends it. It also takes known failures
out of the exit status, so that the status still tells of coverage and the like, and so that the
next command of `pytest a && pytest b` runs. The gate judges the failures by the reports.
"""

from __future__ import annotations

import json
import os
import shutil
import tempfile

import pytest

from ... import names
from . import pytest_trial

_FOLDER_VARIABLE = "OUTCOME_GATE_PYTEST"


def pytest_load_initial_conftests(early_config: pytest.Config, args: list[str]) -> None:
    if _FOLDER_VARIABLE in os.environ:
        early_config.pluginmanager.register(_Watcher(early_config, args))


class _Watcher:
    def __init__(self, config: pytest.Config, args: list[str]) -> None:
        self.folder = os.environ[_FOLDER_VARIABLE]
        with open(os.path.join(self.folder, "request.json"), encoding="utf-8") as stream:
            request = json.load(stream)
        self.known_failures = request["known_failures"]
        self.is_known = names.matcher(self.known_failures)
        self.kept_report = ""
        # The gate's option is for a pytest without this plugin. It would override the project's.
        args[:] = [word for word in args if word != request["report_option"]]
        self._hide_from_inner_runs(config, request["own_options"])
        if request["trial"]:
            pytest_trial.register(config, args, request["trial"], self._unasked_report())

    def _unasked_report(self) -> str:
        return os.path.join(self.folder, f"unasked-{os.getpid()}.xml")

    def _hide_from_inner_runs(self, config: pytest.Config, own_options: str) -> None:
        """A pytest that a test starts is no part of the suite."""
        patch = pytest.MonkeyPatch()
        patch.delenv(_FOLDER_VARIABLE)
        patch.setenv("PYTEST_ADDOPTS", own_options)
        config.add_cleanup(patch.undo)

    @pytest.hookimpl(tryfirst=True)
    def pytest_configure(self, config: pytest.Config) -> None:
        if not getattr(config.option, "xmlpath", None):
            config.option.xmlpath = self._unasked_report()
        # Worked out now, since a test may change the working folder.
        self.report = os.path.abspath(os.path.expanduser(os.path.expandvars(config.option.xmlpath)))
        if self.known_failures:  # A stop at a known failure would hide the tests after it.
            config.option.maxfail = 0
            config.option.continue_on_collection_errors = True

    def pytest_sessionstart(self, session: pytest.Session) -> None:
        """The file stays empty if the session never ends, which shows an early exit."""
        self.session = session
        descriptor, self.kept_report = tempfile.mkstemp(".xml", dir=f"{self.folder}/sessions")
        os.close(descriptor)

    @pytest.hookimpl(trylast=True)
    def pytest_runtest_logreport(self, report: pytest.TestReport | pytest.CollectReport) -> None:
        was_counted = report.failed and not hasattr(report, "wasxfail")
        if was_counted and self.is_known(report.nodeid):
            self.session.testsfailed -= 1

    pytest_collectreport = pytest_runtest_logreport

    @pytest.hookimpl(trylast=True)
    def pytest_sessionfinish(self) -> None:
        if os.path.isfile(self.report):
            shutil.copyfile(self.report, self.kept_report)
