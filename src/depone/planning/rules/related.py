"""What lies around an issue: files, earlier pull requests, dependencies and maintainers' decisions."""

import re
from collections.abc import Sequence

from depone.core.change import Document
from depone.core.evidence import Confidence
from depone.core.untrusted import excerpt
from depone.github.models import Comment
from depone.guard.paths import inside
from depone.planning.models.workitem import Decision, Dependency, RecentPull, RelatedFile, WorkSnapshot
from depone.planning.rules import hints
from depone.policy.codeowners import Codeowners
from depone.pulls.rules import prose

MOST_RELATED = 20
MOST_DECISIONS = 10
_MAINTAINERS = ("OWNER", "MEMBER", "COLLABORATOR")
_DECIDED = re.compile(
    r"\b(decision|decided|agreed|we('ll| will| won't| will not)|let's|going with|out of scope|supersed\w+)\b"
    r"|决定|结论|确定|采用",
    re.I,
)
_ASKED = re.compile(r"\b(action( item)?|todo|next steps?|must|please|needs? to)\b|待办|下一步|必须|需要|请", re.I)


def by_maintainers(comments: Sequence[Comment]) -> list[Comment]:
    return [comment for comment in comments if comment.association in _MAINTAINERS]


def decisions(comments: Sequence[Comment]) -> list[Decision]:
    """Oldest first. What a maintainer only quotes is not theirs."""
    found = []
    for comment in by_maintainers(comments):
        said = prose.spoken(re.sub(r"^ *>.*", "", comment.body, flags=re.M))
        if match := _DECIDED.search(said) or _ASKED.search(said):
            fields = {"kind": "decision" if match.re is _DECIDED else "action", "association": comment.association}
            start = said.rfind("\n", 0, match.start()) + 1
            shown = {"author": comment.author, "created_at": comment.created_at, "url": comment.url}
            found.append(Decision.model_validate(fields | shown | {"excerpt": excerpt(said[start:], 400)}))
    return found


def files(snapshot: WorkSnapshot, named: Sequence[str]) -> tuple[RelatedFile, ...]:
    known, document = set(snapshot.checkout.paths), snapshot.codeowners
    owners = Codeowners(document.text if isinstance(document, Document) else "")
    rows: dict[str, tuple[str, Confidence]] = dict.fromkeys(named, ("The issue names it.", "high"))
    for path, source in list(hints.tests_beside(named, snapshot.checkout.paths))[:12]:
        rows.setdefault(path, (f"A test that is named after {source}.", "medium"))
    return tuple(
        RelatedFile(
            path=path,
            reason=reason,
            confidence=confidence,
            verified=path in known or (path.endswith("/") and any(other.startswith(path) for other in known)),
            owners=owners.owners(path + "_" * path.endswith("/")),
        )
        for path, (reason, confidence) in rows.items()
    )


def pulls(snapshot: WorkSnapshot, named: Sequence[str]) -> list[RecentPull]:
    found = []
    for merged in snapshot.history.items:
        matched = [path for path in merged.paths.items if any(inside(path, name.rstrip("/")) for name in named)]
        if matched:
            about = merged.pull.model_dump(by_alias=False, include={"number", "title", "url", "merged_at"})
            found.append(RecentPull(**about, matched_files=tuple(matched[:MOST_RELATED])))
    return found


def dependencies(snapshot: WorkSnapshot) -> tuple[Dependency, ...]:
    """Open ones first, so that a long list cuts off no blocker."""
    return tuple(
        Dependency(
            relation=relation,
            repository=other.repo,
            number=other.number,
            title=other.title,
            state=other.state,
            url=other.url,
        )
        for relation, found in snapshot.relations.items()
        for other in sorted(found.items, key=lambda other: other.state != "open")[:MOST_RELATED]
    )
