"""One self-contained page, without a script. Jinja escapes every text."""

from collections import defaultdict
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

_MOST = 400
_TONES = {
    **dict.fromkeys(("blocked", "failed", "critical", "high", "rewritten"), ("bad", "✕")),
    **dict.fromkeys(("ready", "verified", "passed"), ("good", "✓")),
    **dict.fromkeys(("attention", "pending", "medium", "skipped", "xfailed", "failed_before"), ("warn", "!")),
    **dict.fromkeys(("needs_evidence", "unverified", "not_seen"), ("warn", "?")),
}
_WORDS = {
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


def _visible(value: Any) -> Any:
    """Invisible characters could reorder what is read, so they are spelt out, as in a terminal."""
    return (
        "\n".join(map(terminal, value.split("\n")))
        if isinstance(value, str) and not isinstance(value, Markup)
        else value
    )


def _render(template: str, **values: Any) -> str:
    pages = Environment(
        loader=PackageLoader("depone.reviews.views"), autoescape=True, trim_blocks=True, finalize=_visible
    )
    pages.globals.update(
        tone=lambda word: _TONES.get(word, ("", ""))[0],
        sign=lambda word: _TONES.get(word, ("", "–"))[1],
        count=count,
        most=_MOST,
    )
    return pages.get_template(template).render(values) + "\n"


def page(result: Page) -> str:
    return _render("page.html", page=result)


def dashboard(result: Dashboard) -> str:
    def peak(measure: Measure) -> float:
        return (
            max(
                (value for row in measure.rows.values() for value in row.values() if isinstance(value, int | float)),
                default=1,
            )
            or 1
        )

    return _render("dashboard.html", result=result, peak=peak)


def assessment(result: Assessment | Packet, exhibits: Exhibits | None = None, revision: Revision | None = None) -> str:
    exhibits, findings = exhibits or Exhibits(), result.findings[:_MOST]
    by_line: dict[str | None, dict[int | None, list[Finding]]] = defaultdict(lambda: defaultdict(list))
    for finding in findings:
        by_line[finding.path][finding.line].append(finding)

    def origin(finding: Finding) -> str:
        id = "paths.protected" if finding.rule == "scope.protected_path" else finding.message[1:].partition("]")[0]
        return _ORIGINS[finding.origin] + (f", at {line}" if (line := exhibits.policy_lines.get(id)) else "")

    return _render(
        "assessment.html",
        result=result,
        exhibits=exhibits,
        findings=findings,
        by_line=by_line,
        words=_WORDS[result.verdict],
        subject=common.subject(result),
        cache_notice=common.cache_notice(result),
        reasons=_reasons(result, exhibits),
        news=reviews.news(revision),
        origin=origin,
        place=common.place,
        excerpt=common.excerpt,
    )


def _reasons(result: Assessment | Packet, exhibits: Exhibits) -> list[str]:
    gate = getattr(result, "gate", None)
    said = [f.message for f in result.findings if f.blocks]
    for obstacle in gate.blockers if gate else ():
        line = exhibits.policy_lines.get(obstacle.rule)
        said.append(obstacle.message + (f" ({line})" if line else ""))
    said = said or [item.reason for item in result.evidence if item.required and not item.settled]
    said = said or [f.message for f in result.findings if f.severity == "medium"]
    said = said or [item.reason for item in result.evidence if not item.settled]
    said = said or [item.reason for item in result.evidence if item.state == "verified"][:3]
    claims = [f.message for f in result.findings if f.rule == AUTHOR_CLAIM]
    said = list(dict.fromkeys([*claims[:2], *said]))
    return [shortened(one, 300) for one in said[:4]] + [f"And {len(said) - 4:,} more, below."] * (len(said) > 4)
