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
# Depone fills these in from the check, if the agent leaves them empty.
_OPTIONAL_SECTIONS = ("Reproduction", "Fix scope", "Regression check")
# A text that says nothing: only marks, numbers and words such as TODO.
_PLACEHOLDER = re.compile(r"[\W\d_]*((todo|tbd|fixme|xxx|待定|待补充)[\W\d_]*)*", re.I)
_FILE_AND_LINE = re.compile(r"([^\s`'\"(),;:：，（）\[\]]{1,300})[:：](\d{1,9})")
# A slice's line such as "Paths: `a`, `b`", which may be an item of a list, or have its label in bold.
_PATHS_LINE = re.compile(r"^[-* ]*(?:paths?|路径)\** *[:：](?:\*\* )?(.*)", re.I | re.M)


def names(task: Task) -> list[str]:
    """Return the names of the documents that a task's agent has to fill in."""
    if task.mode == "light":
        return []
    if task.mode == "standard":
        return ["plan.md"]
    # A bug that only the diff revealed gets its root cause on the command line, as in the lighter modes.
    if task.work_type == "bugfix" and task.type_from != "diff" and not task.cause:
        return ["analysis.md", "root-cause.md", "plan.md", "slices.md"]
    return ["analysis.md", "plan.md", "slices.md"]


def stamp(texts: Mapping[str, str]) -> str:
    """Return the digest that an approval stores. Ticking a box, or saving with other line ends, does not change it."""
    words = {}
    for name, text in texts.items():
        unticked = re.sub(r"\[[xX]\]", "[ ]", text)
        words[name] = unticked.split()
    return digest(words)


def sections(text: str) -> Iterator[tuple[str, str]]:
    """Yield each second-level heading with all that is below it, both without comments."""
    lines = text.split("\n")
    headings = _headings(text)
    for number, (title, _, body_start) in enumerate(headings):
        body_end = len(lines)
        if number + 1 < len(headings):
            _, body_end, _ = headings[number + 1]
        body = "\n".join(lines[body_start:body_end])
        yield without_comments(title).strip(), without_comments(body).strip()


def _headings(text: str) -> list[tuple[str, int, int]]:
    """Return each second-level heading's title, its first line, and the first line after it."""
    tokens = blocks(text)
    headings = []
    for position, token in enumerate(tokens):
        if token.type == "heading_open" and token.tag == "h2" and token.map:
            title = tokens[position + 1].content
            headings.append((title, token.map[0], token.map[1]))
    return headings


def section(texts: Mapping[str, str], name: str, heading: str) -> str:
    """Return what a document says under a heading, or an empty string if that is only a placeholder."""
    # A number or a mark may come before the heading, as in "1. Approach".
    wanted = rf"[\W\d]*({heading}|{SECTIONS[name][heading]})\W*"
    for title, body in sections(texts.get(name, "")):
        if re.fullmatch(wanted, title, re.I) and not _PLACEHOLDER.fullmatch(body[:2000]):
            return body
    return ""


def gaps(task: Task, texts: Mapping[str, str], name: str) -> list[str]:
    """Return a problem that names a document's empty sections, if it has any."""
    required = [heading for heading in SECTIONS[name] if heading not in _OPTIONAL_SECTIONS]
    empty = [heading for heading in required if not section(texts, name, heading)]
    if not empty:
        return []
    return [f"{task.folder}/{name} has nothing yet under: {', '.join(empty)}."]


def reproduction(texts: Mapping[str, str]) -> str:
    """Return the command that reproduces a bug: its section's first code block, or else the first code span."""
    body = section(texts, "root-cause.md", "Reproduction")
    commands = [token.content for token in blocks(body) if token.type in ("fence", "code_block")]
    if not commands:
        commands = re.findall(r"`([^`\n]+)`", body)
    if not commands:
        return ""
    return commands[0].strip().removeprefix("$ ")


def locations(texts: Mapping[str, str]) -> list[tuple[str, int]]:
    """Return each file and line at which a bug's root cause is said to lie."""
    return locations_in(section(texts, "root-cause.md", "Location"))


def says_more_than_a_place(cause: str) -> bool:
    rest = _FILE_AND_LINE.sub(" ", cause).strip()
    return not _PLACEHOLDER.fullmatch(rest[:2000]) and rest != "WHY"


def locations_in(text: str) -> list[tuple[str, int]]:
    found = []
    for typed_path, line in _FILE_AND_LINE.findall(text[:20_000]):
        path = typed_path.replace("\\", "/").removeprefix("./")
        found.append((path, int(line)))
    return found


def slices(task: Task, texts: Mapping[str, str]) -> tuple[tuple[Slice, ...], list[str]]:
    """Return the slices that slices.md lists, and what is wrong with them."""
    file = f"{task.folder}/slices.md"
    found = []
    problems = []
    for title, body in sections(texts.get("slices.md", "")):
        try:
            paths = tuple(normalise(path) for path in _typed_paths(body))
        except ValueError as error:
            problems.append(f"{file}: a path of '{title}' {error}.")
            continue
        if not paths:
            problems.append(f"{file}: '{title}' needs a line 'Paths: `a`, `b`'.")
        for path in paths:
            if not _is_in_scope(task, path):
                problems.append(f"{file}: '{title}' names {path}, which is outside the task's scope.")
        found.append(Slice(title=title[:200], paths=paths))
    if not found and not problems:
        problems.append(f"{file} lists no slice.")
    return tuple(found), problems


def _typed_paths(body: str) -> list[str]:
    """Return the paths on a slice's line of paths: its code spans, or else its words."""
    line = _PATHS_LINE.search(body)
    if line is None:
        return []
    code_spans = re.findall(r"`([^`]+)`", line[1])
    if code_spans:
        return code_spans
    return re.findall(r"[^\s,，、]+", line[1])


def _is_in_scope(task: Task, path: str) -> bool:
    if not task.allow:
        return True
    # The path may be a folder, which `src/**` covers only with its slash.
    return covers(task.allow, path) or covers(task.allow, path + "/")
