"""`mvn test` and `gradle test`, through the project's wrapper where it has one that works."""

import os
import re
import shutil
from collections.abc import Sequence
from pathlib import Path

from depone.core.runs import Problem
from depone.languages.java import gradle, maven
from depone.languages.job import Job, Report, Toolchain, last_words
from depone.languages.observing_runner import ObservingRunner, in_folder, unavailable
from depone.languages.suites import Suite
from depone.system.process import Finished

_WRAPPERS = {"mvn": "mvnw", "gradle": "gradlew"}
_NAMES = {"mvn": "Maven", "gradle": "Gradle"}
_PLAIN_OUTPUT = {"mvn": "--batch-mode", "gradle": "--console=plain"}
# A wrapper's first job is to download its tool.
_WRAPPER_FAILED = re.compile(
    r"UnknownHostException|ConnectException|Socket(Timeout)?Exception|Unable to tunnel|(curl|wget): "
    r"|(Could not find or load main class|Unable to access jarfile) .*[wW]rapper"
)
_TOOL_STARTED = re.compile(r"^(\[(INFO|ERROR)\] |BUILD (SUCCESSFUL|FAILED))", re.M)


class JavaRunner(ObservingRunner):
    def toolchain(self, suite: Suite, checkouts: Sequence[Path], env: dict[str, str]) -> Toolchain | Problem:
        java = _java(env)
        if java is None:
            return unavailable("`java` is not on PATH.", "Install a JDK, and add it to PATH or set JAVA_HOME.")
        tool = suite.runner
        if tool not in _WRAPPERS:
            # The project's own command chooses its build tool.
            return Toolchain(java, os.path.realpath(java), _identity(java), suite.calls)
        installed = shutil.which(tool, path=env.get("PATH"))
        wrapper = _WRAPPERS[tool]
        if (checkouts[0] / suite.root / wrapper).is_file():
            description = f"./{wrapper}"
        elif installed:
            description = installed
        else:
            return unavailable(f"`{tool}` is not on PATH.", f"Install {_NAMES[tool]}, or add it to PATH.")
        # Asking for versions would start two JVMs. The programs' own dates tell as well when they change.
        fingerprint = " ".join(_identity(program) for program in (java, installed) if program)
        return Toolchain(installed or java, f"{description}, with {os.path.realpath(java)}", fingerprint, suite.calls)

    def run(self, job: Job) -> Report:
        tool = job.call.runner
        args = [_PLAIN_OUTPUT[tool], *job.call.args]
        wrapper = job.folder / _WRAPPERS[tool]
        if not wrapper.is_file():
            return self.report(job, self.start(job, [tool, *args]))

        command = [str(wrapper), *args]
        if not os.access(wrapper, os.X_OK):
            # A wrapper that was committed on Windows is not marked as a program.
            command.insert(0, "sh")
        finished = self.start(job, command)
        if not _could_not_download(finished):
            return self.report(job, finished)
        if shutil.which(tool, path=job.env.get("PATH")):
            return self.report(job, self.start(job, [tool, *args]))
        detail = f"./{wrapper.name} cannot get {_NAMES[tool]}: {last_words(finished.output)}"
        remedy = f"Install {_NAMES[tool]}, or run `./{wrapper.name} --version`{in_folder(job)} once with a network."
        return Report(finished, problem=unavailable(detail, remedy))

    def observe(self, job: Job) -> dict[str, str]:
        return maven.observe(job) | gradle.observe(job)

    def observed(self, job: Job, finished: Finished) -> list[Report]:
        reports = [maven.observed(job, finished), gradle.observed(job, finished)]
        return [report for report in reports if report]


def _java(env: dict[str, str]) -> str | None:
    """Return the JVM that Maven and Gradle will start."""
    if env.get("JAVA_HOME"):
        return shutil.which("java", path=os.path.join(env["JAVA_HOME"], "bin"))
    return shutil.which("java", path=env.get("PATH"))


def _identity(program: str) -> str:
    real = os.path.realpath(program)
    return f"{real}@{os.stat(real).st_mtime_ns}"


def _could_not_download(finished: Finished) -> bool:
    if finished.code in (0, None) or _TOOL_STARTED.search(finished.output):
        return False
    return bool(_WRAPPER_FAILED.search(finished.output))


RUNNER = JavaRunner()
