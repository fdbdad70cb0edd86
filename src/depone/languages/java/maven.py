"""Observes Maven, through the JUnit reports that Surefire and Failsafe write in any case."""

import re
from collections import defaultdict
from pathlib import Path
from xml.etree.ElementTree import Element

from depone.core.runs import Case
from depone.languages.command import junit
from depone.languages.java.sources import Sources
from depone.languages.job import Job, Report, load_failure, read_report
from depone.languages.observing_runner import files_below, in_folder, line_matching, read_xml, unavailable
from depone.system.process import Finished

# Without the first, a failed test stops every later module. A wrapper passes these on too.
_OPTIONS = "-Dmaven.test.failure.ignore=true -Dsurefire.skipAfterFailureCount=0"
_UNRESOLVED = re.compile(
    r"\[(ERROR|FATAL)\].*(Could not resolve dependencies|could not be resolved|Non-resolvable (parent|import) POM"
    r"|Error resolving version for plugin|Unable to generate classpath"
    r"|in offline mode|Could not (transfer|find) artifact)"
)
# Maven names what is missing at the end of a long line.
_PREAMBLE = re.compile(r"^\[ERROR\] (Failed to execute goal .*(dependencies for project \S+|could not be resolved:) )?")
_WRONG_JDK = re.compile(
    r"\[ERROR\].*(invalid (target|source) release|release version \d+ not supported|option \d+ is no longer supported"
    r"|No compiler is provided)|JAVA_HOME.*(is not defined correctly|invalid directory)"
)
_COMPILE_ERROR = re.compile(r"\[ERROR\] .*\.(java|kt):? ?[\[(]?\d+|\[ERROR\].*Compilation (failure|error)")
_LINK_TO_HELP = "confluence/display/MAVEN/"
_REASON = re.compile(r"\[FATAL\] |\[ERROR\] +(?!\[ERROR|Some problems)[\w']")
_FORK_DIED = re.compile(r"SurefireBooterForkException|The forked VM terminated|error in the forked process")


def observe(job: Job) -> dict[str, str]:
    """Note the time, so that a report which was there before is never read. Return Maven's variables."""
    _start_mark(job).touch()
    return {"MAVEN_OPTS": f"{job.env.get('MAVEN_OPTS', '')} {_OPTIONS}".strip()}


def observed(job: Job, finished: Finished) -> Report | None:
    """Return what Maven reported, or None if nothing shows that it ran."""
    report = Report(finished)
    for module, paths in _new_reports(job).items():
        _add_module(report, Sources(job, module), paths)
    if _FORK_DIED.search(finished.output):
        report.complete = False
    if finished.code != 0:
        _explain_exit(job, report)

    if not report.cases and not report.problem and report.complete:
        return None
    if finished.code == 0 and any(case.outcome == "failed" for case in report.cases):
        # It is Depone's own option that made Maven call this a success.
        report.finished = Finished(1, finished.output, finished.cut)
    return report


def _start_mark(job: Job) -> Path:
    return job.out / "maven-start"


def _new_reports(job: Job) -> dict[Path, list[Path]]:
    """Return the reports that this run wrote, under the folder of their module."""
    started = _start_mark(job).stat().st_mtime_ns
    by_module = defaultdict(list)
    for path in files_below(job.copy):
        is_report = path.name.startswith("TEST-") and path.suffix == ".xml"
        if not is_report and path.suffix != ".dumpstream":
            continue
        module = _module_of(job, path)
        if module and path.lstat().st_mtime_ns > started:
            by_module[module].append(path)
    return by_module


def _module_of(job: Job, report: Path) -> Path | None:
    """Return the module in whose build folder a report lies. Other tools write such reports too."""
    folders = report.relative_to(job.copy).parts[:-1]
    # TestNG writes a second copy of its results there.
    if "junitreports" in folders or "test-classes" in folders:
        return None
    if "target" not in folders and not report.parent.name.endswith(("surefire-reports", "failsafe-reports")):
        return None
    for depth in range(len(folders), -1, -1):
        module = job.copy.joinpath(*folders[:depth])
        if (module / "pom.xml").is_file():
            return module
    return None


def _add_module(report: Report, sources: Sources, paths: list[Path]) -> None:
    for path in paths:
        if path.suffix == ".dumpstream":
            report.complete = report.complete and not _FORK_DIED.search(read_report(path))
            continue
        root = read_xml(path)
        if root is None:
            report.complete = False
            continue
        for element in root.iter("testcase"):
            report.cases.append(_case(element, path.stem.removeprefix("TEST-"), sources))


def _case(element: Element, class_of_report: str, sources: Sources) -> Case:
    class_name = element.get("classname", "")
    if sources.file_of(class_name) is None:
        # Some versions of Surefire write a class's display name there. The report is still named after the class.
        class_name = class_of_report
    file, name = sources.key(class_name, element.get("name", ""))
    case = junit.case_of(element, file, name)
    error = element.find("error")
    if error is not None:
        case = case.model_copy(update={"message": f"{error.get('type', 'Error')}: {case.message}"})
    if not name and case.outcome == "failed":
        case = case.model_copy(update={"cause": "setup"})
    return case


def _explain_exit(job: Job, report: Report) -> None:
    """Add the reason for which a build failed, where it is not a test."""
    output = report.finished.output
    unresolved = line_matching(_UNRESOLVED, output)
    wrong_jdk = line_matching(_WRONG_JDK, output)
    compile_error = line_matching(_COMPILE_ERROR, output)
    if unresolved:
        remedy = f"Run `mvn test`{in_folder(job)} once where Maven can reach its repositories, and check again."
        reason = _PREAMBLE.sub("", unresolved)
        report.problem = unavailable(f"Maven cannot fetch a dependency: {reason}", remedy)
    elif wrong_jdk:
        remedy = "Install the JDK that the project asks for, and point JAVA_HOME at it."
        report.problem = unavailable(f"Maven has no JDK that fits: {wrong_jdk}", remedy)
    elif compile_error:
        report.cases.append(load_failure(compile_error.removeprefix("[ERROR] ")))
    elif not report.cases and _LINK_TO_HELP in output:
        # The last lines of a failed build only say where to read more.
        reason = line_matching(_REASON, output) or "Maven stopped before the tests"
        report.cases.append(load_failure(reason.removeprefix("[ERROR] ")))
