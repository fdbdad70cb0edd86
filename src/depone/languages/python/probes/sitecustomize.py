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
FOLDER = os.environ.get("DEPONE_FOLDER", COPY)
BUILT = os.environ.get("DEPONE_BUILT", "")
CHECKOUTS = [path for path in os.environ.get("DEPONE_CHECKOUTS", "").split(os.pathsep) if path]
OWN = set(os.environ.get("DEPONE_PACKAGES", "").split())
# tox and Hatch would have installed these from the folder, which is therefore not on the path.
AS_INSTALLED = set(os.environ.get("DEPONE_AS_INSTALLED", "").split())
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
    """Stands before the other finders, and leads what they find in the checkout to the same place in the copy."""

    known_path: tuple[str, ...] = ()

    @classmethod
    def find_spec(cls, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        if cls.known_path != tuple(sys.path):
            sys.path[:] = redirected(sys.path)
            cls.known_path = tuple(sys.path)
        if path is not None and any(map(in_copy, path)):
            return required(name, PathFinder.find_spec(name, redirected(path)))

        spec = cls.ask_the_others(name, path, target)
        if name in AS_INSTALLED and (spec is None or "site-packages" in (spec.origin or "")):
            return PathFinder.find_spec(name, [FOLDER]) or spec
        if spec is None or not spec.has_location:
            return spec
        moved = in_copy(spec.origin)
        if moved is not None:
            return required(name, spec_from_file_location(name, moved) if os.path.exists(moved) else None)
        if name in OWN and "site-packages" in (spec.origin or ""):
            # `python -m pytest` would find the folder's package before an installed copy. A console script would not.
            own = PathFinder.find_spec(name, [FOLDER])
            if own is not None and own.has_location:
                return own
        return spec

    @classmethod
    def ask_the_others(cls, name: str, path: Any, target: Any) -> ModuleSpec | None:
        finders: list[Any] = sys.meta_path
        if cls not in finders:
            return None
        for finder in finders[finders.index(cls) + 1 :]:
            if hasattr(finder, "find_spec"):
                spec: ModuleSpec | None = finder.find_spec(name, path, target)
                if spec is not None:
                    return spec
        return None


def redirected(entries: Any) -> list[str]:
    return [in_copy(entry) or entry for entry in entries]


def required(name: str, spec: ModuleSpec | None) -> ModuleSpec:
    """Return the spec. Without one, the next finder would load the user's module, so raise."""
    if spec is None:
        raise ModuleNotFoundError(f"No module named {name!r}", name=name)
    return spec


def use_the_copys_build() -> None:
    """Import what was built for this copy, and remove the hooks that would build in the user's folders instead."""
    roots = []
    listing = os.path.join(BUILT, "roots.txt")
    if BUILT and os.path.exists(listing):
        with open(listing, "rb") as file:
            roots = [os.fsdecode(line.rstrip(b"\n")) for line in file]
    installed = [index for index, entry in enumerate(sys.path) if entry.endswith("-packages")]
    position = min(installed, default=len(sys.path))
    sys.path[position:position] = [root for root in roots if root not in sys.path[:position]]
    sys.meta_path[:] = [finder for finder in sys.meta_path if not builds_the_project(finder, roots)]


def builds_the_project(finder: Any, roots: list[str]) -> bool:
    """Return whether a finder belongs to the project's editable install by meson-python or scikit-build."""
    kind = type(finder).__name__
    if kind == "MesonpyMetaFinder":
        places = [getattr(finder, "_build_path", None)]
        names = getattr(finder, "_top_level_modules", ())
    elif kind.startswith("ScikitBuild"):
        sources = getattr(finder, "known_source_files", {})
        places = [getattr(finder, "path", None), *sources.values()]
        names = [*sources, *getattr(finder, "known_wheel_files", ())]
    else:
        return False
    if any(map(in_copy, places)):
        return True
    tops = {name.partition(".")[0] for name in names}
    return any(PathFinder.find_spec(top, roots) for top in tops)


def report_foreign() -> None:
    """Note the first of the project's modules that came from the checkout, or from an installed copy."""
    for name, module in list(sys.modules.items()):
        # Any other object may run code when it is asked for an attribute.
        if type(module) is not type(sys) or name == "__main__":
            continue
        file = vars(module).get("__file__")
        if not isinstance(file, str) or below(os.path.abspath(file), COPY):
            continue
        real = resolve(file)
        is_installed_copy = name in OWN and "site-packages" in real and not below(real, COPY)
        if in_copy(file) or is_installed_copy:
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
    recorder = None
    if "DEPONE_PROBES" in os.environ:
        import depone_recorder
        import depone_watch

        recorder = depone_recorder.start(os.environ["DEPONE_PROBES"])
        depone_watch.RECORDERS.append(recorder)
    if "DEPONE_TRACE" in os.environ:
        import depone_tracer

        depone_tracer.start(os.environ["DEPONE_TRACE"], recorder)
    if "DEPONE_WATCH" in os.environ:
        import depone_watch

        depone_watch.start(os.environ["DEPONE_WATCH"])


if COPY:
    sys.path[:] = redirected(sys.path)
    use_the_copys_build()
    sys.meta_path.insert(0, Redirect)
    atexit.register(report_foreign)
    load_the_environments_own()
    measure()
    if "DEPONE_ORDERS" in os.environ:
        import depone_observer

        depone_observer.start()
