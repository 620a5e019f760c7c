"""Make a virtualenv for one checkout, on top of the interpreter that runs this script.

Arguments: the virtualenv to make, the user's checkout, this checkout, a mode, the text of the start-up hook, and the
tools that the checks need. The working directory is the project's folder in this checkout.

The mode "install" installs what the project declares, and "bare" nothing. With "locked", a package manager has made
the virtualenv and it runs this script, which adds only the hook and the tools that are missing.
"""
from __future__ import annotations

import sys

sys.path[:] = [entry for entry in sys.path if entry]

import glob
import json
import os
import re
import shlex
import shutil
import site
import subprocess
import tempfile
import venv
from importlib import metadata

VENV, HOME, CHECKOUT, MODE, HOOK, *TOOLS = sys.argv[1:]
PYTHON: str = os.path.join(VENV, "bin", "python")
SITE: str = os.path.join(VENV, "lib", "python%d.%d" % sys.version_info[:2], "site-packages")
TEST_GROUPS: tuple[str, ...] = ("test", "tests", "testing", "dev")


def write(path: str, text: str, mode: int = 0o644) -> None:
    with open(path, "w", encoding="utf-8") as file:
        file.write(text)
    os.chmod(path, mode)


def add_hook(inherited: list[str], first: list[str]) -> None:
    write(os.path.join(SITE, "_temper_overlay.py"), HOOK)
    arguments = ", ".join(ascii(value) for value in (inherited, first, HOME, CHECKOUT))
    write(os.path.join(SITE, "_temper_overlay.pth"), f"import _temper_overlay; _temper_overlay.start({arguments})\n")


def inherit() -> None:
    """Let the new virtualenv see this interpreter's packages and run their programs."""
    inherited = site.getsitepackages() + ([site.getusersitepackages()] if site.ENABLE_USER_SITE else [])
    # A copy of the project that was installed the ordinary way must not win over its source.
    first = []
    if (glob.glob("src/*.py") or glob.glob("src/*/*.py")) and not os.path.exists("src/__init__.py"):
        first.append(os.path.abspath("src"))
    elif any(os.path.exists(name) for name in ("pyproject.toml", "setup.py")):
        first.append(os.getcwd())
    add_hook(inherited, first)

    for distribution in metadata.distributions():
        for entry in distribution.entry_points:
            launcher = os.path.join(VENV, "bin", os.path.basename(entry.name))
            if entry.group == "console_scripts" and not os.path.lexists(launcher):
                code = (
                    "import sys; sys.path[:] = filter(None, sys.path); from importlib.metadata import EntryPoint; "
                    f"sys.argv[0] = {launcher!r}; sys.exit(EntryPoint('', {entry.value!r}, '').load()())"
                )
                write(launcher, f'#!/bin/sh\nexec {shlex.quote(PYTHON)} -c {shlex.quote(code)} "$@"\n', 0o755)


def mirror() -> None:
    """Put the virtualenv where the user's is, for commands such as .venv/bin/pytest."""
    inside = os.path.relpath(sys.prefix, HOME)
    if sys.prefix != sys.base_prefix and not inside.startswith(".."):
        link_at(os.path.join(CHECKOUT, inside))


def link_at(link: str) -> None:
    if not os.path.lexists(link):
        os.makedirs(os.path.dirname(link), exist_ok=True)
        os.symlink(VENV, link)


def declared() -> tuple[list[str], list[str], bool]:
    """Return pip's arguments for what the project needs and for what its tests need, and whether it can be installed."""
    needed = ["-r", "requirements.txt"] if os.path.exists("requirements.txt") else []
    wanted: list[str] = []
    for group in TEST_GROUPS:
        for name in (f"requirements-{group}.txt", f"requirements_{group}.txt", f"{group}-requirements.txt", f"requirements/{group}.txt"):
            if os.path.exists(name):
                wanted += ["-r", name]
    installable = os.path.exists("setup.py")
    if os.path.exists("pyproject.toml"):
        if sys.version_info >= (3, 11):
            import tomllib
        else:
            from pip._vendor import tomli as tomllib
        with open("pyproject.toml", encoding="utf-8-sig") as file:
            manifest = tomllib.loads(file.read())
        project = manifest.get("project", {})
        needed += project.get("dependencies", [])
        for groups in (project.get("optional-dependencies", {}), manifest.get("dependency-groups", {})):
            wanted += [item for group in TEST_GROUPS for item in groups.get(group, []) if isinstance(item, str)]
        installable = installable or "build-system" in manifest
    return needed, wanted, installable


def pip_install(arguments: list[str]) -> bool:
    if not arguments:
        return True
    command = [PYTHON, "-m", "pip", "install", "--quiet", "--disable-pip-version-check", "--retries", "1"]
    if subprocess.call([PYTHON, "-c", "import pip"], stderr=subprocess.DEVNULL) != 0:
        uv = shutil.which("uv") or shutil.which("uv", path=os.path.dirname(PYTHON))
        if uv:
            command = [uv, "pip", "install", "--quiet", "--link-mode", "copy", "--python", PYTHON]
        else:
            subprocess.call([PYTHON, "-m", "ensurepip", "--default-pip"], stdout=subprocess.DEVNULL)
    return subprocess.call(command + arguments) == 0


def plain_name(requirement: str) -> str:
    return re.sub(r"[-_.]+", "-", re.split(r"[^\w.-]", requirement, maxsplit=1)[0]).lower()


def install_tools(tools: list[str], options: list[str]) -> None:
    """Install as many as can be had. A check whose tool is missing is left out, and says so."""
    tools = [tool for tool in tools if not tool.startswith("-")]
    if tools and not pip_install(options + tools) and len(tools) > 1:
        for tool in tools:
            pip_install(options + [tool])


def add_to_locked() -> None:
    """Install the tools that the lock file lacks, without changing a version that it has chosen."""
    locked = {plain_name(found.metadata["Name"] or ""): found.version for found in metadata.distributions(path=[SITE])}
    with tempfile.NamedTemporaryFile("w", suffix=".txt") as constraints:
        constraints.writelines(f"{name}=={version}\n" for name, version in locked.items() if name)
        constraints.flush()
        install_tools([tool for tool in TOOLS if plain_name(tool) not in locked], ["--constraint", constraints.name])


def installed_from_home() -> bool:
    """Tell whether the user has the project installed for editing, which the hook redirects."""
    here = os.path.normpath(os.path.join(HOME, os.path.relpath(os.getcwd(), CHECKOUT)))
    for distribution in metadata.distributions():
        origin = json.loads(distribution.read_text("direct_url.json") or "{}")
        if origin.get("dir_info", {}).get("editable") and re.sub("^file://", "", origin["url"]) == here:
            return True
    return False


def main() -> int:
    if MODE == "locked":
        add_hook([], [])
        link_at(os.path.abspath(".venv"))
        add_to_locked()
        return 0
    venv.EnvBuilder(symlinks=True).create(VENV)
    inherit()
    mirror()
    if MODE != "install":
        return 0
    needed, wanted, installable = declared()
    if not pip_install(needed):
        return 1
    # The tests may well run without these, and will say so if they do not.
    pip_install(wanted)
    install_tools(TOOLS, [])
    if installable and not installed_from_home():
        pip_install(["--editable", "."])
    return 0


sys.exit(main())
