"""One self-contained page, without a script. Jinja escapes every text."""

from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from typing import Any

from jinja2 import Environment, PackageLoader
from markupsafe import Markup

from depone.core.evidence import Assessment
from depone.history.models.review import Dashboard, Exhibits, Measure, Revision
from depone.packets.models.packet import Packet
from depone.report import common, reasons, translation
from depone.report.escape import terminal
from depone.report.page import Page
from depone.report.reasons import Reason, Topic
from depone.report.translation import later
from depone.report.translation import translated as _
from depone.reviews.views import grid, reviews

_MOST_ITEMS = 400
# The CSS class of each verdict, state, severity, outcome and fate.
_TONES = {
    **dict.fromkeys(("bad", "blocked", "failed", "critical", "high", "still_blocked", "merged_while_blocked"), "bad"),
    **dict.fromkeys(("good", "ready", "verified", "passed", "mended"), "good"),
    **dict.fromkeys(("warn", "attention", "pending", "medium", "failed_before", "excused"), "warn"),
    **dict.fromkeys(("needs_evidence", "unverified", "not_seen"), "warn"),
}
# With a sign, colour is not the only cue.
_SIGNS = {"bad": "✕", "good": "✓", "warn": "!", "": "–"}
_UNKNOWN = ("needs_evidence", "unverified", "not_seen")
_HEADLINES = {
    "blocked": later("Blocked: do not merge this as it is"),
    "needs_evidence": later("Needs evidence: Depone could not tell"),
    "attention": later("Attention: nothing blocks, but have a look"),
    "ready": later("Ready: all required evidence is verified"),
}
_ORIGINS = {
    "platform": later("from GitHub"),
    "default": later("a default of Depone's"),
    "heuristic": later("a heuristic"),
    "policy": later("from the policy"),
}
_WORDS = {
    "added": later("added"),
    "modified": later("modified"),
    "deleted": later("deleted"),
    "renamed": later("renamed"),
    "passed": later("met"),
    "failed": later("not met"),
    "failed_before": later("not met, and not before either"),
    "not_seen": later("not seen to pass"),
    "waiting": later("waiting for its code"),
}


def page(result: Page) -> str:
    return _render("page.html", page=result)


def dashboard(result: Dashboard) -> str:
    return _render("dashboard.html", result=result, peak=_peak, fate=reviews.fate, story=reviews.story)


def assessment(result: Assessment | Packet, exhibits: Exhibits | None = None, revision: Revision | None = None) -> str:
    """Return the page of a result. `exhibits` adds its diff and test runs, and `revision` what is new in it."""
    exhibits = exhibits or Exhibits()
    topics = reasons.topics(result)
    layout = _Layout(topics, exhibits)
    return _render(
        "assessment.html",
        result=result,
        exhibits=exhibits,
        headline=_(_HEADLINES[result.verdict]),
        subject=common.subject(result),
        changed=common.what_changed(result),
        topics=topics,
        tally=reasons.tally(topics),
        layout=layout,
        actions=reasons.other_actions(result, topics),
        news=reviews.news(revision),
        cards=partial(grid.cards, evidence=result.evidence, findings=result.findings),
        how_tests_ran=common.how_tests_ran(result),
        cache_notice=common.cache_notice(result),
        origin=partial(_origin, exhibits),
        place=common.place,
        excerpt=common.excerpt,
        state=common.state,
    )


class _Layout:
    """Where each reason stands on the page: in the list of findings, and beside its line of the diff."""

    def __init__(self, topics: Sequence[Topic], exhibits: Exhibits) -> None:
        self._file_numbers = {file.path: number for number, file in enumerate(exhibits.files, 1)}
        self._shown_lines = {(file.path, line.number) for file in exhibits.files for line in file.lines}
        # Each topic gets an equal share, so that a long one hides no other.
        share = max(1, _MOST_ITEMS // max(1, len(topics)))
        everything = [reason for topic in topics for reason in topic.reasons]
        self.listed = everything
        if len(everything) > _MOST_ITEMS:
            self.listed = [reason for topic in topics for reason in topic.reasons[:share]]
        self.left_out = len(everything) - len(self.listed)
        self._numbers = {reason: number for number, reason in enumerate(self.listed, 1)}
        self._by_line: dict[tuple[str | None, int | None], list[Reason]] = defaultdict(list)
        for reason in self.listed:
            self._by_line[reason.path, self._line_of(reason)].append(reason)

    def beside(self, path: str, line: int | None) -> list[Reason]:
        """Return the reasons to show below a line of the diff or, with no line, at the top of the file."""
        return self._by_line.get((path, line), [])

    def has_reasons(self, path: str) -> bool:
        return any(reason.path == path for reason in self.listed)

    def link(self, reason: Reason) -> str:
        """Return the anchor of a reason's line or file in the diff, or else of its entry among the findings."""
        if reason.path not in self._file_numbers:
            return self.entry(reason)
        anchor = f"file-{self._file_numbers[reason.path]}"
        if self._line_of(reason):
            return f"{anchor}-L{reason.line}"
        return anchor

    def entry(self, reason: Reason) -> str:
        if reason not in self._numbers:
            return "findings"
        return f"finding-{self._numbers[reason]}"

    def _line_of(self, reason: Reason) -> int | None:
        if (reason.path, reason.line) in self._shown_lines:
            return reason.line
        return None


def _render(template: str, **values: Any) -> str:
    environment = Environment(
        loader=PackageLoader("depone.reviews.views"), autoescape=True, trim_blocks=True, finalize=_visible
    )
    environment.globals.update(
        _=_,
        counted=translation.counted,
        sentences=translation.sentences,
        language=translation.language(),
        tone=_tone,
        sign=_sign,
        in_words=_in_words,
        most=_MOST_ITEMS,
    )
    return environment.get_template(template).render(values) + "\n"


def _visible(value: Any) -> Any:
    """Return a text with its invisible characters spelt out, as in a terminal. They could reorder what is read."""
    if not isinstance(value, str) or isinstance(value, Markup):
        return value
    return "\n".join(terminal(line) for line in value.split("\n"))


def _tone(word: str) -> str:
    return _TONES.get(word, "")


def _sign(word: str) -> str:
    if word in _UNKNOWN:
        return "?"
    return _SIGNS[_tone(word)]


def _in_words(name: str) -> str:
    """Return a file's status or a criterion's outcome as a reader is shown it."""
    return _(_WORDS.get(name, name.replace("_", " ")))


def _peak(measure: Measure) -> float:
    """Return the number that gets a measure's longest bar. The template divides by it, so it is never zero."""
    numbers: list[float] = []
    for row in measure.rows.values():
        numbers.extend(value for value in row.values() if isinstance(value, int | float))
    return max(numbers, default=1) or 1


def _origin(exhibits: Exhibits, reason: Reason) -> str:
    """Return where a reason's rule comes from, with the line of the policy that sets it, as far as that is known."""
    line = exhibits.policy_lines.get(reason.policy_rule)
    if reason.finding is None:
        return line or ""
    origin = _(_ORIGINS[reason.finding.origin])
    if line:
        return _("{origin}, at {line}").format(origin=origin, line=line)
    return origin
