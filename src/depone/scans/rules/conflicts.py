"""Merges that were never finished: an operation that Git is in the middle of, and conflict markers in files."""

import re
from collections import Counter
from dataclasses import dataclass

from depone.core.change import ChangedFile, Role
from depone.core.evidence import Finding
from depone.core.rule import Rule
from depone.core.text import listing
from depone.languages import syntax
from depone.languages.python import source as python_source
from depone.scans.models import ConflictMarker, FileVersions, Inspection, UnfinishedOperation

UNFINISHED = Rule(
    "change.unfinished",
    "high",
    "default",
    "Git is in the middle of a merge, rebase, cherry-pick, revert, `git am` or stash pop. It is medium once every "
    "conflict is resolved.",
    "Run `git status`, which says how to finish or abort it, and then check again.",
)
MARKERS = Rule(
    "merge.conflict_markers",
    "high",
    "default",
    "A file holds conflict markers. It is medium where they could be a sample, or if the base has them too.",
    "Keep the lines that are meant, and delete the markers.",
)
RULES = (UNFINISHED, MARKERS)

# Git writes seven signs, or more if `conflict-marker-size` says so, and then the name of that side.
# The `=======` between the sides is never looked for, because it also underlines headings.
MARKER_PATTERN = r"^(<{7,}|>{7,}) [^ <>]"
_MARKER = re.compile(MARKER_PATTERN, re.M)
# A marker without its partner must look just like Git's: a branch, a stash, or a commit with its subject.
_LONE_MARKER = re.compile(r"(<{7}|>{7}) (\S+|Updated upstream|Stashed changes|(parent of )?[0-9a-f]{7,}\b.*)")
_QUOTE = re.compile(r"\"\"\"|'''|`|~~~|/\*")
_MAY_HOLD_SAMPLES: frozenset[Role] = frozenset({"docs", "support"})


@dataclass(frozen=True)
class _Conflict:
    """The first marker of a conflict. It is `paired` if both the opening and the closing marker are there."""

    line: int
    text: str
    paired: bool


def judge(inspection: Inspection) -> list[Finding]:
    """Return a finding for an unfinished operation, and one for each conflict that is still marked."""
    findings = [_marker_finding(marker) for marker in inspection.conflict_markers]
    if inspection.unfinished:
        findings.append(_unfinished_finding(inspection.unfinished))
    return findings


def _unfinished_finding(unfinished: UnfinishedOperation) -> Finding:
    """Return the finding for an unfinished operation. It blocks only while a path is unmerged."""
    if unfinished.operation:
        message = f"`git {unfinished.operation}` is not finished."
    else:
        message = "A stash pop or another merge stopped at a conflict."
    if not unfinished.unmerged:
        # Hooks and `git rebase --exec` run in this state, and a block would keep the user from ever finishing.
        return UNFINISHED.finding(message, severity="medium")
    return UNFINISHED.finding(f"{message} Still unmerged: {listing(unfinished.unmerged, 5)}.", unfinished.unmerged[0])


def _marker_finding(marker: ConflictMarker) -> Finding:
    """Return the finding for a marked conflict. It blocks only if the conflict is certain, and new."""
    if marker.on_base:
        message = "A conflict is marked here, as it is on the base."
    elif marker.certain:
        return MARKERS.finding("A conflict is marked here.", marker.path, marker.line)
    else:
        message = "This looks like a conflict marker."
    return MARKERS.finding(message, marker.path, marker.line, severity="medium", confidence="medium")


def may_add_markers(file: ChangedFile) -> bool:
    """Return whether an added line looks like a marker, so that the whole file is worth reading."""
    return any(_MARKER.search(hunk.text) for hunk in file.added)


