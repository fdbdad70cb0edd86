"""Creates a set of issues, each at most once. It is Depone's only write to GitHub.

GitHub has no idempotency key. So each body carries a marker, existing issues are looked through first, calls on this
machine take turns, and a request whose fate is unknown is never sent again before it has had time to show.
"""

import asyncio
import os
import time
from collections.abc import Callable

from depone.core import limits
from depone.core.errors import DeponeError
from depone.core.gap import Gap
from depone.core.untrusted import guarded
from depone.github import session
from depone.github.failures import TOKEN_REMEDY
from depone.github.host import Host
from depone.github.models import Issue, Place
from depone.github.repository import Hosted
from depone.planning.collect.journal import Attempt, Journal
from depone.planning.models.plan import Failure, IssueSet, IssueSetOptions, MadeIssue
from depone.planning.rules import drafts as rules
from depone.planning.rules.drafts import Outgoing
from depone.system.git.repository import Repository

_UNANSWERED_SECONDS = 12  # GitHub gives up on a request after 10.
_AFTER_ERROR_SECONDS = 2
_BURST = 10  # After these, writes are a second apart, as GitHub asks.


async def create_issues(place: Place, options: IssueSetOptions, progress: Callable[[str], None]) -> IssueSet:
    """Create the drafts that do not exist yet or, in a dry run, return a preview of that."""
    drafts = rules.outgoing(options)
    host = Host.of(os.environ)
    name = session.find_repository(place.repo, host, Repository.around(place.path))
    journal = Journal(f"{host.api}/{name}")
    if options.dry_run:
        async with session.connect(place) as hosted:
            return guarded(await _preview(hosted, journal, drafts))
    # The usual time limit is for reading. Waiting for an earlier request, and each write, take time on top of it.
    timeout = place.timeout + _UNANSWERED_SECONDS + 3 * len(drafts)
    patient_place = place.model_copy(update={"timeout": timeout})
    async with journal.turn(), session.connect(patient_place) as hosted:
        return guarded(await _create(hosted, journal, drafts, progress))


async def _find_existing(
    hosted: Hosted, journal: Journal, drafts: list[Outgoing]
) -> tuple[dict[str, Issue], Gap | None]:
    """Return the issues that were made from drafts, by key, and why some may have been missed.

    They are found whether open or closed, and with or without their labels. A gap of the kind `not_collected` means
    only that the repository has more issues than are looked through.
    """
    listed = await hosted.issues(limits.SEARCHED_ISSUES, state="all", sort="created", direction="desc")
    existing = {}
    for issue in listed.items:
        key = rules.key_in(issue)
        if key:
            existing[key] = issue

    unlisted = [draft for draft in drafts if draft.key not in existing]
    remembered, journal_gap = await _find_remembered(hosted, journal, unlisted)
    existing.update(remembered)

    if journal_gap:
        return existing, journal_gap
    if listed.gap and len(listed.items) >= limits.SEARCHED_ISSUES:
        return existing, listed.gap.model_copy(update={"kind": "not_collected"})
    return existing, listed.gap


async def _find_remembered(
    hosted: Hosted, journal: Journal, drafts: list[Outgoing]
) -> tuple[dict[str, Issue], Gap | None]:
    """Return the issues that the journal has numbers for, by key, and why one of them could not be read.

    This reaches those that are too old for the list.
    """
    remembered = []
    requests = []
    for draft in drafts:
        number = journal.get(draft.key).number
        if number:
            remembered.append(draft)
            requests.append(hosted.issue(number))
    answers = await asyncio.gather(*requests)

    existing = {}
    gap = None
    for draft, answer in zip(remembered, answers, strict=True):
        if isinstance(answer, Gap):
            # An issue that was deleted may be made again.
            if answer.kind != "not_found":
                gap = answer
        # The title still identifies an issue whose marker someone has edited away.
        elif rules.key_in(answer) == draft.key or answer.title == draft.title:
            existing[draft.key] = answer
    return existing, gap


def _search_warnings(gap: Gap | None) -> list[str]:
    """Return what a reader should know about a search for existing issues that ended with `gap`."""
    if gap is None:
        return []
    if gap.kind == "not_collected":
        most = limits.SEARCHED_ISSUES
        return [f"Only the newest {most:,} issues, and those made from this machine, were looked through."]
    return [f"Existing issues could not be read: {gap.detail}."]


async def _preview(hosted: Hosted, journal: Journal, drafts: list[Outgoing]) -> IssueSet:
    """Return what a real run would create, with warnings for the person who approves it."""
    existing: dict[str, Issue] = {}
    known_labels = None
    if hosted.client.signed_in:
        (existing, gap), labels = await asyncio.gather(_find_existing(hosted, journal, drafts), hosted.labels())
        warnings = _search_warnings(gap)
        if not labels.gap:
            known_labels = labels.items
    else:
        warnings = ["There is no token, so the repository's labels and issues were not looked at."]
    warnings.extend(rules.warnings(drafts, known_labels))
    return IssueSet(
        dry_run=True,
        count=len(drafts),
        target_repo=hosted.name,
        issues=(),
        failures=(),
        preview_titles=tuple(draft.title for draft in drafts),
        preview=tuple(draft.preview(existing.get(draft.key)) for draft in drafts),
        warnings=tuple(warnings),
    )


