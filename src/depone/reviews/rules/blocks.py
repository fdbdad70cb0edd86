"""Follows each blocked change through the later checks of its branch or pull request, to see what became of it."""

from collections import deque
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from depone.core.evidence import AUTHOR_CLAIM, Assessment, Subject
from depone.core.text import shortened
from depone.history.models.review import Block, BlockedChange, Fate
from depone.history.rules.remembering import key_of
from depone.report import common, reasons, translation
from depone.scans.rules.waiving import WAIVED

_MOST_LISTED = 50
_MOST_REASONS = 8
_LONGEST_MESSAGE = 300
# A pull request's result has more fields, which are of no use here.
_FIELDS = {field.alias for field in Assessment.model_fields.values()}


@dataclass
class _Story:
    """One change, from its first block on. `first` and `last` are blocked results, as parsed JSON."""

    name: str
    first: Any
    last: Any
    versions: int = 1
    fate: Fate = "still_blocked"
    decided_at: str | None = None


class Blocks:
    """The blocked changes so far. Only the newest are kept, so a long ledger takes little memory."""

    def __init__(self) -> None:
        self.total = 0
        self._stories: deque[_Story] = deque()
        self._open: dict[str, _Story] = {}

    def add(self, result: Any) -> bool:
        """Take the ledger's next assessment. Return whether it blocks a change that was blocked already."""
        name = key_of(Subject.model_validate(result["subject"]))
        story = self._open.get(name)
        if story and _is_another_change(story.last, result):
            self._close(story, "unknown", result)
            story = None

        if result["verdict"] == "blocked" and story:
            if _version(result) != _version(story.last):
                story.versions += 1
            story.last = result
            return True
        if result["verdict"] == "blocked":
            self._begin(_Story(name, result, result))
        elif story:
            self._close(story, _fate(story.last, result), result)
        return False

    def base_refs(self) -> set[str]:
        """Return the branches into which the blocked changes were to go."""
        return {story.last["subject"].get("baseRef") for story in self._stories} - {None}

    def listed(self, merged: Collection[str], anonymous: bool) -> tuple[BlockedChange, ...]:
        """Return the changes, the newest first. `merged` has the trees and commits of their base branches."""
        changes = []
        for number, story in enumerate(self._stories, 1):
            fate = story.fate
            if fate in ("still_blocked", "unknown") and _version(story.last) in merged:
                fate = "merged_while_blocked"
            change = BlockedChange(
                name=str(number) if anonymous else story.name,
                blocked_on=story.first["collectedAt"][:10],
                versions=story.versions,
                reasons=_blocks_of(story, anonymous),
                fate=fate,
                decided_on=story.decided_at[:10] if story.decided_at else None,
            )
            changes.append(change)
        return tuple(reversed(changes))

    def _begin(self, story: _Story) -> None:
        self.total += 1
        self._open[story.name] = story
        self._stories.append(story)
        if len(self._stories) > _MOST_LISTED:
            oldest = self._stories.popleft()
            if self._open.get(oldest.name) is oldest:
                del self._open[oldest.name]

    def _close(self, story: _Story, fate: Fate, result: Any) -> None:
        if fate == "still_blocked":
            return
        story.fate = fate
        story.decided_at = result["collectedAt"]
        del self._open[story.name]


def _version(result: Any) -> str:
    """Return the tree of a local change, or the head of a pull request."""
    subject = result["subject"]
    return str(subject.get("tree") or subject.get("sha"))


def _is_another_change(blocked: Any, result: Any) -> bool:
    """Return whether work on the base branch itself has moved on to another commit. Other branches are rebased."""
    subject = result["subject"]
    is_on_base_branch = subject.get("ref") in (subject.get("baseRef"), subject.get("baseRef", "").partition("/")[2])
    return is_on_base_branch and subject.get("baseSha") != blocked["subject"].get("baseSha")


def _fate(blocked: Any, result: Any) -> Fate:
    """Return what a later result that does not block says about a blocked change."""
    if not result["changedFiles"]:
        has_same_base = result["subject"].get("baseSha") == blocked["subject"].get("baseSha")
        return "taken_back" if has_same_base else "unknown"
    # A check that left out what had failed, as `--no-run` does, has not seen it mended.
    failed = {item["id"] for item in blocked["evidence"] if item["state"] == "failed"}
    answered = {item["id"] for item in result["evidence"] if item["state"] != "unverified"}
    if failed - answered:
        return "still_blocked"
    for finding in result["findings"]:
        if finding["rule"] == AUTHOR_CLAIM or WAIVED in finding["message"]:
            return "excused"
    return "mended"


def _blocks_of(story: _Story, anonymous: bool) -> tuple[Block, ...]:
    """Return why a change was blocked at first and at last."""
    blocks: dict[tuple[str, str | None], Block] = {}
    for stored in (story.first, story.last):
        result = Assessment.model_validate({key: value for key, value in stored.items() if key in _FIELDS})
        # These words go into JSON.
        with translation.speaking(lambda: "en"):
            topics = [topic for topic in reasons.topics(result) if topic.weight == "blocked"]
        for topic in topics:
            reason = topic.reasons[0]
            blocks.setdefault((topic.id, reason.path), _block(reason, anonymous))
    return tuple(blocks.values())[:_MOST_REASONS]


def _block(reason: reasons.Reason, anonymous: bool) -> Block:
    if anonymous and reason.finding:
        return Block(rule=reason.id, title=reason.title)
    if anonymous:
        # The rest of an item's id may be a name of the user's.
        return Block(rule=reason.id.partition(":")[0], title="A check failed")
    message = shortened(reason.message, _LONGEST_MESSAGE)
    return Block(rule=reason.id, title=reason.title, place=common.place(reason), message=message)
