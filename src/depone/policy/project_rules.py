"""The rules that a project has written for people and for other tools. They inform, and never decide."""

import posixpath
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from depone.core import limits
from depone.core.change import Document
from depone.core.untrusted import excerpt, plain, set_apart
from depone.guard.paths import Globs, inside
from depone.policy import codeowners, frontmatter, yamltree
from depone.policy.models import ProjectRule

# Each of these speaks for the folder that it lies in.
_FOLDER_NOTES = ("agents.md", "agents.override.md", "claude.md", "gemini.md", "qwen.md")
_WHOLE_REPOSITORY = (".github/copilot-instructions.md", ".cursorrules", ".windsurfrules")
_CODERABBIT = (".coderabbit.yaml", ".coderabbit.yml")
_GITLAB_DUO = ".gitlab/duo/mr-review-instructions.yaml"
# Folders of Markdown files, each with the field of the front matter that holds its globs.
_RULE_FOLDERS = {
    ".github/instructions": "applyTo",
    ".cursor/rules": "globs",
    ".claude/rules": "paths",
    ".kiro/steering": "fileMatchPattern",
}
_BRACES = re.compile(r"\{([^{}]*)\}")
# A comma inside braces separates no globs.
_ONE_GLOB = re.compile(r"(?:\{[^{}]*\}|[^,])+")
_MOST_ALTERNATIVES = 100


@dataclass(frozen=True)
class Found:
    """The rules for some paths, the nearest first. `problems` names each file that could not be read."""

    rules: tuple[ProjectRule, ...] = ()
    problems: tuple[str, ...] = ()


@dataclass(frozen=True)
class _Written:
    """One rule of a file, before it is known which paths it covers. A glob after `!` takes paths out."""

    line: int
    globs: tuple[str, ...]
    text: str


def files_to_read(files: Collection[str], paths: Collection[str]) -> list[str]:
    """Return those of a repository's `files` that may hold a rule for one of `paths`."""
    folders = {""}
    for path in paths:
        folder = posixpath.dirname(path)
        while folder not in folders:
            folders.add(folder)
            folder = posixpath.dirname(folder)
    # GitHub reads only the first of these that exists.
    wanted = [path for path in codeowners.LOCATIONS if path in files][:1]
    for file in sorted(files):
        folder, name = posixpath.split(file)
        is_note = name.lower() in _FOLDER_NOTES and folder in folders
        if is_note or file in (*_WHOLE_REPOSITORY, *_CODERABBIT, _GITLAB_DUO) or _globs_field(file):
            wanted.append(file)
    return wanted[: limits.PROJECT_RULE_FILES]


def for_paths(paths: Sequence[str], documents: Sequence[Document]) -> Found:
    """Return the rules that some documents have for any of `paths`."""
    rules: list[ProjectRule] = []
    problems = []
    for document in documents:
        if document.unread:
            problems.append(f"{document.path} was not read: {document.unread}.")
        elif document.path in codeowners.LOCATIONS:
            rules += _owners(document, paths)
        else:
            try:
                rules += _instructions(document, paths)
            except yamltree.YamlError as error:
                problems.append(f"{document.path}:{error.line or 1} was not read: {error}.")
    rules.sort(key=_nearness, reverse=True)
    if len(rules) > limits.PROJECT_RULES:
        left_out = ", ".join(rule.source for rule in rules[limits.PROJECT_RULES :])
        problems.append(excerpt(f"These apply too, and are left out for length: {left_out}.", 1_000))
    return Found(tuple(rules[: limits.PROJECT_RULES]), tuple(problems))


def bounded(rule: ProjectRule) -> ProjectRule:
    """Return a rule as it is shown: short, and without secrets or lines that try to take over an agent."""
    text = set_apart(plain(excerpt(rule.text, limits.PROJECT_RULE_TEXT)))
    return rule.model_copy(update={"text": text})


def _nearness(rule: ProjectRule) -> int:
    """Return the length of a rule's longest fixed beginning, as for the policy's own path rules."""
    return max(len(re.split(r"[*?{]", glob)[0]) for glob in rule.applies_to)


def _owners(document: Document, paths: Sequence[str]) -> Iterator[ProjectRule]:
    """Yield a rule for each line that decides who owns one of the paths."""
    file = codeowners.Codeowners(document.text)
    paths_by_line: dict[int, list[str]] = {}
    entries = {}
    for path in paths:
        entry = file.entry_for(path)
        if entry and entry.owners:
            entries[entry.line] = entry
            paths_by_line.setdefault(entry.line, []).append(path)
    for line, entry in entries.items():
        yield ProjectRule(
            kind="owners",
            source=f"{document.path}:{line}",
            applies_to=(entry.pattern.lstrip("/") or "**",),
            paths=tuple(paths_by_line[line][: limits.PROJECT_RULE_PATHS]),
            text=f"Owned by {' or '.join(entry.owners)}.",
        )