def markers_in_change(versions: FileVersions) -> list[ConflictMarker]:
    """Return the conflicts that are marked in a changed file, without those that it only shows as samples."""
    file = versions.file
    text = versions.new or ""
    conflicts = _conflicts_in(text)
    if not conflicts:
        return []
    parses = _parses(file.path, text)
    quoted_lines = _code_block_lines(file.path, text)
    lines_in_new_quotes = _lines_after_added_quotes(versions)
    old_conflicts = Counter((old.text, old.paired) for old in _conflicts_in(versions.old or ""))
    markers = []
    for conflict in conflicts:
        # In a program that still parses, a marker can only lie inside a string or a comment.
        is_quoted = bool(parses) or conflict.line in quoted_lines
        may_be_sample = is_quoted or not conflict.paired or _may_hold_samples(file.role, parses)
        on_base = old_conflicts[conflict.text, conflict.paired] > 0
        old_conflicts[conflict.text, conflict.paired] -= 1
        if on_base and may_be_sample:
            continue
        if is_quoted and conflict.line in lines_in_new_quotes:
            # An author writes a sample together with its quotes. Git puts a conflict between quotes that were there.
            continue
        markers.append(ConflictMarker(path=file.path, line=conflict.line, certain=not may_be_sample, on_base=on_base))
    return markers


def markers_on_base(path: str, role: Role, text: str) -> list[ConflictMarker]:
    """Return the conflicts that are marked, beyond doubt, in a file that the change leaves alone."""
    parses = _parses(path, text)
    if parses or _may_hold_samples(role, parses):
        return []
    paired = [conflict for conflict in _conflicts_in(text) if conflict.paired]
    return [ConflictMarker(path=path, line=conflict.line, certain=True, on_base=True) for conflict in paired]


def _may_hold_samples(role: Role, parses: bool | None) -> bool:
    """Return whether a file of this role may show markers on purpose. `parses` is what `_parses` returned."""
    if role == "test":
        # Without a parser, a test's own strings cannot be told from its code.
        return parses is None
    return role in _MAY_HOLD_SAMPLES


def _conflicts_in(text: str) -> list[_Conflict]:
    """Return a text's conflicts by line: its pairs of markers, and the lone ones that look just like Git's."""
    conflicts = []
    unclosed: list[_Conflict] = []
    for number, line in enumerate(text.split("\n"), 1):
        if not _MARKER.match(line):
            continue
        if line.startswith("<"):
            unclosed.append(_Conflict(number, line, paired=False))
        elif unclosed:
            opening = unclosed.pop()
            conflicts.append(_Conflict(opening.line, opening.text, paired=True))
        elif _LONE_MARKER.fullmatch(line):
            conflicts.append(_Conflict(number, line, paired=False))
    conflicts += [opening for opening in unclosed if _LONE_MARKER.fullmatch(opening.text)]
    return sorted(conflicts, key=lambda conflict: conflict.line)


def _parses(path: str, text: str) -> bool | None:
    """Return whether a program is free of syntax errors, or None if Depone has no parser for it."""
    if path.endswith((".py", ".pyi")):
        return python_source.parse(text) is not None
    tree = syntax.parse(path, text)
    if tree is None:
        return None
    return not tree.root_node.has_error


def _code_block_lines(path: str, text: str) -> set[int]:
    """Return the lines that lie in the fenced code blocks of a Markdown file."""
    if not path.lower().endswith((".md", ".markdown", ".mdx")):
        return set()
    from markdown_it import MarkdownIt  # It is slow to load, and few changes get this far.

    lines: set[int] = set()
    for token in MarkdownIt().parse(text):
        if token.type == "fence" and token.map:
            lines.update(range(token.map[0] + 1, token.map[1] + 1))
    return lines


def _lines_after_added_quotes(versions: FileVersions) -> set[int]:
    """Return the lines for which the nearest quote or fence above is one that the change adds."""
    new_lines = (versions.new or "").split("\n")
    new_quotes = Counter(line for line in new_lines if _QUOTE.search(line))
    # A bare fence looks like every other, so all that can be told is whether there are more of them than before.
    added_quotes = new_quotes - Counter((versions.old or "").split("\n"))
    found = set()
    follows_added_quote = False
    for number, line in enumerate(new_lines, 1):
        if follows_added_quote:
            found.add(number)
        if line in new_quotes:
            follows_added_quote = line in added_quotes
    return found
