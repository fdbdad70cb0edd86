"""Compiles the project in the current folder. Its one argument is an order in JSON.

A setuptools project gets its extensions in place, and any other leaves a wheel in the order's folder. It runs in the
project's interpreter, so it uses only the standard library of Python 3.8.
"""

from __future__ import annotations

import functools
import glob
import importlib
import importlib.util
import json
import os
import re
import runpy
import sys
import sysconfig
from typing import Any


def find_setuptools(lent: str) -> None:
    """Make setuptools importable. An isolated build leaves none in the environment, or only an old one."""
    own = importlib.util.find_spec("setuptools")
    own_folder = os.path.dirname(os.path.dirname(own.origin)) if own and own.origin else ""
    # The newest setuptools runs only on recent Pythons.
    can_borrow = sys.version_info >= (3, 10) and version_in(lent) > 0
    if own and not (can_borrow and version_in(own_folder) < required_version() <= version_in(lent)):
        return
    if can_borrow:
        sys.path.insert(0, lent)
        for name in [name for name in sys.modules if name.startswith("_distutils_hack")]:
            del sys.modules[name]
        return
    standard = sysconfig.get_path("stdlib")
    sys.path.extend(glob.glob(os.path.join(glob.escape(standard), "ensurepip/_bundled/setuptools-*.whl")))
    sys.path.extend(glob.glob("/usr/share/python-wheels/setuptools-*.whl"))


def version_in(folder: str) -> int:
    """Return the major version of the setuptools in a folder, or 0."""
    for path in glob.glob(os.path.join(glob.escape(folder), "setuptools-*-info")):
        major = re.match(r"setuptools-(\d+)", os.path.basename(path))
        if major:
            return int(major[1])
    return 0


def required_version() -> int:
    if not os.path.exists("pyproject.toml"):
        return 0
    with open("pyproject.toml", encoding="utf-8", errors="replace") as file:
        required = re.search(r"""["']setuptools *[>=~]= *(\d+)""", file.read())
    return int(required[1]) if required else 0


def overlook_metadata() -> None:
    """Keep an old setuptools from declining a licence or other metadata in a form that is newer than itself."""
    try:
        settings: Any = importlib.import_module("setuptools.config.pyprojecttoml")
    except ImportError:
        return
    load_file = settings.load_file

    def load_without_metadata(path: str) -> dict[str, Any]:
        loaded: dict[str, Any] = load_file(path)
        project = loaded.get("project", {})
        for field in ("license", "license-files", "import-names", "import-namespaces"):
            project.pop(field, None)
        return loaded

    settings.load_file = load_without_metadata


def build_in_place(order: dict[str, Any]) -> None:
    find_setuptools(order["setuptools"])
    setuptools: Any = importlib.import_module("setuptools")
    overlook_metadata()
    # It would download what `setup_requires` lists.
    setuptools._install_setup_requires = lambda attributes: None

    folder = order["folder"]
    places = ["--build-temp", os.path.join(folder, "temp"), "--build-lib", os.path.join(folder, "lib")]
    sys.argv = ["setup.py", "build_ext", "--inplace", "--force", *places]
    if os.path.exists("setup.py"):
        runpy.run_path(os.path.abspath("setup.py"), run_name="__main__")
    else:
        setuptools.setup()


def build_wheel(order: dict[str, Any]) -> None:
    sys.path[:0] = [os.path.abspath(folder) for folder in order["backend_path"]]
    module, _, attributes = order["backend"].partition(":")
    backend = functools.reduce(getattr, filter(None, attributes.split(".")), importlib.import_module(module))
    backend.build_wheel(order["folder"])


if __name__ == "__main__":
    ORDER = json.loads(sys.argv[1])
    if ORDER["backend"].startswith("setuptools."):
        build_in_place(ORDER)
    else:
        build_wheel(ORDER)
