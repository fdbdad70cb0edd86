"""Reads the documents that an agent fills in."""

import re
from collections.abc import Iterator, Mapping

from depone.check.models.task import Slice, Task
from depone.core.digest import digest
from depone.guard.paths import normalise
from depone.guard.standing import covers
from depone.pulls.rules.prose import blocks, without_comments

# Each document's sections, with the other headings that count for them.
SECTIONS = {
    "analysis.md": {"Requirement": "需求", "Evidence": "证据", "Risks": "风险|risk"},
    "root-cause.md": {
        "Symptom": "现象|故障现象",
        "Reproduction": "复现|复现证据",
        "Location": "位置|根因位置",
        "Conclusion": "结论|根因结论",
        "Fix scope": "修复范围",
        "Regression check": "回归验证",
    },
    "plan.md": {"Approach": "方案", "Steps": "步骤", "Validation": "验证"},
}
_PLACEHOLDER = re.compile(r"[\W\d_]*((todo|tbd|fixme|xxx|待定|待补充)[\W\d_]*)*", re.I)
_PLACE = re.compile(r"([^\s`'\"(),;:：，（）\[\]]{1,300})[:：](\d{1,9})")


def names(task: Task) -> list[str]:
    controlled = ["analysis.md", *["root-cause.md"] * (task.work_type == "bugfix"), "plan.md", "slices.md"]
    return {"light": [], "standard": ["plan.md"], "controlled": controlled}[task.mode]


def stamp(texts: Mapping[str, str]) -> str:
    """Ticking a box, or saving with other line ends, changes nothing."""
    return digest({name: re.sub(r"\[[xX]\]", "[ ]", text).split() for name, text in texts.items()})


def sections(text: str) -> Iterator[tuple[str, str]]:
    """Each second-level heading, with all that is below it."""
    lines, tokens = text.split("\n"), blocks(text)
    heads = [
        (tokens[at + 1].content, token.map)
        for at, token in enumerate(tokens)
        if token.type == "heading_open" and token.tag == "h2" and token.map
    ]
    ends = [span[0] for _, span in heads[1:]]
    for (title, span), end in zip(heads, [*ends, len(lines)], strict=False):
        yield without_comments(title).strip(), without_comments("\n".join(lines[span[1] : end])).strip()


def section(texts: Mapping[str, str], name: str, heading: str) -> str:
    wanted = f"{heading}|{SECTIONS[name][heading]}"
    found = (
        body for title, body in sections(texts.get(name, "")) if re.fullmatch(rf"[\W\d]*({wanted})\W*", title, re.I)
    )
    return next((body for body in found if not _PLACEHOLDER.fullmatch(body[:2000])), "")


def gaps(task: Task, texts: Mapping[str, str], name: str) -> list[str]:
    empty = [heading for heading in SECTIONS[name] if not section(texts, name, heading)]
    return [f"{task.folder}/{name} has nothing yet under: {', '.join(empty)}."] * bool(empty)


def reproduction(texts: Mapping[str, str]) -> str:
    """The first code block, or else the first code span."""
    body = section(texts, "root-cause.md", "Reproduction")
    found = [token.content for token in blocks(body) if token.type in ("fence", "code_block")]
    return next(iter(found or re.findall(r"`([^`\n]+)`", body)), "").strip().removeprefix("$ ")


def locations(texts: Mapping[str, str]) -> list[tuple[str, int]]:
    body = section(texts, "root-cause.md", "Location")[:20_000]
    return [(path.replace("\\", "/").removeprefix("./"), int(line)) for path, line in _PLACE.findall(body)]


def slices(task: Task, texts: Mapping[str, str]) -> tuple[tuple[Slice, ...], list[str]]:
    """The slices, and what is wrong with them."""
    found, problems, file = [], [], f"{task.folder}/slices.md"
    for title, body in sections(texts.get("slices.md", "")):
        line = re.search(r"^[-* ]*(?:paths?|路径)\** *[:：](?:\*\* )?(.*)", body, re.I | re.M)
        typed = (re.findall(r"`([^`]+)`", line[1]) or re.findall(r"[^\s,，、]+", line[1])) if line else []
        try:
            paths = tuple(map(normalise, typed))
        except ValueError as error:
            problems.append(f"{file}: a path of '{title}' {error}.")
            continue
        outside = [
            path for path in paths if task.allow and not any(covers(task.allow, path + end) for end in ("", "/"))
        ]
        problems += [f"{file}: '{title}' needs a line 'Paths: `a`, `b`'."] * (not paths)
        problems += [f"{file}: '{title}' names {path}, which is outside the task's scope." for path in outside]
        found.append(Slice(title=title[:200], paths=paths))
    return tuple(found), problems or [f"{file} lists no slice."] * (not found)
