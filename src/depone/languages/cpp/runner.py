"""CMake and CTest, observed through shims that ask CTest for a JUnit report."""

import os
import re
import shlex
from collections.abc import Sequence
from pathlib import Path

from depone.core.runs import Problem
from depone.languages.cpp import results
from depone.languages.cpp.sources import Sources
from depone.languages.cpp.suites import options_for_tests, options_in_cache
from depone.languages.job import Job, Report, Toolchain, load_failure, program_on_path, read_report, write_shim
from depone.languages.observing_runner import ObservingRunner, in_folder, line_matching, read_xml, unavailable
from depone.languages.suites import Suite
from depone.system.process import Finished

_FIRST_WITH_JUNIT = (3, 21)
# CTest keeps only the first kilobyte of what a passing test prints, and the results inside a program are read from it.
_KEEP_OUTPUT = ("--test-output-size-passed", "20000000", "--test-output-size-failed", "20000000")
_MISSING = re.compile(
    r"Could NOT find \w+ \(missing|Could not find a package configuration file|No CMAKE_\w+_COMPILER could be found"
    r"|unable to find a build program|A required package was not found|or higher is required"
    r"|Failed to clone repository|Each download failed|Build step for \S+ failed"
)
_COMPILE_ERROR = re.compile(r":\d+(:\d+)?: (fatal )?error\b|undefined reference to|Undefined symbols|ld: error")
_BUILD_FOLDER = "depone-build"
_DEEPEST_BUILD_FOLDER = 3

# `make test` in a build folder starts CTest by its full path, and takes its arguments from a variable of CMake's.
_CMAKE_SHIM = """: > {mark}
case "$1" in
  --build | --install | --version | --help* | --workflow | --open | --find-package | -E | -P | "") exec "$real" "$@" ;;
esac
for word; do [ "$word" != -P ] || exec "$real" "$@"; done
exec "$real" "$@" --no-warn-unused-cli {variable}"""
_CTEST_SHIM = """for word; do
  shift
  case "$word" in
    -N | --show-only* | --version | --help* | --print-labels) only_lists=1 ;;
    --stop-on-failure) continue ;;
  esac
  set -- "$@" "$word"
done
[ -z "$only_lists" ] || exec "$real" "$@"
exec "$real" "$@" {keep_output} --output-junit {folder}/$$.xml"""


class CppRunner(ObservingRunner):
    def toolchain(self, suite: Suite, checkouts: Sequence[Path], env: dict[str, str]) -> Toolchain | Problem:
        tools = program_on_path("cmake", "--version", suite, env)
        if isinstance(tools, Problem):
            return tools
        version = tools.fingerprint.partition("\n")[0]
        numbers = tuple(int(number) for number in re.findall(r"\d+", version)[:2])
        if numbers < _FIRST_WITH_JUNIT:
            return unavailable(f"CTest writes no JUnit report in {version}.", "Install CMake 3.21 or later.")
        fingerprint = " ".join([version, *_users_options(checkouts[0], suite.root)])
        return Toolchain(tools.program, f"{tools.program} ({version})", fingerprint, suite.calls)

    def run(self, job: Job) -> Report:
        options = options_for_tests(read_report(job.folder / "CMakeLists.txt"))
        options += _users_options(job.checkouts[0], job.suite.root)
        steps = [
            ["cmake", "-S", ".", "-B", _BUILD_FOLDER, *options],
            ["cmake", "--build", _BUILD_FOLDER, "--parallel", str(os.cpu_count() or 1)],
            ["ctest", "--test-dir", _BUILD_FOLDER, *job.call.args],
        ]
        return self.report(job, self.start(job, " && ".join(map(shlex.join, steps))))

    def observe(self, job: Job) -> dict[str, str]:
        folder = _reports_folder(job)
        folder.mkdir(exist_ok=True)
        arguments = ";".join([*_KEEP_OUTPUT, "--output-junit", str(folder / "target.xml")])
        variable = shlex.quote(f"-DCMAKE_CTEST_ARGUMENTS={arguments}")
        write_shim(job, "cmake", _CMAKE_SHIM.format(mark=shlex.quote(str(folder / "cmake-ran")), variable=variable))
        write_shim(
            job, "ctest", _CTEST_SHIM.format(keep_output=" ".join(_KEEP_OUTPUT), folder=shlex.quote(str(folder)))
        )
        return {}

    def observed(self, job: Job, finished: Finished) -> list[Report]:
        folder = _reports_folder(job)
        paths = sorted(folder.glob("*.xml"))
        if paths:
            sources = Sources(job)
            return [_report(finished, path, sources) for path in paths]
        if finished.code == 0 or not (folder / "cmake-ran").exists():
            return []
        return _failed_build(job, finished)


def _users_options(checkout: Path, root: str) -> list[str]:
    """Return the options with which the user last configured a project, in a build folder inside it."""
    folder = (checkout / root).resolve()
    caches = [
        path for depth in range(_DEEPEST_BUILD_FOLDER + 1) for path in folder.glob("*/" * depth + "CMakeCache.txt")
    ]
    for cache in sorted(filter(Path.is_file, caches), key=os.path.getmtime, reverse=True):
        text = read_report(cache)
        home = re.search(r"^CMAKE_HOME_DIRECTORY:INTERNAL=([^\r\n]*)", text, re.MULTILINE)
        if home and Path(home[1]).resolve() == folder:
            # A path into the checkout would lead the build out of its copy.
            options = options_in_cache(text).items()
            return [f"-D{name}={value}" for name, value in options if str(checkout.resolve()) not in value]
    return []


def _reports_folder(job: Job) -> Path:
    return job.out / "ctest"


def _report(finished: Finished, path: Path, sources: Sources) -> Report:
    root = read_xml(path)
    if root is None:
        return Report(finished, complete=False)
    report = Report(finished)
    for element in root.iter("testcase"):
        report.cases.extend(results.cases_of(element, sources))
    return report


def _failed_build(job: Job, finished: Finished) -> list[Report]:
    """Return the report of a command that never came to CTest, if the build is the reason."""
    output = finished.output
    # What CMake prints before its first error may be about packages that the project can do without.
    _, heading, errors = output.partition("CMake Error")
    missing = line_matching(_MISSING, errors)
    if missing:
        remedy = f"Install what is missing, until `cmake -B build` succeeds{in_folder(job)}."
        return [
            Report(finished, problem=unavailable(f"CMake lacks something that the project needs: {missing}", remedy))
        ]
    compile_error = line_matching(_COMPILE_ERROR, output)
    if compile_error:
        return [Report(finished, [load_failure(compile_error)])]
    if heading:
        return [Report(finished, [load_failure(heading + errors.partition("\n\n")[0])])]
    return []


RUNNER = CppRunner()
