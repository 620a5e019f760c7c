"""Runs when a check's Python starts. It has unittest name the tests that pass or are skipped, on lines of their own,
and run only those that the judge has asked for."""
from __future__ import annotations

import os
import sys
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType


def name_tests(runner: ModuleType) -> None:
    class Result(runner.TextTestResult):
        def startTestRun(self) -> None:
            # What the tests print from Pythons of their own must stay as it is.
            self.named = os.environ.pop("TEMPER_PYTHON_SHIM", None) is not None
            self.passed: list[object] = []
            super().startTestRun()

        def addSuccess(self, test: object) -> None:
            if hasattr(self, "passed"):
                self.passed.append(str(test))
            super().addSuccess(test)

        def printErrors(self) -> None:
            if getattr(self, "named", False):
                self.stream.writeln()
                for test in self.passed:
                    self.stream.writeln(f"unittest passed: {test}")
                for test, _ in self.skipped + self.expectedFailures:
                    self.stream.writeln(f"unittest skipped: {test}")
            super().printErrors()

    runner.TextTestRunner.resultclass = Result
    run = runner.TextTestRunner.run
    runner.TextTestRunner.run = lambda self, suite: run(self, select(self, suite))


def select(runner: object, suite: object) -> object:
    shim = os.environ.get("TEMPER_PYTHON_SHIM")
    path = shim and os.path.join(os.path.dirname(shim), "selection.json")
    if not path or not os.path.isfile(path):
        return suite
    import json
    import unittest

    with open(path, encoding="utf-8") as file:
        selection = json.load(file)
    runner.failfast = runner.failfast or selection["stopAtFailure"]
    files = selection["files"] or []
    whole = {os.path.realpath(file["path"]) for file in files if not file["names"]}
    names = {name for file in files for name in file["names"] or []}

    def wanted(test: object) -> list[object]:
        if isinstance(test, unittest.TestSuite):
            return [kept for part in test for kept in wanted(part)]
        module = sys.modules.get(type(test).__module__)
        # What unittest itself has made stands for a module that did not load.
        keep = module is unittest.loader or getattr(test, "_testMethodName", "") in names
        return [test] if keep or os.path.realpath(getattr(module, "__file__", None) or ".") in whole else []

    return unittest.TestSuite(wanted(suite)) if files else suite


class Finder:
    """Waits for unittest to be imported, which most Pythons never do."""

    @staticmethod
    def find_spec(name: str, path: list[str] | None = None, target: object = None) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path) if name == "unittest.runner" and "_pytest" not in sys.modules else None
        if spec is not None:
            load = spec.loader.exec_module
            spec.loader.exec_module = lambda module: (load(module), name_tests(module))
        return spec


sys.meta_path.insert(0, Finder)
