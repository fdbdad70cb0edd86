"""Finds the project's Python, and makes it import the scratch copy."""

import json
import os
import re
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from depone.core.runs import Problem
from depone.languages.job import Job, read_report
from depone.languages.python import interpreters
from depone.languages.roles import role_of
from depone.system import process
from depone.system.git.worktree import interpreter_in

# The variable that names the interpreter which the policy or a flag has chosen.
CHOSEN = "DEPONE_PYTHON"
PROBES = Path(__file__).parent / "probes"
_MOST_ENVIRONMENTS_TRIED = 12
_MOST_PACKAGES_NAMED = 1000
_INSTALLS_NOTHING = re.compile(r"^(skipsdist|no_package) *= *true", re.MULTILINE | re.IGNORECASE)
# Prints the version, whether pytest is there, each folder beyond the standard library from which code is imported, and
# each place from which a package was installed.
_DESCRIBE = """
import glob, importlib.util, json, os, sys
standard = os.path.dirname(os.__file__)
folders = [path for path in sys.path[1:] if path.endswith("-packages") or not path.startswith(standard)]
origins = [folder for folder in folders if not folder.endswith("-packages")]
for folder in list(folders):
    for origin in glob.glob(os.path.join(glob.escape(folder), "*.dist-info", "direct_url.json")):
        from urllib.parse import unquote
        with open(origin, encoding="utf-8") as file:
            installed = json.load(file)
        origins.append(unquote(installed["url"][len("file://"):]))
        if installed.get("dir_info", {}).get("editable"):
            folders.append(origins[-1])
has_pytest = importlib.util.find_spec("pytest") is not None
print(json.dumps([sys.version.split()[0], has_pytest, sorted(set(folders)), origins]))
"""


@dataclass(frozen=True)
class Python:
    """`libraries` are the folders from which it imports, and `origins` those from which packages were installed."""

    path: str
    version: str
    has_pytest: bool
    libraries: tuple[str, ...]
    origins: tuple[str, ...] = ()

    def has_project(self, root: str, checkouts: Sequence[Path]) -> bool:
        """Return whether the package at `root`, or one inside it, is installed in this environment."""
        homes = [(checkout / root).resolve() for checkout in checkouts]
        return any(Path(origin).resolve().is_relative_to(home) for origin in self.origins for home in homes)


def find(root: str, checkouts: Sequence[Path], env: dict[str, str], *, needs_pytest: bool = True) -> Python | None:
    """Return the best of the project's own environments and the active one, or else the first Python on PATH."""
    if env.get(CHOSEN):
        chosen = checkouts[0] / env[CHOSEN]
        return describe(interpreter_in(chosen) or chosen, env) if chosen.exists() else None
    own = interpreters.own(root, checkouts, env)[:_MOST_ENVIRONMENTS_TRIED]
    usable = []
    for path in dict.fromkeys([*own, *interpreters.active(env)]):
        python = describe(path, env)
        if python is None:
            continue
        has_runner = python.has_pytest or not needs_pytest
        if has_runner and python.has_project(root, checkouts):
            return python
        usable.append(python)

    # The active environment may be another project's, so its pytest counts for less than the project's own packages.
    for python in usable:
        if Path(python.path) in own and python.has_pytest:
            return python
    if usable:
        return usable[0]
    return _first_on_path(env)


def describe(path: Path, env: dict[str, str]) -> Python | None:
    """Return what an interpreter has, or None if it does not start."""
    command = [str(path), "-B", "-c", _DESCRIBE]
    said = process.run(command, cwd=PROBES, env=env, seconds=60, keep=2**24, stderr=False)
    if said.code != 0:
        return None
    version, has_pytest, libraries, origins = json.loads(said.output.splitlines()[-1])
    return Python(str(path), version, has_pytest, tuple(libraries), tuple(origins))


def _first_on_path(env: dict[str, str]) -> Python | None:
    for path in interpreters.on_path(env):
        python = describe(path, env)
        if python is None:
            continue
        # A launcher such as uvx puts Depone's own environment on PATH. One with pytest in it is a project's.
        is_depones_own = sys.prefix != sys.base_prefix and path.is_relative_to(sys.prefix)
        if python.has_pytest or not is_depones_own:
            return python
    return None


def built_site(job: Job) -> Path:
    """Return the folder for the files of a built wheel that have no place in the tree."""
    return job.copy.parent / ".depone-site"


def variables(job: Job) -> dict[str, str]:
    """Return the variables with which the project's modules come from the copy."""
    path = [str(PROBES)]
    for folder in (job.folder / "src", job.copy / "src"):
        if folder.is_dir() and not (folder / "__init__.py").exists():
            path.append(str(folder))
    if job.env.get("PYTHONPATH"):
        path.append(job.env["PYTHONPATH"])
    packages = _changed_packages(job)
    found = {
        "PYTHONPATH": os.pathsep.join(dict.fromkeys(path)),
        "PYTHONDONTWRITEBYTECODE": "1",
        "DEPONE_COPY": str(job.copy),
        "DEPONE_FOLDER": str(job.folder),
        "DEPONE_BUILT": str(built_site(job)),
        "DEPONE_CHECKOUTS": os.pathsep.join(str(checkout.resolve()) for checkout in job.checkouts),
        "DEPONE_PACKAGES": " ".join(sorted(packages)[:_MOST_PACKAGES_NAMED]),
        "DEPONE_FOREIGN": str(job.out / "foreign"),
        # The stand-in for an environment puts this back, where a Makefile has set a PYTHONPATH of its own.
        "DEPONE_PYTHONPATH": str(PROBES),
    }
    if job.suite.task_runner:
        found["DEPONE_AS_INSTALLED"] = " ".join(_modules_to_install(job)[:_MOST_PACKAGES_NAMED])
    if job.program:
        programs = [os.path.dirname(job.program), job.env.get("PATH", "")]
        if (built_site(job) / ".bin").is_dir():
            programs.insert(0, str(built_site(job) / ".bin"))
        found["PATH"] = os.pathsep.join(programs)
    return found


def _modules_to_install(job: Job) -> list[str]:
    """Return the modules and packages in the suite's folder that a task runner would install before its steps."""
    settings = "\n".join(read_report(job.folder / name) for name in ("tox.ini", "tox.toml"))
    has_a_build = any((job.folder / name).is_file() for name in ("pyproject.toml", "setup.py"))
    if not has_a_build or _INSTALLS_NOTHING.search(settings):
        return []
    files = [*job.folder.glob("*.py"), *job.folder.glob("*/__init__.py")]
    paths = [file.relative_to(job.folder) for file in files]
    return sorted(Path(path.parts[0]).stem for path in paths if role_of(path.as_posix()) == "source")


def _changed_packages(job: Job) -> set[str]:
    """Return the top-level names under which the changed files are imported."""
    names = set()
    for changed in job.changed:
        path = job.copy / changed
        top = path
        while top.parent != job.copy and (top.parent / "__init__.py").exists():
            top = top.parent
        if path.suffix == ".py" and (top != path or top.parent.name in ("src", "lib")):
            names.add(top.stem)
    return names


def foreign_code(job: Job) -> Problem | None:
    """Return a problem if the job's processes have loaded the project's code from outside the copy."""
    loaded = read_report(job.out / "foreign").partition("\n")[0]
    if not loaded:
        return None
    return Problem(
        kind="foreign_code",
        detail=f"The tests loaded {loaded}, which is not the code under test.",
        remedy="Install the project in editable mode (`pip install -e .`), or uninstall the copy that shadows it.",
    )
