"""Issue drafts as they will be sent, with the marker by which each is found again."""

import re
import unicodedata
from collections.abc import Collection, Iterator
from dataclasses import dataclass

from depone.core import credentials
from depone.core.digest import digest
from depone.core.text import listing
from depone.github.models import Draft, Issue
from depone.planning.models.plan import IssueSetOptions, MadeIssue

_MARKER = re.compile(r"<!-- depone:issue:([0-9a-f]{32}) -->")
_TITLE_CHARACTERS, _BODY_CHARACTERS = 256, 65_000  # GitHub's limits, less room for the marker.


@dataclass(frozen=True)
class Outgoing:
    """Two drafts are the same issue if their title and body are. Labels can change."""

    index: int
    title: str
    draft: Draft

    @property
    def key(self) -> str:
        return digest([unicodedata.normalize("NFC", text).split() for text in (self.title, self.draft.body)])[:32]

    @property
    def body(self) -> str:
        """The marker goes first, where an unclosed code fence cannot bring it into view."""
        return f"<!-- depone:issue:{self.key} -->\n{self.draft.body}"

    @property
    def refusal(self) -> str | None:
        if not self.title or len(self.title) > _TITLE_CHARACTERS:
            return f"Its title must have 1 to {_TITLE_CHARACTERS} characters."
        if len(self.draft.body) > _BODY_CHARACTERS:
            return f"Its body is over {_BODY_CHARACTERS:,} characters."
        found = credentials.find(f"{self.title}\n{self.draft.body}", unquoted=True)
        secret = next((credential.what for credential in found if credential.strength != "weak"), None)
        return secret and f"It holds {secret}. Take that out."

    def made(self, issue: Issue, *, existing: bool) -> MadeIssue:
        def lacking(wanted: Collection[str], present: Collection[str]) -> tuple[str, ...]:
            return tuple(name for name in wanted if name.casefold() not in {other.casefold() for other in present})

        return MadeIssue(
            number=issue.number,
            title=issue.title,
            url=issue.url,
            labels=issue.labels,
            existing=existing,
            dropped_labels=lacking(self.draft.labels, issue.labels),
            dropped_assignees=lacking(self.draft.assignees or (), issue.assignees),
        )


def outgoing(options: IssueSetOptions) -> list[Outgoing]:
    titles = (" ".join(f"{options.title_prefix or ''} {draft.title}".split()) for draft in options.issues)
    return [Outgoing(index, *pair) for index, pair in enumerate(zip(titles, options.issues, strict=True))]


def key_in(issue: Issue) -> str | None:
    found = None if issue.is_pull else _MARKER.search(issue.body)
    return found[1] if found else None


def warnings(drafts: list[Outgoing], labels: Collection[str] | None) -> Iterator[str]:
    """What a person should see before approving. `labels` is None if the repository's are not known."""
    known, seen = {name.casefold() for name in labels or ()}, set()
    for one in drafts:
        new = [name for name in one.draft.labels if labels is not None and name.casefold() not in known]
        remarks = {
            f"will be refused. {one.refusal}": one.refusal,
            "repeats an earlier draft, and is made only once.": one.key in seen,
            "has little or no body.": len(one.draft.body.strip()) < 20,
            "has no labels.": not one.draft.labels,
            f"has labels that the repository lacks: {listing(new)}.": new,
        }
        yield from (f"Draft {one.index + 1} {remark}" for remark, applies in remarks.items() if applies)
        seen.add(one.key)


def losses(made: MadeIssue) -> Iterator[str]:
    for what, names in (("labels", made.dropped_labels), ("assignees", made.dropped_assignees)):
        if names and made.existing:
            yield f"#{made.number} was there already, and lacks the {what} {listing(names)}. It was not edited."
        elif names:
            yield f"GitHub dropped the {what} {listing(names)} from #{made.number}. Setting them takes push access."
