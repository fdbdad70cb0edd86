"""Loaded by every Python process of a test run. It makes imports of the project come from the scratch copy.

An editable install points at the user's checkout, through a path entry or an import hook; both are redirected. At
exit it reports any of the project's modules that still came from elsewhere. It runs in the project's interpreter,
so it uses only the standard library of Python 3.8.
"""

from __future__ import annotations

import atexit
import os
import sys
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import module_from_spec, spec_from_file_location
from typing import Any

COPY = os.environ.get("DEPONE_COPY", "")
CHECKOUTS = [path for path in os.environ.get("DEPONE_CHECKOUTS", "").split(os.pathsep) if path]
OWN = set(os.environ.get("DEPONE_PACKAGES", "").split())
REPORT = os.environ.get("DEPONE_FOREIGN", "")
FOLDERS: dict[str, str] = {}
INSTALLED = [os.path.realpath(path) for path in {sys.prefix, sys.base_prefix}] + [os.path.dirname(__file__)]


def below(path: str, folder: str) -> bool:
    return (path + os.sep).startswith(folder + os.sep)


def resolve(path: str) -> str:
    """`os.path.realpath`, remembering folders, since every import asks."""
    folder, name = os.path.split(path)
    if name in ("", ".", "..") or os.path.islink(path):
        return os.path.realpath(path)
    if folder not in FOLDERS:
        FOLDERS[folder] = os.path.realpath(folder)
    return os.path.join(FOLDERS[folder], name)


def in_copy(path: str | None) -> str | None:
    """Where a path of the checkout lies in the copy. None for any other path."""
    real = resolve(path) if isinstance(path, str) and os.path.isabs(path) else None
    if real is None or below(real, COPY) or "site-packages" in real:
        return None
    for checkout in CHECKOUTS:
        if below(real, checkout) and not any(below(real, home) and below(home, checkout) for home in INSTALLED):
            return COPY + real[len(checkout) :]
    return None


class Redirect:
    known_path: tuple[str, ...] = ()

    @classmethod
    def find_spec(cls, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        if cls.known_path != tuple(sys.path):
            sys.path[:] = [in_copy(entry) or entry for entry in sys.path]
            cls.known_path = tuple(sys.path)
        if path is not None and any(map(in_copy, path)):
            return cls.found(name, PathFinder.find_spec(name, [in_copy(entry) or entry for entry in path]))
        finders: list[Any] = sys.meta_path
        for finder in finders[finders.index(cls) + 1 :] if cls in finders else ():
            spec: ModuleSpec | None = finder.find_spec(name, path, target) if hasattr(finder, "find_spec") else None
            if spec is not None:
                moved = in_copy(spec.origin) if spec.has_location else None
                if moved is None:
                    return spec
                return cls.found(name, spec_from_file_location(name, moved) if os.path.exists(moved) else None)
        return None

    @staticmethod
    def found(name: str, spec: ModuleSpec | None) -> ModuleSpec:
        if spec is None:
            raise ModuleNotFoundError(f"No module named {name!r}", name=name)
        return spec


def report_foreign() -> None:
    for name, module in list(sys.modules.items()):
        file = vars(module).get("__file__") if type(module) is type(sys) else None
        if isinstance(file, str) and name != "__main__" and not below(os.path.abspath(file), COPY):
            real = resolve(file)
            if in_copy(file) or (name in OWN and "site-packages" in real and not below(real, COPY)):
                with open(REPORT, "a", encoding="utf-8", errors="replace") as report:
                    report.write(f"{name} from {real}\n")
                return


def load_the_environments_own() -> None:
    here = os.path.dirname(__file__)
    spec = PathFinder.find_spec("sitecustomize", [entry for entry in sys.path if entry != here])
    if spec and spec.loader and not below(spec.origin or "", COPY):
        spec.loader.exec_module(module_from_spec(spec))


def measure() -> None:
    if "DEPONE_BOUNDS" in os.environ and sys.platform == "linux":
        import resource

        for kind, bound in zip((resource.RLIMIT_DATA, resource.RLIMIT_CPU), os.environ["DEPONE_BOUNDS"].split()):
            most = min([int(bound), *(limit for limit in resource.getrlimit(kind) if limit >= 0)])
            resource.setrlimit(kind, (most, most))
    if "DEPONE_PROBES" in os.environ:
        import depone_recorder
        import depone_watch

        depone_watch.RECORDERS.append(depone_recorder.start(os.environ["DEPONE_PROBES"]))
    if "DEPONE_WATCH" in os.environ:
        import depone_watch

        depone_watch.start(os.environ["DEPONE_WATCH"])


if COPY:
    sys.path[:] = [in_copy(entry) or entry for entry in sys.path]
    sys.meta_path.insert(0, Redirect)
    atexit.register(report_foreign)
    load_the_environments_own()
    measure()
