"""The builds of Python projects that have native code: setuptools, meson-python, scikit-build and maturin."""

import importlib.util
import json
import posixpath
import re
import shlex
import shutil
import tomllib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from depone.guard.paths import inside
from depone.languages import outputs
from depone.languages.building import Build, Demand, Sources, joined, start
from depone.languages.imports import folders_above
from depone.languages.job import Job, Report, read_report
from depone.languages.python import environment as python_env
from depone.languages.python import wheels
from depone.languages.roles import TEST_SIDE, role_of
from depone.system.process import Finished

_MANIFESTS = ("pyproject.toml", "setup.py")
_NATIVE_BACKENDS = ("mesonpy", "scikit_build_core", "maturin", "py_build_cmake")
_DECLARES_EXTENSIONS = re.compile(r"ext[-_]modules|cffi_modules|rust_extensions|cythonize|mypycify|skbuild")
_COMPILES_PYTHON = re.compile(r"cffi_modules|mypyc|skbuild|cythonize[\s\S]*\.py\b")
_NATIVE_SOURCE = re.compile(
    r".*\.(c|h|cc|cpp|cxx|hpp|pyx|pxd|pxi|rs|f|f90|cu|m|cmake)|meson\.(build|options)|CMakeLists\.txt|Cargo\.toml"
    r"|setup\.py|pyproject\.toml"
)
_COMPILE_ERROR = re.compile(r"^(?:\.\./)*([^\s:]+):\d+(?::\d+)?: (?:fatal )?error\b", re.MULTILINE)
_NO_MODULE = re.compile(r"^ModuleNotFoundError: No module named '(\w+)", re.MULTILINE)
_NO_COMPILER = re.compile(
    r"command '[^']+' failed: (No such file|Permission)|No such file or directory: '\S*(cc|\+\+|clang)'"
    r"|Unknown compiler|No CMAKE_\w+_COMPILER could be found|Could not find (the )?compiler|linker `\w+` not found"
)
_NO_RUST = re.compile(r"can't find Rust compiler|Cargo, the Rust package manager, is not installed")
_NO_BUILD_TOOL = re.compile(
    r'meson executable "\w+" not found|Could not find (ninja|CMake)|(CMake|Ninja)NotFoundError'
    r"|Unable to find `maturin`|No such file or directory: 'maturin'|Program '?cython.* not found"
)
# This is how setuptools declines settings that only a newer version knows.
_TOO_OLD = re.compile(r"invalid pyproject\.toml config")


