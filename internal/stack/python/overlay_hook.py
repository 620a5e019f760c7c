"""Runs when a checkout's Python starts: adds the user's packages, but never the user's copy of the project."""
from __future__ import annotations

import os
import site
import sys
from importlib.machinery import ModuleSpec, PathFinder


class Redirect:
    """Takes a module that an editable install's own finder would load from the user's checkout from this one."""

    def __init__(self, inherited: list[str], home: str, checkout: str) -> None:
        self.inherited = tuple(inherited)
        self.home = os.path.join(home, "")
        self.checkout = checkout

    def relocate(self, path: str) -> str:
        real = os.path.join(os.path.realpath(path), "") if os.path.isabs(path) else ""
        if not real.startswith(self.home) or path.startswith((*self.inherited, self.checkout, sys.prefix, sys.base_prefix)):
            return path
        return os.path.normpath(os.path.join(self.checkout, real[len(self.home):]))

    def find_spec(self, name: str, path: list[str] | None = None, target: object = None) -> ModuleSpec | None:
        for finder in sys.meta_path[sys.meta_path.index(self) + 1:]:
            spec = finder.find_spec(name, path, target) if hasattr(finder, "find_spec") else None
            if spec is None or not spec.origin or self.relocate(spec.origin) == spec.origin:
                continue
            own = self.relocate(spec.origin)
            if not os.path.exists(own):
                raise ModuleNotFoundError(f"No module named {name!r}", name=name)
            from importlib.util import spec_from_file_location

            return spec_from_file_location(name, own)
        return None


def start(inherited: list[str], first: list[str], home: str, checkout: str) -> None:
    if any(isinstance(finder, Redirect) for finder in sys.meta_path):
        return
    redirect = Redirect(inherited, home, checkout)
    sys.meta_path.insert(sys.meta_path.index(PathFinder) + 1, redirect)
    sys.path.extend(first)
    for folder in inherited:
        site.addsitedir(folder)
    sys.path[:] = [redirect.relocate(entry) for entry in sys.path]
    shim = os.environ.get("TEMPER_PYTHON_SHIM", "")
    if os.path.isfile(shim):
        with open(shim, encoding="utf-8") as file:
            # Coverage tools measure only code that has a file's name.
            exec(compile(file.read(), "<temper>", "exec"), {"__name__": "_temper_shim"})
