"""One self-contained page, without a script. Jinja escapes every text."""

from collections import defaultdict
from functools import partial
from typing import Any

from jinja2 import Environment, PackageLoader
from markupsafe import Markup

from depone.core.evidence import AUTHOR_CLAIM, Assessment, Finding
from depone.core.text import count, shortened
from depone.history.models.review import Dashboard, Exhibits, Measure, Revision
from depone.packets.models.packet import Packet
from depone.report import common
from depone.report.escape import terminal
from depone.report.page import Page
from depone.reviews.views import reviews

_MOST_ITEMS = 400
_MOST_REASONS = 4
# The CSS class and the sign of each verdict, state, severity and outcome. With a sign, colour is not the only cue.
_TONES = {
    **dict.fromkeys(("blocked", "failed", "critical", "high", "rewritten"), ("bad", "✕")),
    **dict.fromkeys(("ready", "verified", "passed"), ("good", "✓")),
    **dict.fromkeys(("attention", "pending", "medium", "skipped", "xfailed", "failed_before"), ("warn", "!")),
    **dict.fromkeys(("needs_evidence", "unverified", "not_seen"), ("warn", "?")),
}
_NEUTRAL = ("", "–")
_HEADLINES = {
    "blocked": "Blocked: do not merge this as it is",
    "needs_evidence": "Needs evidence: Depone could not tell",
    "attention": "Attention: nothing blocks, but have a look",
    "ready": "Ready: all required evidence is verified",
}
_ORIGINS = {
    "platform": "from GitHub",
    "default": "a default of Depone's",
    "heuristic": "a heuristic",
    "policy": "from the policy",
}


def page(result: Page) -> str:
    return _render("page.html", page=result)


def dashboard(result: Dashboard) -> str:
    return _render("dashboard.html", result=result, peak=_peak)


def assessment(result: Assessment | Packet, exhibits: Exhibits | None = None, revision: Revision | None = None) -> str:
    """Return the page of a result. `exhibits` adds its diff and test runs, and `revision` what is new in it."""
    exhibits = exhibits or Exhibits()
    findings = result.findings[:_MOST_ITEMS]
    by_line: dict[str | None, dict[int | None, list[Finding]]] = defaultdict(lambda: defaultdict(list))
    for finding in findings:
        by_line[finding.path][finding.line].append(finding)
    return _render(
        "assessment.html",
        result=result,
        exhibits=exhibits,
        findings=findings,
        by_line=by_line,
        words=_HEADLINES[result.verdict],
        subject=common.subject(result),
        how_tests_ran=common.how_tests_ran(result),
        cache_notice=common.cache_notice(result),
        reasons=_reasons(result, exhibits),
        changed=common.what_changed(result),
        news=reviews.news(revision),
        origin=partial(_origin, exhibits),
        place=common.place,
        excerpt=common.excerpt,
    )


def _render(template: str, **values: Any) -> str:
    environment = Environment(
        loader=PackageLoader("depone.reviews.views"), autoescape=True, trim_blocks=True, finalize=_visible
    )
    environment.globals.update(tone=_tone, sign=_sign, count=count, most=_MOST_ITEMS)
    return environment.get_template(template).render(values) + "\n"


def _visible(value: Any) -> Any:
    """Return a text with its invisible characters spelt out, as in a terminal. They could reorder what is read."""
    if not isinstance(value, str) or isinstance(value, Markup):
        return value
    return "\n".join(terminal(line) for line in value.split("\n"))


def _tone(word: str) -> str:
    css_class, _ = _TONES.get(word, _NEUTRAL)
    return css_class


def _sign(word: str) -> str:
    _, sign = _TONES.get(word, _NEUTRAL)
    return sign


def _peak(measure: Measure) -> float:
    """Return the number that gets a measure's longest bar. The template divides by it, so it is never zero."""
    numbers: list[float] = []
    for row in measure.rows.values():
        numbers.extend(value for value in row.values() if isinstance(value, int | float))
    return max(numbers, default=1) or 1


def _origin(exhibits: Exhibits, finding: Finding) -> str:
    """Return where a finding's rule comes from, with the line of the policy that sets it, if there is one."""
    if finding.rule == "scope.protected_path":
        policy_rule = "paths.protected"
    else:
        # The message of a policy's rule starts with its id in brackets.
        policy_rule = finding.message[1:].partition("]")[0]
    origin = _ORIGINS[finding.origin]
    line = exhibits.policy_lines.get(policy_rule)
    if line:
        return f"{origin}, at {line}"
    return origin


def _reasons(result: Assessment | Packet, exhibits: Exhibits) -> list[str]:
    """Return the few lines under "Why": the author's claims, and then what decided the verdict."""
    claims = [finding.message for finding in result.findings if finding.rule == AUTHOR_CLAIM]
    deciding = _blocking_reasons(result, exhibits) or _milder_reasons(result)
    reasons = list(dict.fromkeys(claims[:2] + deciding))
    lines = [shortened(reason, 300) for reason in reasons[:_MOST_REASONS]]
    if len(reasons) > _MOST_REASONS:
        lines.append(f"And {len(reasons) - _MOST_REASONS:,} more, below.")
    return lines


def _blocking_reasons(result: Assessment | Packet, exhibits: Exhibits) -> list[str]:
    """Return the messages of the findings that block, and of what stands in the way of a merge."""
    reasons = [finding.message for finding in result.findings if finding.blocks]
    # The assessment of a local change has no gate.
    gate = getattr(result, "gate", None)
    if not gate:
        return reasons
    for blocker in gate.blockers:
        line = exhibits.policy_lines.get(blocker.rule)
        if line:
            reasons.append(f"{blocker.message} ({line})")
        else:
            reasons.append(blocker.message)
    return reasons


def _milder_reasons(result: Assessment | Packet) -> list[str]:
    """Return the gravest kind of reason that a result has apart from blockers, or else what was verified."""
    unsettled = [item for item in result.evidence if not item.settled]
    required = [item.reason for item in unsettled if item.required]
    if required:
        return required
    to_look_at = [finding.message for finding in result.findings if finding.severity == "medium"]
    if to_look_at:
        return to_look_at
    if unsettled:
        return [item.reason for item in unsettled]
    verified = [item.reason for item in result.evidence if item.state == "verified"]
    return verified[:3]
