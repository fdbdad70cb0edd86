"""Reads the Test Anything Protocol from what a command has printed.

TAP names no files, so every result stands under `COMMAND_OUTPUT`. Where a producer groups its assertions, as tape does
under a comment and node-tap in a subtest, the group is the test: an assertion's own title is often "should be equal".
"""

import re
from dataclasses import dataclass, field

from depone.core.runs import COMMAND_OUTPUT, Case, Outcome
from depone.languages.job import Report, last_words, without_colours
from depone.system.process import Finished

_VERSION = re.compile(r"^TAP version \d+\s*$", re.MULTILINE)
_PLAN = re.compile(r"^1\.\.(\d{1,9})\s*(#.*)?$", re.MULTILINE)
_POINT = re.compile(r"(?P<indent> *)(?P<result>ok|not ok)(?: +\d+)?(?: +-)?(?P<text> .*)?")
_DIRECTIVE = re.compile(r"(?<!\\)# *(?:(?P<word>skip|todo)|time=).*", re.IGNORECASE)
_HEADING = re.compile(r"# (?:(?P<word>SKIP|TODO) )?(?P<title>.+)")
_SUMMARY = re.compile(r"# ((tests|pass|fail|skip|todo) +\d+|ok)")
_DETAIL = re.compile(r" +(expected|actual|found|wanted|message|error): +[^|>\s].*")
_MOST_DETAILS = 4
_DEEPEST_SUBTEST = 50


@dataclass
class _Point:
    """One line of `ok` or `not ok`, or one of tape's headings. `inner` are the points that it sums up."""

    title: str
    outcome: Outcome
    indent: int = 0
    details: list[str] = field(default_factory=list)
    inner: list["_Point"] = field(default_factory=list)


def read(finished: Finished) -> Report | None:
    """Return the report in a command's output, or None if that holds no TAP with a result."""
    text = without_colours(finished.output).replace("\r\n", "\n")
    if not (_VERSION.search(text) or _PLAN.search(text)):
        return None
    reader = _Reader()
    for line in text.split("\n"):
        reader.take(line.rstrip())
    if not reader.points:
        return None

    is_whole = reader.planned is not None and reader.counted >= reader.planned and not reader.awaits_a_plan
    broke_off_in_a_test = not is_whole and bool(finished.code) and reader.heading is not None
    if broke_off_in_a_test and reader.heading:
        # tape ends at the first exception, so the test whose heading came last has thrown it.
        reader.heading.inner.append(_Point(last_words(finished.output), "failed"))
    cases = [case for point in reader.points for case in _cases_of(point, ())]
    return Report(finished, cases, complete=is_whole or broke_off_in_a_test, is_of_whole_command=True)


class _Reader:
    """Builds the tree of points, one line at a time. A command may print several streams, one after another."""

    def __init__(self) -> None:
        self.points: list[_Point] = []
        self.heading: _Point | None = None
        self.planned: int | None = None
        self.counted = 0
        self.awaits_a_plan = False
        self._has_headings = False
        self._is_at_the_start = False
        self._last: _Point | None = None
        self._yaml_end: str | None = None

    def take(self, line: str) -> None:
        if self._yaml_end is not None:
            self._take_detail(line)
        elif line.startswith(" ") and line.strip() == "---":
            self._yaml_end = line.replace("---", "...")
        elif _VERSION.match(line):
            self.heading = None
            self._has_headings = False
            self._is_at_the_start = self.awaits_a_plan = True
        elif line.startswith("# "):
            self._take_comment(line)
        else:
            self._take_plan_or_point(line)

    def _take_detail(self, line: str) -> None:
        if line == self._yaml_end:
            self._yaml_end = None
        elif line and not line.startswith(" "):
            # The dashes were something that a test printed, and began no block.
            self._yaml_end = None
            self.take(line)
        elif self._last and _DETAIL.fullmatch(line) and len(self._last.details) < _MOST_DETAILS:
            self._last.details.append(line.strip())

    def _take_comment(self, line: str) -> None:
        # Only tape and its kin begin with a comment. Other producers use comments for the details of a failure.
        if self._is_at_the_start and not line.startswith("# Subtest"):
            self._has_headings = True
        self._is_at_the_start = False
        heading = _HEADING.fullmatch(line)
        if heading and self._has_headings and not _SUMMARY.fullmatch(line):
            self.heading = _Point(heading["title"], "skipped" if heading["word"] else "passed")
            self.points.append(self.heading)

    def _take_plan_or_point(self, line: str) -> None:
        plan = _PLAN.match(line)
        if plan:
            self.planned = (self.planned or 0) + int(plan[1])
            self.awaits_a_plan = False
        written = _POINT.fullmatch(line)
        if written is None:
            return
        point = self._last = _point_of(written)
        self._is_at_the_start = False
        if point.indent == 0:
            self.counted += 1
        if self.heading:
            self.heading.inner.append(point)
            return
        # A subtest's points come first, further in, and the point that names the subtest follows them.
        while self.points and self.points[-1].indent > point.indent:
            point.inner.append(self.points.pop())
        point.inner.reverse()
        self.points.append(point)


def _point_of(written: re.Match[str]) -> _Point:
    text = written["text"] or ""
    outcome: Outcome = "passed" if written["result"] == "ok" else "failed"
    directive = _DIRECTIVE.search(text)
    if directive:
        text = text[: directive.start()]
        if directive["word"]:
            outcome = "xfailed" if outcome == "failed" else "skipped"
    return _Point(text.strip() or "(no title)", outcome, len(written["indent"]))


def _cases_of(point: _Point, around: tuple[str, ...]) -> list[Case]:
    """Return the result of a point with its own assertions, and those of the groups inside it."""
    titles = (*around, point.title)
    groups = [inner for inner in point.inner if inner.inner and len(titles) < _DEEPEST_SUBTEST]
    assertions = [inner for inner in point.inner if not inner.inner]
    cases = [case for group in groups for case in _cases_of(group, titles)]

    failed = [assertion for assertion in assertions if assertion.outcome == "failed"]
    outcome = point.outcome
    if outcome == "failed" and not failed and any(case.outcome == "failed" for case in cases):
        outcome = "passed"  # It only passes on the failure of a group inside it.
    elif failed and outcome != "xfailed":
        outcome = "failed"
    elif assertions and outcome == "passed" and all(assertion.outcome != "passed" for assertion in assertions):
        outcome = assertions[0].outcome
    if groups and not assertions and outcome == "passed":
        return cases

    words = [failed[0].title, *failed[0].details] if failed else point.details
    own = Case(
        file=COMMAND_OUTPUT, name=" > ".join(titles), outcome=outcome, cause="assertion", message=", ".join(words)
    )
    return [*cases, own]