class NativeBuild(Build):
    """Compiles a project's extension modules in the project's interpreter, and installs nothing."""

    def __init__(self, sources: Sources, folder: str, system: dict[str, Any], made: Sequence[str]) -> None:
        self._sources = sources
        self._backend = str(system.get("build-backend") or "setuptools.build_meta")
        self._backend_path = system.get("backend-path") or []
        self._requires = [str(one) for one in system.get("requires") or ["setuptools"]]
        self._is_setuptools = self._backend.startswith("setuptools.")
        command = "setup.py build_ext --inplace" if self._is_setuptools else f"{self._backend}.build_wheel"
        super().__init__(folder, command, made)

    def is_needed(self, demand: Demand, later: Sequence[Build]) -> bool:
        if demand.suite.language not in ("python", "command"):
            return False
        if inside(demand.suite.root, self.folder) or demand.covers(joined(self.folder, "setup.py")):
            return True
        # Another package of the repository may import this one.
        names = "|".join(map(re.escape, self._top_level_names()))
        importers = self._sources.matching(rf"^\s*(from|import) ({names})\b", ["*.py"])
        return any(map(demand.covers, importers))

    def _top_level_names(self) -> set[str]:
        name = _table(_settings(self._sources, self.folder), "project").get("name") or posixpath.basename(self.folder)
        names = {str(name).replace("-", "_")}
        for path in self._sources.paths:
            package = re.fullmatch(r"(?:src/|python/)?(\w+)/__init__\.py", path.removeprefix(f"{self.folder}/"))
            if package and inside(path, self.folder) and role_of(path) == "source":
                names.add(package[1])
        return names

    def signs(self) -> Sequence[str]:
        return []

    def reads(self, path: str) -> bool:
        if role_of(path) in (*TEST_SIDE, "docs"):
            return _NATIVE_SOURCE.fullmatch(posixpath.basename(path)) is not None
        if not self._only_compiles_c or not path.endswith(".py"):
            return True
        return joined(posixpath.dirname(path), "__init__.py") not in self._sources.paths

    @property
    def _only_compiles_c(self) -> bool:
        """Whether the modules of the project's packages can be left out of the build's inputs."""
        manifests = [self._sources.text(joined(self.folder, name)) for name in _MANIFESTS]
        return self._is_setuptools and not any(map(_COMPILES_PYTHON.search, manifests))

    def run(self, job: Job, demand: Demand) -> Report | None:
        if not job.program:
            return None
        finished = self._build(job)
        if finished.code is None:
            return Report(finished, complete=False)
        if finished.code == 0 and not self._lost_an_extension(job, demand, finished):
            return None
        if not self._is_essential(demand):
            return None
        return self._for_want_of_a_tool(job, finished) or self.failed(finished)

    def _build(self, job: Job) -> Finished:
        folder = job.out / f"native-{len(list(job.out.glob('native-*')))}"
        folder.mkdir()
        order = {
            "backend": self._backend,
            "backend_path": self._backend_path,
            "folder": str(folder),
            "setuptools": _lend_setuptools(folder / "lent"),
        }
        # Cargo keeps its own record of what is up to date, so the dependencies of a crate are compiled once.
        env = {"CARGO_TARGET_DIR": str(job.build_cache / "cargo"), "MATURIN_NO_INSTALL_RUST": "1", "PIP_NO_INDEX": "1"}
        finished = start(job, self.folder, [job.program, "-m", "depone_build", json.dumps(order)], env)

        uv = shutil.which("uv", path=job.env.get("PATH"))
        if uv and finished.code not in (0, None) and self._lacks_a_requirement(finished):
            # An install by uv has left the build's requirements in uv's cache, and not in the environment.
            command = [uv, "build", "--wheel", "--offline", "--python", job.program, "--out-dir", str(folder), "."]
            isolated = start(job, self.folder, command, env)
            if isolated.code == 0 or "The build backend returned an error" in isolated.output:
                finished = isolated
        for wheel in folder.glob("*.whl"):
            wheels.lay_out(wheel, job.copy, self.folder, self._sources.paths, python_env.built_site(job))
        return finished

    def _is_essential(self, demand: Demand) -> bool:
        """Return whether the tests mean nothing without the build.

        Some users never compile a project's optional speed-ups, and a change to its Python does not need them.
        """
        if not self._is_setuptools or any(map(outputs.is_compiled, self.outputs)):
            return True
        own = [path for path in demand.changed if inside(path, self.folder) and not path.endswith("pyproject.toml")]
        return any(_NATIVE_SOURCE.fullmatch(posixpath.basename(path)) for path in own)

    def _lost_an_extension(self, job: Job, demand: Demand, finished: Finished) -> bool:
        """Return whether a build has gone on without an optional extension, which would turn tests into skips."""
        at_fault = {joined(self.folder, path) for path in _COMPILE_ERROR.findall(finished.output)}
        at_fault.intersection_update(self._sources.paths)
        if not at_fault and not _NO_COMPILER.search(finished.output):
            return False
        expected = [job.copy / path for path in self.outputs if path.endswith((".so", ".pyd"))]
        if at_fault.intersection(demand.changed) or not expected:
            return True
        return not all(any(path.parent.glob(f"{path.name.partition('.')[0]}.*{path.suffix}")) for path in expected)

    def _lacks_a_requirement(self, finished: Finished) -> bool:
        if _NO_BUILD_TOOL.search(finished.output) or _TOO_OLD.search(finished.output):
            return True
        # Without Cython, setuptools looks for the C file that Cython would have written.
        for stem in re.findall(r"([\w/.-]+)\.(?:c|cpp): No such file", finished.output):
            if joined(self.folder, f"{stem}.pyx") in self._sources.paths:
                return True
        return _NO_MODULE.search(finished.output) is not None

    def _for_want_of_a_tool(self, job: Job, finished: Finished) -> Report | None:
        if "Python.h: No such file" in finished.output or "'Python.h' file not found" in finished.output:
            return self.unavailable(finished, "Python's headers are not installed", "Install python3-dev.")
        if _NO_RUST.search(finished.output):
            return self.unavailable(finished, "Rust is not installed", "Install Rust, or add cargo to PATH.")
        if self._lacks_a_requirement(finished):
            reason = f"its requirements are not installed in {job.program}"
            return self.unavailable(finished, reason, f"Install them: `{self._install_command(job)}`.")
        if _NO_COMPILER.search(finished.output):
            remedy = "Install a C compiler (`apt install build-essential`, or `xcode-select --install` on macOS)."
            return self.unavailable(finished, "no compiler was found", remedy)
        return None

    def _install_command(self, job: Job) -> str:
        packages = list(self._requires)
        # These backends ask for their programs only once they have started.
        if self._backend.startswith("scikit_build_core"):
            packages += ["cmake", "ninja"]
        elif self._backend.startswith("mesonpy"):
            packages.append("ninja")
        if re.search(r"^uv *=", read_report(Path(job.program).parent.parent / "pyvenv.cfg"), re.MULTILINE):
            return shlex.join(["uv", "pip", "install", "--python", job.program, *packages])
        return shlex.join([job.program, "-m", "pip", "install", *packages])


