"""Observes Gradle, through an init script that listens to every test task."""

import re
import shlex
from pathlib import Path
from typing import Any

from depone.core.runs import Case, Cause, Outcome
from depone.languages.java.sources import Sources
from depone.languages.job import Job, Report, load_failure, printable, read_events, read_report, write_shim
from depone.languages.observing_runner import in_folder, line_matching, rewrite, unavailable
from depone.system.process import Finished

_INIT_SCRIPT = Path(__file__).parent / "probes/depone.init.gradle"
_OPTIONS = (
    "--continue",
    "--no-daemon",
    # The init script's listener cannot be stored in that cache.
    "-Dorg.gradle.configuration-cache=false",
    "-Dorg.gradle.unsafe.configuration-cache=false",
    "-Pkotlin.compiler.execution.strategy=in-process",
)
_OUTCOMES: dict[str, Outcome] = {"SUCCESS": "passed", "FAILURE": "failed", "SKIPPED": "skipped"}
_UNRESOLVED = re.compile(
    r"^\s*(> )?(Could not resolve all \w+ for configuration|Plugin \[id: .*\] was not found)|No cached version", re.M
)
_WRONG_JDK = re.compile(
    r"Unsupported class file major version|No matching toolchains|Cannot find a Java installation"
    r"|SDK location not found|invalid source release|Could not target platform|Minimum supported Gradle version"
)
_COMPILE_FAILED = re.compile(r"Execution failed for task '[^']*:compile\w*'")
_COMPILE_ERROR = re.compile(r"\.java:\d+: |^e: ", re.M)
_REASON_FOLLOWS = "* What went wrong:"
_WORKER_DIED = re.compile(r"Process 'Gradle Test Executor \d+' finished with non-zero exit value")


def observe(job: Job) -> dict[str, str]:
    """Make `gradle` and the project's wrappers load the init script. Return the variables that the script needs."""
    options = shlex.join(["--init-script", str(_INIT_SCRIPT), *_OPTIONS])
    write_shim(job, "gradle", f'exec "$real" {options} "$@"')
    # No variable can name an init script, and a wrapper is not looked up on PATH. So the copy's wrapper is edited.
    for wrapper in {job.copy / "gradlew", job.folder / "gradlew", *job.folder.glob("*/gradlew")}:
        first_line, _, rest = read_report(wrapper).partition("\n")
        is_in_copy = wrapper.resolve().is_relative_to(job.copy.resolve())
        if is_in_copy and first_line.startswith("#!") and options not in rest:
            rewrite(wrapper, f'{first_line}\nset -- {options} "$@"\n{rest}')
    return {"DEPONE_GRADLE_EVENTS": str(_events_file(job))}


def observed(job: Job, finished: Finished) -> Report | None:
    """Return what Gradle reported, or None if nothing shows that it ran."""
    events = read_events(_events_file(job))
    if not events and "FAILURE: Build " not in finished.output:
        return None
    kinds = [event["event"] for event in events]
    has_ended = kinds.count("start") == kinds.count("end") and not _WORKER_DIED.search(finished.output)
    report = Report(finished, _cases(job, events), complete=has_ended)
    if finished.code != 0:
        _explain_exit(job, report)
    return report


def _events_file(job: Job) -> Path:
    return job.out / "gradle.jsonl"


def _cases(job: Job, events: list[dict[str, Any]]) -> list[Case]:
    sources: dict[str, Sources] = {}
    cases = []
    for event in events:
        if event["event"] != "test":
            continue
        module = event["module"]
        if module not in sources:
            sources[module] = Sources(job, Path(module))
        file, name = sources[module].key(event["className"], event["name"])
        outcome = _OUTCOMES[event["result"]]
        message = printable(event["message"])
        cases.append(Case(file=file, name=name, outcome=outcome, cause=_cause(event, name), message=message))
    return cases


def _cause(event: dict[str, Any], name: str) -> Cause:
    if not name:
        return "setup"
    # An error whose class Gradle cannot load comes as a stand-in, which keeps only the text.
    error_class = event["message"].partition(":")[0]
    if event["isAssertion"] or "Assertion" in error_class or "ComparisonFailure" in error_class:
        return "assertion"
    return "exception"


def _explain_exit(job: Job, report: Report) -> None:
    """Add the reason for which a build failed, where it is not a test."""
    output = report.finished.output
    unresolved = line_matching(_UNRESOLVED, output)
    wrong_jdk = line_matching(_WRONG_JDK, output)
    compile_failed = line_matching(_COMPILE_FAILED, output)
    if unresolved:
        tool = "./gradlew" if (job.folder / "gradlew").is_file() else "gradle"
        remedy = f"Run `{tool} test`{in_folder(job)} once where Gradle can reach its repositories, and check again."
        report.problem = unavailable(f"Gradle cannot fetch a dependency: {unresolved.removeprefix('> ')}", remedy)
    elif wrong_jdk:
        remedy = "Install the JDK, SDK or Gradle that the project asks for, and set JAVA_HOME or ANDROID_HOME."
        report.problem = unavailable(f"Gradle lacks a tool that fits: {wrong_jdk.removeprefix('> ')}", remedy)
    elif compile_failed:
        report.cases.append(load_failure(line_matching(_COMPILE_ERROR, output) or compile_failed))
    elif not report.cases and _REASON_FOLLOWS in output:
        reason = output.partition(_REASON_FOLLOWS)[2].partition("\n\n")[0]
        report.cases.append(load_failure(reason))
