"""Puts a verdict where reviewers look. A failure to post is told in a sentence, and never changes the verdict."""

from collections.abc import Collection
from typing import Protocol

from depone.core.choices import Channel
from depone.core.clock import now
from depone.core.evidence import Assessment, Verdict
from depone.core.gap import Gap
from depone.github import conversation, session
from depone.github.host import is_secure, origin
from depone.github.models import Place
from depone.github.repository import Hosted
from depone.gitlab import notes, pipeline
from depone.pulls.rules import joining
from depone.pulls.rules.results import status_name
from depone.report import comment

# Only "success" passes a required check.
_STATES: dict[Verdict, str] = {
    "blocked": "failure",
    "needs_evidence": "pending",
    "attention": "success",
    "ready": "success",
}
_AS_OF = " As of "


class Thread(Protocol):
    """The comments on a pull request or a merge request."""

    async def head(self) -> str | Gap: ...

    async def own_comments(self) -> dict[int, str] | Gap: ...

    async def create(self, body: str) -> Gap | None: ...

    async def update(self, id: int, body: str) -> Gap | None: ...

    async def delete(self, id: int) -> Gap | None: ...


async def on_pull(
    result: Assessment, channels: Collection[Channel], place: Place, queue_commit: str | None = None
) -> list[str]:
    """Post a pull request's verdict, and return a sentence on each channel.

    In a merge queue, the status goes on the `queue_commit`, and the comment is left as it is.
    """
    subject = result.subject
    if not (subject.sha and subject.number and subject.base_ref):
        return ["Nothing was posted, since the pull request could not be read."]
    if any(item.id == joining.ID and not item.settled for item in result.evidence):
        # This run is of an old head, and the run of the new one has more to say.
        return ["Nothing was posted, since the check is not of the pull request's head."]

    sentences = []
    async with session.connect(place.model_copy(update={"repo": subject.repo})) as hosted:
        if "status" in channels:
            name = status_name(subject.base_ref)
            sentences.append(await _set_status(hosted, result, queue_commit or subject.sha, name))
        if "comment" in channels and not queue_commit:
            thread = conversation.Conversation(hosted, subject.number)
            sentences.append(await keep_comment(thread, result, subject.sha))
    return sentences


async def on_merge_request(result: Assessment, request: pipeline.MergeRequest) -> str:
    """Post a check's verdict on a GitLab merge request, and return a sentence on what became of it."""
    token = pipeline.token()
    if not token or not (token.isascii() and token.isprintable()):
        return _failure("comment", Gap(kind="forbidden", detail="there is no token", remedy=notes.TOKEN_REMEDY))
    if not is_secure(origin(request.api)):
        return "Nothing was posted, since CI_API_V4_URL is no https address, and a token is sent to no other."
    if result.subject.sha is None:
        return "Nothing was posted, since the work tree differs from its commit. Add --head HEAD to check the commit."
    thread = notes.Notes(request, token)
    try:
        return await keep_comment(thread, result, pipeline.source_commit(result.subject.sha))
    finally:
        await thread.close()


async def _set_status(hosted: Hosted, result: Assessment, commit: str, name: str) -> str:
    standing = await conversation.status_description(hosted, commit, name)
    if isinstance(standing, Gap):
        return _failure("status", standing)
    if _is_later(standing.partition(_AS_OF)[2], result):
        return "The status was left alone, since it holds a later result."
    description = f"{result.verdict}: {result.summary}{_AS_OF}{result.collected_at}"
    gap = await conversation.set_status(hosted, commit, name, _STATES[result.verdict], description)
    if gap:
        return _failure("status", gap)
    return f"The status {name} is set on {commit[:8]}."


async def keep_comment(thread: Thread, result: Assessment, commit: str) -> str:
    """Make the one comment show a result that is about `commit`, and return a sentence on what became of it."""
    body = comment.assessment(result, commit)
    standing = await _verdict_comments(thread)
    if isinstance(standing, Gap):
        return _failure("comment", standing)
    # The head is read last, so that as little time as possible lies between this and the write.
    head = await thread.head()
    if isinstance(head, Gap):
        return _failure("comment", head)
    if head != commit:
        return f"The comment was left alone, since the head is {head[:8]} and this result is for {commit[:8]}."
    if standing:
        return await _keep_first(thread, standing, body, result, commit)

    refusal = await thread.create(body)
    if refusal and refusal.hidden:
        return _failure("comment", refusal)
    # A request whose reply was lost may have taken effect, and another job may have posted at the same moment.
    standing = await _verdict_comments(thread)
    if not isinstance(standing, Gap) and len(standing) > 1:
        return await _keep_first(thread, standing, body, result, commit)
    if refusal and (isinstance(standing, Gap) or not standing):
        return _failure("comment", refusal)
    return "The comment is posted."


async def _verdict_comments(thread: Thread) -> dict[int, str] | Gap:
    """Return Depone's comments by id. Anyone can copy the marker, so only the token's own are looked at."""
    own = await thread.own_comments()
    if isinstance(own, Gap):
        return own
    return {id: body for id, body in own.items() if comment.judged(body)}


async def _keep_first(thread: Thread, standing: dict[int, str], body: str, result: Assessment, commit: str) -> str:
    """Leave only the oldest of Depone's comments, and give it the latest result."""
    outcome = "The comment is updated."
    for other_body in standing.values():
        other_commit, other_time = comment.judged(other_body) or ("", "")
        if _is_later(other_time, result) and (other_commit == commit or other_commit == await thread.head()):
            body = other_body
            outcome = "The comment was left alone, since it holds a later result."

    first, *repeats = sorted(standing)
    if standing[first] != body:
        gap = await thread.update(first, body)
        if gap:
            return _failure("comment", gap)
    for id in repeats:
        # One that cannot be deleted now is tried again with the next result.
        await thread.delete(id)
    return outcome


def _is_later(time: str, result: Assessment) -> bool:
    # A time in the future comes from a wrong clock, and must not hold back every result until then.
    return result.collected_at < time <= now()


def _failure(what: str, gap: Gap) -> str:
    return f"The {what} was not posted: {gap.detail}. {gap.remedy} The verdict stands."
