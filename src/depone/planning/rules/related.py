"""What lies around an issue: files, earlier pull requests, dependencies and maintainers' decisions."""

import re
from collections.abc import Sequence

from depone.core.change import Document
from depone.core.evidence import Confidence
from depone.core.gap import Gap
from depone.core.untrusted import excerpt
from depone.github.models import Comment, Relation
from depone.guard.paths import inside
from depone.planning.models.workitem import Decision, Dependency, RecentPull, RelatedFile, WorkSnapshot
from depone.planning.rules import hints
from depone.policy.codeowners import Codeowners
from depone.pulls.rules import prose

MOST_RELATED = 20
MOST_DECISIONS = 10
_MOST_TESTS = 12
_MAINTAINERS = ("OWNER", "MEMBER", "COLLABORATOR")
_DECIDED = re.compile(
    r"\b(decision|decided|agreed|we('ll| will| won't| will not)|let's|going with|out of scope|supersed\w+)\b"
    r"|决定|结论|确定|采用",
    re.I,
)
_ASKED = re.compile(r"\b(action( item)?|todo|next steps?|must|please|needs? to)\b|待办|下一步|必须|需要|请", re.I)
_QUOTED_LINE = re.compile(r"^ *>.*", re.M)


def by_maintainers(comments: Sequence[Comment]) -> list[Comment]:
    return [comment for comment in comments if comment.association in _MAINTAINERS]


def decisions(comments: Sequence[Comment]) -> list[Decision]:
    """Return what maintainers decided or asked for in the comments, oldest first."""
    found = []
    for comment in by_maintainers(comments):
        decision = _decision_in(comment)
        if decision:
            found.append(decision)
    return found


def _decision_in(comment: Comment) -> Decision | None:
    """Return the decision or request in a maintainer's comment, quoted from the line on which it starts."""
    # What a maintainer only quotes is not theirs.
    own_words = prose.spoken(_QUOTED_LINE.sub("", comment.body))
    kind = "decision"
    match = _DECIDED.search(own_words)
    if match is None:
        kind = "action"
        match = _ASKED.search(own_words)
    if match is None:
        return None
    line_start = own_words.rfind("\n", 0, match.start()) + 1
    return Decision.model_validate(
        {
            "kind": kind,
            "author": comment.author,
            "association": comment.association,
            "created_at": comment.created_at,
            "url": comment.url,
            "excerpt": excerpt(own_words[line_start:], 400),
        }
    )


def files(snapshot: WorkSnapshot, named: Sequence[str]) -> tuple[RelatedFile, ...]:
    """Return the named files and folders, and the tests that are named after them, each with its owners."""
    reasons: dict[str, tuple[str, Confidence]] = dict.fromkeys(named, ("The issue names it.", "high"))
    tests = list(hints.tests_beside(named, snapshot.checkout.paths))
    for test, source in tests[:_MOST_TESTS]:
        reasons.setdefault(test, (f"A test that is named after {source}.", "medium"))

    known = set(snapshot.checkout.paths)
    codeowners = Codeowners("")
    if isinstance(snapshot.codeowners, Document):
        codeowners = Codeowners(snapshot.codeowners.text)
    related = []
    for path, (reason, confidence) in reasons.items():
        exists = _exists(path, known)
        owners = _owners(path, codeowners)
        related.append(RelatedFile(path=path, reason=reason, confidence=confidence, verified=exists, owners=owners))
    return tuple(related)


def _exists(path: str, known: set[str]) -> bool:
    """Return whether the repository has a file, or a folder, whose path ends in a slash."""
    if path.endswith("/"):
        return any(other.startswith(path) for other in known)
    return path in known


def _owners(path: str, codeowners: Codeowners) -> tuple[str, ...]:
    if path.endswith("/"):
        # Only files have owners, so a folder gets those of a made-up file in it.
        return codeowners.owners(f"{path}_")
    return codeowners.owners(path)


def may_miss_files(snapshot: WorkSnapshot, named: Sequence[str]) -> bool:
    """Return whether a related file, or an owner of one, may be missing from what `files` returns."""
    if snapshot.checkout.paths_gap or isinstance(snapshot.codeowners, Gap):
        return True
    tests = list(hints.tests_beside(named, snapshot.checkout.paths))
    return len(named) >= MOST_RELATED or len(tests) > _MOST_TESTS


def pulls(snapshot: WorkSnapshot, named: Sequence[str]) -> list[RecentPull]:
    """Return the recently merged pull requests that changed a named file, or a file in a named folder."""
    found = []
    for merged in snapshot.history.items:
        matched = [path for path in merged.paths.items if _is_named(path, named)]
        if not matched:
            continue
        recent = RecentPull(
            number=merged.pull.number,
            title=merged.pull.title,
            url=merged.pull.url,
            merged_at=merged.pull.merged_at,
            matched_files=tuple(matched[:MOST_RELATED]),
        )
        found.append(recent)
    return found


def _is_named(path: str, named: Sequence[str]) -> bool:
    return any(inside(path, name.rstrip("/")) for name in named)


def may_miss_pulls(snapshot: WorkSnapshot) -> bool:
    """Return whether the recent pull requests, or the files of one, could not be read whole."""
    if snapshot.history.gap:
        return True
    return any(merged.paths.gap for merged in snapshot.history.items)


def dependencies(snapshot: WorkSnapshot) -> tuple[Dependency, ...]:
    """Return the issues that are linked to this one, grouped by relation."""
    found = []
    for relation, issues in snapshot.relations.items():
        # Open ones come first, so that a long list cuts off no blocker.
        open_first = sorted(issues.items, key=lambda issue: issue.state != "open")
        for issue in open_first[:MOST_RELATED]:
            dependency = Dependency(
                relation=relation,
                repository=issue.repo,
                number=issue.number,
                title=issue.title,
                state=issue.state,
                url=issue.url,
            )
            found.append(dependency)
    return tuple(found)


def open_among(linked: Sequence[Dependency], relation: Relation) -> tuple[Dependency, ...]:
    return tuple(issue for issue in linked if issue.relation == relation and issue.state == "open")


def may_miss_dependencies(snapshot: WorkSnapshot) -> bool:
    return any(issues.gap or len(issues.items) > MOST_RELATED for issues in snapshot.relations.values())