async def _create(
    hosted: Hosted, journal: Journal, drafts: list[Outgoing], progress: Callable[[str], None]
) -> IssueSet:
    """Create the drafts that do not exist yet. Raises DeponeError without a token, or if it cannot tell which do."""
    if not hosted.client.signed_in:
        raise DeponeError("Creating issues needs a token.", TOKEN_REMEDY)
    existing, gap = await _find_existing(hosted, journal, drafts)
    unsettled_seconds = _last_settling_time(journal, drafts, existing) - time.time()
    if unsettled_seconds > 0:
        progress("Waiting to see whether an earlier request took effect")
        await asyncio.sleep(min(unsettled_seconds, _UNANSWERED_SECONDS))
        existing, gap = await _find_existing(hosted, journal, drafts)
    if gap and gap.kind != "not_collected":
        raise session.refusal("Nothing was created, because the existing issues", gap)

    made, failures = await _send_missing(hosted, journal, drafts, existing, progress)
    warnings = _search_warnings(gap)
    for issue in made:
        warnings.extend(rules.losses(issue))
    return IssueSet(
        dry_run=False,
        count=len(made),
        target_repo=hosted.name,
        issues=tuple(made),
        failures=tuple(failures),
        preview_titles=(),
        preview=(),
        warnings=tuple(warnings),
    )


def _last_settling_time(journal: Journal, drafts: list[Outgoing], existing: dict[str, Issue]) -> float:
    """Return the time until which an earlier request may still create one of the missing drafts."""
    missing = [draft for draft in drafts if draft.key not in existing]
    return max((journal.get(draft.key).settles for draft in missing), default=0)


async def _send_missing(
    hosted: Hosted,
    journal: Journal,
    drafts: list[Outgoing],
    existing: dict[str, Issue],
    progress: Callable[[str], None],
) -> tuple[list[MadeIssue], list[Failure]]:
    """Send each draft that is not in `existing`. Return the issues that exist afterwards, and the failures."""
    made: dict[str, MadeIssue] = {}
    failures = []
    reason_to_stop = None
    sent = 0
    for draft in drafts:
        if draft.key in made:
            continue  # It repeats an earlier draft.
        if draft.key in existing:
            made[draft.key] = draft.made(existing[draft.key], existing=True)
            continue
        reason_not_to_send = draft.refusal or reason_to_stop
        if reason_not_to_send:
            failures.append(draft.failed(reason_not_to_send))
            continue

        progress(f"Creating issue {draft.index + 1} of {len(drafts)}")
        if sent >= _BURST:
            await asyncio.sleep(1)
        sent += 1
        outcome = await _send(hosted, journal, draft)
        if isinstance(outcome, Issue):
            made[draft.key] = draft.made(outcome, existing=False)
        else:
            failures.append(draft.failed(rules.failure_reason(outcome)))
            reason_to_stop = _reason_to_stop(outcome, draft, drafts)
    return list(made.values()), failures


def _reason_to_stop(gap: Gap, failed: Outgoing, drafts: list[Outgoing]) -> str | None:
    """Return why the drafts after one that failed must not be sent, or None if they may be."""
    if session.is_final(gap) or gap.kind in ("rate_limited", "timed_out"):
        return f"It was not tried, because {gap.detail}."
    later_drafts = drafts[failed.index + 1 :]
    if any(draft.key == failed.key for draft in later_drafts):
        # The failed request may yet take effect, and its twin would then make the issue twice.
        return "It was not tried after an identical draft failed. Repeat the call."
    return None


async def _send(hosted: Hosted, journal: Journal, outgoing: Outgoing) -> Issue | Gap:
    """Ask GitHub to create one issue, and keep in the journal what is known of the request."""
    # This is written first, so that it stands if the answer never comes or this process dies.
    journal.put(outgoing.key, Attempt(settles=time.time() + _UNANSWERED_SECONDS))
    draft = outgoing.draft
    outcome = await hosted.create_issue(outgoing.title, outgoing.body, draft.labels, draft.assignees or ())
    if isinstance(outcome, Issue):
        journal.put(outgoing.key, Attempt(number=outcome.number))
    elif outcome.status:
        # GitHub answered, so the request is over. After a server error, the issue may still be a moment from showing.
        settles = time.time()
        if outcome.status >= 500:
            settles += _AFTER_ERROR_SECONDS
        journal.put(outgoing.key, Attempt(settles=settles))
    return outcome