def native_builds(sources: Sources) -> list[Build]:
    """Return a build for each of a tree's Python projects that has native code."""
    folders = {posixpath.dirname(path) for path in sources.named(*_MANIFESTS)}
    builds: list[Build] = []
    for folder in sorted(folders):
        if not sources.may_be_tested(joined(folder, "pyproject.toml")):
            continue
        settings = _settings(sources, folder)
        if _is_native(sources, folder, settings):
            own = [path for path in sources.ignored if _nearest(path, folders) == folder]
            made = [path for path in own if _is_output(sources, path, folder)]
            builds.append(NativeBuild(sources, folder, _table(settings, "build-system"), made))
    return builds


def _is_native(sources: Sources, folder: str, settings: dict[str, Any]) -> bool:
    backend = str(_table(settings, "build-system").get("build-backend", "setuptools"))
    if backend.startswith(_NATIVE_BACKENDS):
        return True
    if backend.startswith("setuptools"):
        return any(_DECLARES_EXTENSIONS.search(sources.text(joined(folder, name))) for name in _MANIFESTS)
    # Poetry, Hatch and others compile through a script or a hook, so only what they have left shows it.
    for path in sources.ignored:
        is_in_a_package = joined(posixpath.dirname(path), "__init__.py") in sources.paths
        if inside(path, folder) and is_in_a_package and re.search(r"\.(cpython-[\w-]+|abi3)\.so$|\.pyd$", path):
            return True
    return False


def _is_output(sources: Sources, path: str, folder: str) -> bool:
    """Return whether an ignored path is an extension module, Cython's C, or the build's own folder."""
    stem, suffix = posixpath.splitext(path)
    if suffix in (".c", ".cpp", ".h"):
        return f"{stem}.pyx" in sources.paths or f"{stem}.py" in sources.paths
    if suffix in (".so", ".pyd"):
        # A library of another kind, such as libcalc.so, may be a Makefile's work.
        name = posixpath.basename(path)
        return not name.startswith("lib") or name.count(".") > 1
    return path in (joined(folder, name) for name in ("build", "_build", "builddir", "_skbuild"))


def _nearest(path: str, folders: set[str]) -> str | None:
    for folder in folders_above(path):
        if folder in folders:
            return folder
    return None


def _settings(sources: Sources, folder: str) -> dict[str, Any]:
    try:
        return tomllib.loads(sources.text(joined(folder, "pyproject.toml")).removeprefix("\ufeff"))
    except tomllib.TOMLDecodeError:
        return {}


def _table(settings: dict[str, Any], name: str) -> dict[str, Any]:
    table = settings.get(name)
    return table if isinstance(table, dict) else {}


def _lend_setuptools(place: Path) -> str:
    """Return a folder from which another interpreter can import Depone's setuptools, and none of its other packages."""
    place.mkdir()
    spec = importlib.util.find_spec("setuptools")
    if spec and spec.origin:
        packages = Path(spec.origin).parent.parent
        for pattern in ("setuptools", "setuptools-*.dist-info", "_distutils_hack", "pkg_resources"):
            for part in packages.glob(pattern):
                (place / part.name).symlink_to(part)
    return str(place)