def _instructions(document: Document, paths: Sequence[str]) -> list[ProjectRule]:
    rules = []
    for written in _written_in(document):
        wanted = Globs(_expanded([glob for glob in written.globs if not glob.startswith("!")]))
        excepted = Globs(_expanded([glob[1:] for glob in written.globs if glob.startswith("!")]))
        covered = [path for path in paths if wanted.matches(path) and not excepted.matches(path)]
        if covered and written.text.strip():
            rule = ProjectRule(
                kind="instructions",
                source=f"{document.path}:{written.line}",
                applies_to=written.globs,
                paths=tuple(covered[: limits.PROJECT_RULE_PATHS]),
                text=written.text.strip(),
            )
            rules.append(rule)
    return rules


def _written_in(document: Document) -> Iterator[_Written]:
    """Yield a file's rules. Raises YamlError if it should be YAML, and is not."""
    path = document.path
    field = _globs_field(path)
    if path in _CODERABBIT:
        yield from _listed(document.text, ("reviews", "path_instructions"), "path")
    elif path == _GITLAB_DUO:
        for written in _listed(document.text, ("instructions",), "fileFilters"):
            yield _Written(written.line, _at_any_depth(written.globs), written.text)
    elif field:
        yield from _with_front_matter(document, field)
    elif path in _WHOLE_REPOSITORY:
        yield _Written(1, ("**",), document.text)
    else:
        yield _Written(1, (posixpath.join(posixpath.dirname(path), "**"),), document.text)


def _globs_field(path: str) -> str | None:
    """Return the field that holds the globs of a file in a tool's folder of rules, or None for any other file."""
    for folder, field in _RULE_FOLDERS.items():
        if inside(path, folder) and path.endswith((".md", ".mdc")):
            return field
    return None


def _listed(text: str, keys: tuple[str, ...], globs_key: str) -> Iterator[_Written]:
    """Yield the rules of a YAML file that lists them under some nested keys, each with its `instructions`."""
    tree = yamltree.parse(
        text, depth=limits.WORKFLOW_DEPTH, values=limits.WORKFLOW_VALUES, aliases=limits.WORKFLOW_ALIASES, floats=True
    )
    items: Any = tree.data
    for key in keys:
        items = items.get(key) if isinstance(items, Mapping) else None
    if not isinstance(items, list):
        return
    for index, item in enumerate(items):
        if isinstance(item, Mapping) and isinstance(item.get("instructions"), str):
            globs = item.get(globs_key) or "**"
            if not isinstance(globs, list):
                globs = [globs]
            yield _Written(tree.line((*keys, index)) or 1, tuple(map(str, globs)), item["instructions"])


def _with_front_matter(document: Document, field: str) -> Iterator[_Written]:
    """Yield the rule of a Markdown file, unless its tool uses it only on request."""
    front, body = frontmatter.split(document.text)
    front = front or ""
    globs = _globs_in(front, field)
    if field == "globs":
        globs = _at_any_depth(globs)
    is_on_request = field in ("applyTo", "globs") or bool(re.search(r"^inclusion: *\W?(manual|auto)", front, re.M))
    if re.search(r"^alwaysApply: *true", front, re.M | re.I) or not (globs or is_on_request):
        globs = ("**",)
    if globs:
        yield _Written(1, globs, body)


def _globs_in(front: str, field: str) -> tuple[str, ...]:
    """Return the globs of a field. It is not read as YAML, since tools write `globs: *.ts`, which is none."""
    written = re.search(rf"^{field}:(.*(?:\n\s*- .*)*)", front, re.M)
    if written is None:
        return ()
    globs = []
    for line in written[1].split("\n"):
        value = line.partition(" #")[0].strip().removeprefix("- ").strip("[]")
        globs += [glob.strip(" \"'") for glob in _ONE_GLOB.findall(value)]
    return tuple(glob for glob in globs if glob)


def _at_any_depth(globs: tuple[str, ...]) -> tuple[str, ...]:
    """Return globs in which one without a folder, such as `*.ts`, matches in every folder."""
    return tuple(re.sub(r"^(!?)([^/]+)$", r"\1**/\2", glob) for glob in globs)


def _expanded(globs: list[str]) -> list[str]:
    """Return globs without braces, such as `*.js` and `*.ts` for `*.{js,ts}`."""
    done: list[str] = []
    waiting = list(globs)
    while waiting and len(done) < len(globs) * _MOST_ALTERNATIVES:
        glob = waiting.pop()
        braces = _BRACES.search(glob)
        if braces is None:
            done.append(glob.removeprefix("./").lstrip("/"))
            continue
        for choice in braces[1].split(","):
            waiting.append(glob[: braces.start()] + choice.strip() + glob[braces.end() :])
    return done
