"""Finds the project's Python, and makes it import the scratch copy."""

import json
import os
import shutil
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from depone.core.runs import Problem
from depone.languages.job import Job, read_report
from depone.system import process
from depone.system.git.worktree import interpreter_in

PROBES = Path(__file__).parent / "probes"
# Prints the version, whether pytest is there, and each folder beyond the standard library from which code is imported.
_DESCRIBE = """
import glob, importlib.util, json, os, sys
standard = os.path.dirname(os.__file__)
folders = [path for path in sys.path[1:] if path.endswith("-packages") or not path.startswith(standard)]
for folder in list(folders):
    for origin in glob.glob(os.path.join(glob.escape(folder), "*.dist-info", "direct_url.json")):
        with open(origin, encoding="utf-8") as file:
            installed = json.load(file)
        if installed.get("dir_info", {}).get("editable"):
            from urllib.parse import unquote
            folders.append(unquote(installed["url"][len("file://"):]))
print(json.dumps([sys.version.split()[0], importlib.util.find_spec("pytest") is not None, sorted(set(folders))]))
"""


@dataclass(frozen=True)
class Python:
    path: str
    version: str
    has_pytest: bool
    libraries: tuple[str, ...]


def find(root: str, checkouts: Sequence[Path], env: dict[str, str]) -> Python | None:
    """The package's or the repository's own environment, else the active one."""
    for path, chosen in _candidates(root, checkouts, env):
        said = process.run(
            [str(path), "-B", "-c", _DESCRIBE], cwd=PROBES, env=env, seconds=60, keep=2**24, stderr=False
        )
        if said.code == 0:
            version, has_pytest, libraries = json.loads(said.output.splitlines()[-1])
            # A launcher such as uvx puts Depone's own environment on PATH. One with pytest in it is a project's.
            if chosen or has_pytest or sys.prefix == sys.base_prefix or not path.is_relative_to(sys.prefix):
                return Python(str(path), version, has_pytest, tuple(libraries))
    return None


def _candidates(root: str, checkouts: Sequence[Path], env: dict[str, str]) -> Iterator[tuple[Path, bool]]:
    for checkout in checkouts:
        for folder in (Path(root), *Path(root).parents):
            for name in (".venv", "venv"):
                if found := interpreter_in(checkout / folder / name):
                    yield found, True
    if env.get("VIRTUAL_ENV") and (found := interpreter_in(Path(env["VIRTUAL_ENV"]))):
        yield found, True
    for entry in env.get("PATH", "").split(os.pathsep):
        if program := shutil.which("python3", path=entry) or shutil.which("python", path=entry):
            yield Path(program).absolute(), False


def variables(job: Job) -> dict[str, str]:
    """The environment in which the project's modules come from the copy."""
    sources = [folder / "src" for folder in (job.folder, job.copy) if not (folder / "src/__init__.py").exists()]
    path = [str(PROBES), *(str(folder) for folder in sources if folder.is_dir()), job.env.get("PYTHONPATH", "")]
    found = {
        "PYTHONPATH": os.pathsep.join(dict.fromkeys(filter(None, path))),
        "PYTHONDONTWRITEBYTECODE": "1",
        "DEPONE_COPY": str(job.copy),
        "DEPONE_CHECKOUTS": os.pathsep.join(str(checkout.resolve()) for checkout in job.checkouts),
        "DEPONE_PACKAGES": " ".join(sorted(_changed_packages(job))[:1000]),
        "DEPONE_FOREIGN": str(job.out / "foreign"),
    }
    if job.program:
        found["PATH"] = os.pathsep.join([os.path.dirname(job.program), job.env.get("PATH", "")])
    return found


def _changed_packages(job: Job) -> set[str]:
    names = set()
    for changed in job.changed:
        path = top = job.copy / changed
        while top.parent != job.copy and (top.parent / "__init__.py").exists():
            top = top.parent
        if path.suffix == ".py" and (top != path or top.parent.name in ("src", "lib")):
            names.add(top.stem)
    return names


def foreign_code(job: Job) -> Problem | None:
    loaded = read_report(job.out / "foreign").partition("\n")[0]
    if not loaded:
        return None
    return Problem(
        kind="foreign_code",
        detail=f"The tests loaded {loaded}, which is not the code under test.",
        remedy="Install the project in editable mode (`pip install -e .`), or uninstall the copy that shadows it.",
    )
