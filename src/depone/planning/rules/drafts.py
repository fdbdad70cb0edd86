"""Issue drafts as they will be sent, with the marker by which each is found again."""

import re
import unicodedata
from collections.abc import Collection, Iterator
from dataclasses import dataclass

from depone.core import credentials
from depone.core.digest import digest
from depone.core.gap import Gap
from depone.core.text import listing
from depone.core.untrusted import excerpt
from depone.github.models import Draft, Issue
from depone.planning.models.plan import Failure, IssueSetOptions, MadeIssue, Preview

_MARKER = re.compile(r"<!-- depone:issue:([0-9a-f]{32}) -->")
# GitHub's limits. The body's leaves room for the marker.
_TITLE_CHARACTERS = 256
_BODY_CHARACTERS = 65_000


@dataclass(frozen=True)
class Outgoing:
    """A draft with its place in the caller's list, and the title under which it is sent."""

    index: int
    title: str
    draft: Draft

    @property
    def key(self) -> str:
        """What makes two drafts the same issue: the words of their title and body. Labels can change.

        Issues on GitHub hold this in their marker, so the way it is made must stay.
        """
        return digest([_words(self.title), _words(self.draft.body)])[:32]

    @property
    def body(self) -> str:
        # The marker goes first, where an unclosed code fence cannot bring it into view.
        return f"<!-- depone:issue:{self.key} -->\n{self.draft.body}"

    @property
    def refusal(self) -> str | None:
        """Why the draft must not be sent, or None if it may be."""
        if not self.title or len(self.title) > _TITLE_CHARACTERS:
            return f"Its title must have 1 to {_TITLE_CHARACTERS} characters."
        if len(self.draft.body) > _BODY_CHARACTERS:
            return f"Its body is over {_BODY_CHARACTERS:,} characters."
        for credential in credentials.find(f"{self.title}\n{self.draft.body}", unquoted=True):
            if credential.strength != "weak":
                return f"It holds {credential.what}. Take that out."
        return None

    def preview(self, existing: Issue | None) -> Preview:
        return Preview(
            title=self.title,
            labels=self.draft.labels,
            body_summary=excerpt(self.draft.body, 300),
            existing_number=existing.number if existing else None,
        )

    def made(self, issue: Issue, *, existing: bool) -> MadeIssue:
        """Return the record of the issue that this draft became, with what GitHub left out of it."""
        return MadeIssue(
            number=issue.number,
            title=issue.title,
            url=issue.url,
            labels=issue.labels,
            existing=existing,
            dropped_labels=_lacking(self.draft.labels, issue.labels),
            dropped_assignees=_lacking(self.draft.assignees or (), issue.assignees),
        )

    def failed(self, reason: str) -> Failure:
        return Failure(input_index=self.index, title=self.title, reason=reason)


def _words(text: str) -> list[str]:
    return unicodedata.normalize("NFC", text).split()


def _lacking(wanted: Collection[str], present: Collection[str]) -> tuple[str, ...]:
    """Return the wanted names that are not present. GitHub ignores letter case in labels and logins."""
    folded = {name.casefold() for name in present}
    return tuple(name for name in wanted if name.casefold() not in folded)


def outgoing(options: IssueSetOptions) -> list[Outgoing]:
    """Return the caller's drafts, each with its title prefixed and on one line."""
    prefix = options.title_prefix or ""
    drafts = []
    for index, draft in enumerate(options.issues):
        words = f"{prefix} {draft.title}".split()
        drafts.append(Outgoing(index, " ".join(words), draft))
    return drafts


def key_in(issue: Issue) -> str | None:
    """Return the key of the draft from which an issue was made, or None if it has no marker."""
    if issue.is_pull:
        return None
    marker = _MARKER.search(issue.body)
    return marker[1] if marker else None


def warnings(drafts: list[Outgoing], labels: Collection[str] | None) -> Iterator[str]:
    """Yield what a person should see before approving. `labels` is None if the repository's are not known."""
    seen_keys = set()
    for item in drafts:
        name = f"Draft {item.index + 1}"
        if item.refusal:
            yield f"{name} will be refused. {item.refusal}"
        if item.key in seen_keys:
            yield f"{name} repeats an earlier draft, and is made only once."
        seen_keys.add(item.key)
        if len(item.draft.body.strip()) < 20:
            yield f"{name} has little or no body."
        if not item.draft.labels:
            yield f"{name} has no labels."
        if labels is not None:
            new_labels = _lacking(item.draft.labels, labels)
            if new_labels:
                yield f"{name} has labels that the repository lacks: {listing(new_labels)}."


def failure_reason(gap: Gap) -> str:
    """Return what a failed request means for its issue. Only a refusal proves that nothing was created."""
    status = gap.status or 0
    if gap.kind == "rate_limited" or 400 <= status < 500:
        outcome = "It was not created"
    else:
        outcome = "It may not have been created"
    return f"{outcome}: {gap.detail}. {gap.remedy} Repeating the call is safe."


def losses(made: MadeIssue) -> Iterator[str]:
    """Yield a sentence on the labels, and one on the assignees, that a draft asked for and its issue lacks."""
    for what, names in (("labels", made.dropped_labels), ("assignees", made.dropped_assignees)):
        if not names:
            continue
        if made.existing:
            yield f"#{made.number} was there already, and lacks the {what} {listing(names)}. It was not edited."
        else:
            yield f"GitHub dropped the {what} {listing(names)} from #{made.number}. Setting them takes push access."
