"""What the runners share that get all their results by observing a command, whoever starts it."""

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from xml.etree import ElementTree

from depone.core import limits
from depone.core.runs import Problem
from depone.languages.job import Job, Report, Runner, last_words, read_report, without_colours
from depone.system.process import Finished

_NOT_FOUND = 127  # What a shell gives for a program that is not there.
_NEVER_SEARCHED = frozenset({".git", "node_modules", ".venv", ".gradle"})


class ObservingRunner(Runner):
    """A runner whose own call is observed like a project's command. It always runs the whole suite."""

    def can_select(self) -> bool:
        return False

    def start(self, job: Job, command: Sequence[str] | str) -> Finished:
        """Run a command under this runner's observation."""
        env = self.observe(job)
        env["PATH"] = job.path_with_shims(env)
        return job.start(command, env, keep=limits.REPORT_BYTES)

    def report(self, job: Job, finished: Finished) -> Report:
        """Return one report for all the calls that a command from `start` made."""
        merged = Report(finished)
        for report in self.observed(job, finished):
            merged.cases.extend(report.cases)
            merged.complete = merged.complete and report.complete
            merged.problem = merged.problem or report.problem
            if report.finished.code:
                merged.finished = report.finished
        if finished.code == _NOT_FOUND and not merged.problem:
            detail = f"`{job.call}` needs a program that is missing: {last_words(finished.output)}"
            merged.problem = unavailable(detail, "Install that program, or add it to PATH.")
        return merged


def unavailable(detail: str, remedy: str) -> Problem:
    """Return the problem of a tool or a dependency that is not there."""
    return Problem(kind="unavailable", detail=detail, remedy=remedy)


def in_folder(job: Job) -> str:
    """Return the words that tell a reader where to run a suite's command. The root needs none."""
    if not job.suite.root:
        return ""
    return f" in {job.suite.root}"


def line_matching(pattern: re.Pattern[str], output: str) -> str | None:
    """Return the first line of a command's output in which a pattern is found."""
    text = without_colours(output)
    match = pattern.search(text)
    if match is None:
        return None
    start = text.rfind("\n", 0, match.start()) + 1
    return text[start:].partition("\n")[0].strip()


def files_below(folder: Path) -> Iterator[Path]:
    """Yield the files below a folder in a fixed order, without Git's own and those of package managers."""
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(set(folders) - _NEVER_SEARCHED)
        for name in sorted(names):
            yield Path(parent, name)


def read_xml(path: Path) -> ElementTree.Element | None:
    """Return the root of a report, or None if it is missing, cut short or past the limit."""
    # Runners copy what a test printed into the report, and XML allows no control characters.
    text = re.sub(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]", "", read_report(path))
    try:
        return ElementTree.fromstring(text)
    except ElementTree.ParseError:
        return None


def rewrite(path: Path, text: str) -> None:
    """Replace a file of the scratch copy, and keep its mode. A link is replaced too, and never written through."""
    mode = path.stat().st_mode
    path.unlink()
    path.write_text(text, encoding="utf-8")
    path.chmod(mode)
