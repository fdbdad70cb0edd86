"""One rule in full, or a list of rules."""

from depone.explain.models import ExplainedRule, ExplainedRules
from depone.report.escape import fenced
from depone.report.escape import markdown as escaped
from depone.report.text import BOLD, DIM, Style
from depone.report.translation import later, sentences
from depone.report.translation import translated as _

_BLOCKS = later("Usually {severity}: it blocks the change.")
_CHANGES_NOTHING = later("Usually {severity}: it changes no verdict.")
_EFFECTS = {
    "critical": _BLOCKS,
    "high": _BLOCKS,
    "medium": later("Usually {severity}: it asks for a look, and does not block."),
    "low": _CHANGES_NOTHING,
    "info": _CHANGES_NOTHING,
}
_MORE = later("`depone explain RULE` gives a rule's reason, an example, and the ways to clear it.")


def text(result: ExplainedRules, style: Style) -> str:
    """Return the explanation of one rule for a terminal, or a line for each of several."""
    if len(result.rules) > 1:
        width = max(len(rule.id) for rule in result.rules)
        rows = []
        for rule in result.rules:
            rows.append(f"{rule.id.ljust(width)}  {style.word(rule.severity or '', 8)}  {_(rule.title)}")
        return "\n".join([*rows, "", _(_MORE)]) + "\n"
    (rule,) = result.rules
    lines = [f"{style.paint(_(rule.title), BOLD)}  {style.paint(f'[{rule.id}]', DIM)}"]
    lines.extend(style.hang(paragraph, 0) for paragraph in _lead(rule))
    sections = {
        _("Why it matters"): [f"  {style.hang(_(rule.why), 2)}"] if rule.why else [],
        _("Example"): [f"  {line}".rstrip() for line in rule.example.splitlines()],
        _("Ways to clear it"): [f"  - {style.hang(sentences(way), 4)}" for way in rule.ways],
    }
    for heading, rows in sections.items():
        if rows:
            lines += ["", style.paint(heading, BOLD), *rows]
    return "\n".join(lines) + "\n"


def markdown(result: ExplainedRules) -> str:
    """Return the explanation of each rule as Markdown."""
    lines = []
    for rule in result.rules:
        lines += [f"## {escaped(_(rule.title))} (`{rule.id}`)", ""]
        for paragraph in _lead(rule):
            lines += [escaped(paragraph), ""]
        if rule.why:
            lines += [f"### {_('Why it matters')}", "", escaped(_(rule.why)), ""]
        if rule.example:
            lines += [f"### {_('Example')}", "", *fenced(rule.example.splitlines(), "diff"), ""]
        lines += [f"### {_('Ways to clear it')}", ""]
        lines.extend(f"- {escaped(sentences(way))}" for way in rule.ways)
        lines.append("")
    return "\n".join(lines)


def _lead(rule: ExplainedRule) -> list[str]:
    """Return the paragraphs that say when a rule speaks, and what that does to the verdict."""
    if rule.severity is None:
        return [_("This is an item of evidence. The title says what it means when the item is not verified.")]
    effect = _(_EFFECTS[rule.severity]).format(severity=_(rule.severity))
    if rule.origin == "heuristic":
        effect += " " + _("It is a heuristic, so it can be wrong.")
    return [sentences(rule.meaning), effect]
