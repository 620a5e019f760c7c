"""A plugin for pytest that leaves out the tests which the judge has not asked for."""
from __future__ import annotations

import json
import os
from pathlib import Path

import pytest

SELECTION = json.loads(Path(__file__).with_name("selection.json").read_text(encoding="utf-8"))
WANTED: dict[str, list[str]] = {os.path.realpath(file["path"]): file["names"] or [] for file in SELECTION["files"] or []}


def pytest_configure(config: pytest.Config) -> None:
    if SELECTION["stopAtFailure"]:
        config.option.maxfail = 1


if hasattr(pytest, "version_tuple"):  # Before version 7, this hook had another parameter.

    def pytest_ignore_collect(collection_path: Path) -> bool | None:
        is_other = collection_path.is_file() and os.path.realpath(collection_path) not in WANTED
        return True if WANTED and is_other and collection_path.name != "__init__.py" else None


def pytest_collection_modifyitems(items: list[pytest.Item]) -> None:
    # A pytest that the tests start must run as it always does.
    os.environ["PYTEST_ADDOPTS"] = os.environ.get("PYTEST_ADDOPTS", "").replace("-p temper_select", "")

    def is_wanted(item: pytest.Item) -> bool:
        names = WANTED.get(os.path.realpath(getattr(item, "path", None) or item.fspath))
        return names is not None and (not names or item.name.partition("[")[0].rpartition(".")[2] in names)

    if WANTED:
        items[:] = filter(is_wanted, items)
