"""Runs test files as `python -m unittest` does, and tells Autoforge the result of each test.

Its arguments are the project's own flags, then `--`, then the files.
"""

from __future__ import annotations

import argparse
import importlib
import os
import sys
import traceback
import unittest
from typing import Any

from autoforge_report import guard_statements, record, record_failure


class Result(unittest.TestResult):
    file = ""

    def startTest(self, test: unittest.TestCase) -> None:
        super().startTest(test)
        record(self.file, test.id(), "started")

    def addSuccess(self, test: unittest.TestCase) -> None:
        record(self.file, test.id(), "passed")

    def addFailure(self, test: unittest.TestCase, err: Any) -> None:
        output = "".join(traceback.format_exception(*err))
        self.errors.append((test, output))
        fixtures = {"setUp", "asyncSetUp", "tearDown", "asyncTearDown"}
        if not isinstance(test, unittest.TestCase):
            record(self.file, "", "errored", output)
        elif any(frame.name in fixtures for frame in traceback.extract_tb(err[2])):
            record(self.file, test.id(), "errored", output)
        else:
            record_failure(
                self.file, test.id(), err[1], err[2], issubclass(err[0], AssertionError), output
            )

    addError = addFailure

    def addSubTest(self, test: unittest.TestCase, subtest: unittest.TestCase, err: Any) -> None:
        if err is not None:
            self.addFailure(test, err)

    def addSkip(self, test: unittest.TestCase, reason: str) -> None:
        test = getattr(test, "test_case", test)
        record(self.file, test.id() if isinstance(test, unittest.TestCase) else "", "skipped")

    def addExpectedFailure(self, test: unittest.TestCase, err: Any) -> None:
        self.addSkip(test, "")

    def addUnexpectedSuccess(self, test: unittest.TestCase) -> None:
        self.addSkip(test, "")


def load(file: str, top: str) -> unittest.TestSuite:
    name = os.path.splitext(os.path.relpath(file, top))[0].replace(os.sep, ".")
    for is_first_try in (True, False):
        try:
            return unittest.defaultTestLoader.loadTestsFromModule(importlib.import_module(name))
        except unittest.SkipTest:
            record(file, "", "skipped")
            break
        except (Exception, SystemExit):  # noqa: BLE001
            record(file, "", "not-loaded", traceback.format_exc())
            if not (is_first_try and guard_statements(file)):
                break
    return unittest.TestSuite()


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("-s", "--start-directory", default=".")
    parser.add_argument("-t", "--top-level-directory")
    split = sys.argv.index("--")
    flags, _ = parser.parse_known_args(sys.argv[1:split])
    top = os.path.abspath(flags.top_level_directory or flags.start_directory)
    sys.path.insert(0, top)
    result = Result()
    for file in [os.path.abspath(file) for file in sys.argv[split + 1 :]]:
        result.file = file
        record(file, "", "started")
        tests = load(file, top if file.startswith(top + os.sep) else os.getcwd())
        tests.run(result)
    sys.exit(bool(result.errors))


if __name__ == "__main__":
    main()
