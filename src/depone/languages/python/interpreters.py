"""Lists the Python environments that may be a project's, in the places where each tool keeps them."""

import base64
import glob
import hashlib
import os
import re
import shutil
import sys
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from depone.languages.job import read_report
from depone.system.git.worktree import interpreter_in

# The environments of tox, nox and Hatch that run tests are usually named for that, or for a Python.
_FOR_TESTS = re.compile(r"(hatch-)?(py|test|unit|default|\d)")


def own(root: str, checkouts: Sequence[Path], env: Mapping[str, str]) -> list[Path]:
    """Return the interpreters that belong to a package or to a folder above it, the likeliest first."""
    projects = [checkout / folder for checkout in checkouts for folder in (Path(root), *Path(root).parents)]
    environments: list[Path] = []
    for find in (_beside, _kept_by_a_tool, _of_test_tools):
        for project in projects:
            environments += find(project, env)
    return _interpreters_in(environments)


def made_by_task_runners(project: Path, env: Mapping[str, str]) -> dict[str, Path]:
    """Return the interpreter of each environment that tox or Hatch has made for a folder, by its name."""
    folders = [*_of_test_tools(project, env), *_of_hatch(project, env)]
    return {folder.name: interpreter for folder in folders for interpreter in _interpreters_in([folder])}


def active(env: Mapping[str, str]) -> list[Path]:
    """Return the interpreter of the virtual environment that the user has activated, if there is one."""
    if not env.get("VIRTUAL_ENV"):
        return []
    return _interpreters_in([Path(env["VIRTUAL_ENV"])])


def on_path(env: Mapping[str, str]) -> Iterator[Path]:
    for entry in env.get("PATH", "").split(os.pathsep):
        program = shutil.which("python3", path=entry) or shutil.which("python", path=entry)
        if program:
            yield Path(program).absolute()


def _interpreters_in(environments: Sequence[Path]) -> list[Path]:
    found = []
    for environment in dict.fromkeys(environments):
        interpreter = interpreter_in(environment) if os.access(environment, os.X_OK) else None
        if interpreter:
            found.append(interpreter)
    return found


def _beside(project: Path, env: Mapping[str, str]) -> list[Path]:
    """Return the environments that lie in a project's folder, under any name."""
    found = [project / ".venv", project / "venv"]
    if env.get("UV_PROJECT_ENVIRONMENT"):
        found.insert(0, project / env["UV_PROJECT_ENVIRONMENT"])
    for marker in ("*/pyvenv.cfg", "*/conda-meta", ".venvs/*/pyvenv.cfg", ".direnv/*/pyvenv.cfg"):
        found += [path.parent for path in _matching(project, marker)]
    return found + _tests_first(_matching(project, ".pixi/envs/*"))


def _of_test_tools(project: Path, env: Mapping[str, str]) -> list[Path]:
    found = [path for pattern in (".tox/*", ".nox/*", ".hatch/*") for path in _matching(project, pattern)]
    # tox builds packages in an environment whose name begins with a dot.
    return _tests_first([path for path in found if not path.name.startswith(".")])


def _kept_by_a_tool(project: Path, env: Mapping[str, str]) -> list[Path]:
    found: list[Path] = []
    for find in (_of_pdm, _of_poetry, _of_pipenv, _of_hatch, _of_conda, _of_pyenv):
        found += find(project, env)
    return found


def _of_pdm(project: Path, env: Mapping[str, str]) -> list[Path]:
    interpreter = read_report(project / ".pdm-python").strip()
    if not interpreter:
        return []
    return [(project / interpreter).parent.parent]


def _of_poetry(project: Path, env: Mapping[str, str]) -> list[Path]:
    cache = _folder(env, "POETRY_CACHE_DIR", _user_folder(env, "XDG_CACHE_HOME", ".cache", "Caches") / "pypoetry")
    home = cache / "virtualenvs"
    settings = _user_folder(env, "XDG_CONFIG_HOME", ".config", "Application Support") / "pypoetry/config.toml"
    for file in (settings, project / "poetry.toml"):
        configured = re.search(r'^\[virtualenvs\][^\[]*^path *= *"(.+)"', read_report(file), re.MULTILINE)
        if configured:
            home = project / os.path.expanduser(configured[1].replace("{cache-dir}", str(cache)))
    home = _folder(env, "POETRY_VIRTUALENVS_PATH", home)
    found = _matching(home, f"*-{_short_hash(project)}-py*")

    # `poetry env use` notes its choice here.
    chosen = re.search(rf'-{_short_hash(project)}"?\]\s*minor = "([\d.]+)"', read_report(home / "envs.toml"))
    if chosen:
        found.sort(key=lambda path: not path.name.endswith(f"py{chosen[1]}"))
    return found


def _of_pipenv(project: Path, env: Mapping[str, str]) -> list[Path]:
    """Pipenv and virtualenvwrapper note the project's folder in each environment."""
    data = _folder(env, "XDG_DATA_HOME", _home(env) / ".local/share")
    homes = [data / "virtualenvs", _folder(env, "WORKON_HOME", _home(env) / ".virtualenvs")]
    notes = [note for home in homes for note in _matching(home, "*/.project")]
    return [note.parent for note in notes if read_report(note).strip() in (str(project), str(project.resolve()))]


def _of_hatch(project: Path, env: Mapping[str, str]) -> list[Path]:
    usual = _user_folder(env, "XDG_DATA_HOME", ".local/share", "Application Support") / "hatch"
    home = _folder(env, "HATCH_DATA_DIR", usual)
    return _tests_first(_matching(home, f"env/virtual/*/{_short_hash(project)}/*"))


def _of_conda(project: Path, env: Mapping[str, str]) -> list[Path]:
    names = []
    for file in _matching(project, "environment*.y*ml"):
        names += re.findall(r"""^name: *["']?([\w.-]+)""", read_report(file).removeprefix("\ufeff"), re.MULTILINE)
    if not names:
        return []
    known = [Path(line) for line in read_report(_home(env) / ".conda/environments.txt").splitlines()]
    return [path for path in known if path.name in names]


def _of_pyenv(project: Path, env: Mapping[str, str]) -> list[Path]:
    versions = _folder(env, "PYENV_ROOT", _home(env) / ".pyenv") / "versions"
    named = [versions / name for name in read_report(project / ".python-version").split()]
    return [path for path in named if os.path.exists(path / "pyvenv.cfg")]


def _short_hash(project: Path) -> str:
    """Return the part of an environment's name by which Poetry and Hatch tell one project's folder from another."""
    digest = hashlib.sha256(os.fsencode(project.resolve())).digest()
    return base64.urlsafe_b64encode(digest).decode()[:8]


def _tests_first(environments: list[Path]) -> list[Path]:
    return sorted(environments, key=lambda path: _FOR_TESTS.match(path.name) is None)


def _matching(folder: Path, pattern: str) -> list[Path]:
    return [folder / name for name in sorted(glob.glob(pattern, root_dir=folder, include_hidden=True))]


def _home(env: Mapping[str, str]) -> Path:
    return _folder(env, "HOME", Path.home())


def _folder(env: Mapping[str, str], variable: str, usual: Path) -> Path:
    if env.get(variable):
        return Path(env[variable]).expanduser()
    return usual


def _user_folder(env: Mapping[str, str], variable: str, on_linux: str, on_macos: str) -> Path:
    if sys.platform == "darwin":
        return _home(env) / "Library" / on_macos
    return _folder(env, variable, _home(env) / on_linux)
