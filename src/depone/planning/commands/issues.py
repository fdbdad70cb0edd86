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
from depone.core.untrusted import excerpt, guarded
from depone.github import session
from depone.github.failures import TOKEN_REMEDY
from depone.github.host import Host
from depone.github.models import Issue, Place
from depone.github.repository import Hosted
from depone.planning.collect.journal import Attempt, Journal
from depone.planning.models.plan import Failure, IssueSet, IssueSetOptions, MadeIssue, Preview
from depone.planning.rules import drafts as rules
from depone.planning.rules.drafts import Outgoing
from depone.system.git.repository import Repository

_UNANSWERED_SECONDS = 12  # GitHub gives up on a request after 10.
_AFTER_ERROR_SECONDS = 2
_BURST = 10  # After these, writes are a second apart, as GitHub asks.


async def create_issues(place: Place, options: IssueSetOptions, progress: Callable[[str], None]) -> IssueSet:
    drafts = rules.outgoing(options)
    host = Host.of(os.environ)
    name = session.find_repository(place.repo, host, Repository.around(place.path))
    journal = Journal(f"{host.api}/{name}")
    if options.dry_run:
        async with session.connect(place) as hosted:
            return guarded(await _preview(hosted, journal, drafts))
    patient = place.model_copy(update={"timeout": place.timeout + _UNANSWERED_SECONDS + 3 * len(drafts)})
    async with journal.turn(), session.connect(patient) as hosted:
        return guarded(await _create(hosted, journal, drafts, progress))


async def _existing(hosted: Hosted, journal: Journal, drafts: list[Outgoing]) -> tuple[dict[str, Issue], Gap | None]:
    """Open or closed, with or without their labels. The journal reaches those that are too old for the list."""
    listed = await hosted.issues(limits.SEARCHED_ISSUES, state="all", sort="created", direction="desc")
    found = {key: issue for issue in listed.items if (key := rules.key_in(issue))}
    remembered = [(one, number) for one in drafts if one.key not in found and (number := journal.get(one.key).number)]
    gap = listed.gap
    for (one, _), issue in zip(
        remembered, await asyncio.gather(*(hosted.issue(n) for _, n in remembered)), strict=True
    ):
        if isinstance(issue, Gap):
            gap = gap if issue.kind == "not_found" else issue
        elif rules.key_in(issue) == one.key or issue.title == one.title:
            found[one.key] = issue
    if gap is listed.gap and len(listed.items) >= limits.SEARCHED_ISSUES:
        return found, gap and gap.model_copy(update={"kind": "not_collected"})
    return found, gap


def _searched(gap: Gap | None) -> list[str]:
    newest = (
        f"Only the newest {limits.SEARCHED_ISSUES:,} issues, and those made from this machine, were looked through."
    )
    return (
        [newest if gap.kind == "not_collected" else f"Existing issues could not be read: {gap.detail}."] if gap else []
    )


async def _preview(hosted: Hosted, journal: Journal, drafts: list[Outgoing]) -> IssueSet:
    found: dict[str, Issue] = {}
    names, notes = None, ["There is no token, so the repository's labels and issues were not looked at."]
    if hosted.client.signed_in:
        (found, gap), labels = await asyncio.gather(_existing(hosted, journal, drafts), hosted.labels())
        names, notes = None if labels.gap else labels.items, _searched(gap)
    preview = tuple(
        Preview(
            title=one.title,
            labels=one.draft.labels,
            body_summary=excerpt(one.draft.body, 300),
            existing_number=found[one.key].number if one.key in found else None,
        )
        for one in drafts
    )
    return IssueSet(
        dry_run=True,
        count=len(drafts),
        target_repo=hosted.name,
        issues=(),
        failures=(),
        preview_titles=tuple(one.title for one in drafts),
        preview=preview,
        warnings=(*notes, *rules.warnings(drafts, names)),
    )


async def _create(
    hosted: Hosted, journal: Journal, drafts: list[Outgoing], progress: Callable[[str], None]
) -> IssueSet:
    if not hosted.client.signed_in:
        raise DeponeError("Creating issues needs a token.", TOKEN_REMEDY)
    found, gap = await _existing(hosted, journal, drafts)
    if (wait := max((journal.get(o.key).settles for o in drafts if o.key not in found), default=0) - time.time()) > 0:
        progress("Waiting to see whether an earlier request took effect")
        await asyncio.sleep(min(wait, _UNANSWERED_SECONDS))
        found, gap = await _existing(hosted, journal, drafts)
    if gap and gap.kind != "not_collected":
        raise session.refusal("Nothing was created, because the existing issues", gap)
    made: dict[str, MadeIssue] = {}
    failures, halted, sent = [], None, 0
    for one in drafts:
        if one.key in found:
            made.setdefault(one.key, one.made(found[one.key], existing=True))
            continue
        reason = one.refusal or halted
        if not reason:
            progress(f"Creating issue {one.index + 1} of {len(drafts)}")
            await asyncio.sleep(sent >= _BURST)
            sent += 1
            outcome = await _send(hosted, journal, one)
            if isinstance(outcome, Issue):
                found[one.key], made[one.key] = outcome, one.made(outcome, existing=False)
                continue
            refused = outcome.kind == "rate_limited" or 400 <= (outcome.status or 0) < 500
            reason = f"It {'was not' if refused else 'may not have been'} created: {outcome.detail}. {outcome.remedy}"
            reason += " Repeating the call is safe."
            if session.is_final(outcome) or outcome.kind in ("rate_limited", "timed_out"):
                halted = f"It was not tried, because {outcome.detail}."
        failures.append(Failure(input_index=one.index, title=one.title, reason=reason))
        if not one.refusal and any(other.key == one.key for other in drafts[one.index + 1 :]):
            halted = halted or "It was not tried after an identical draft failed. Repeat the call."
    return IssueSet(
        dry_run=False,
        count=len(made),
        target_repo=hosted.name,
        issues=tuple(made.values()),
        failures=tuple(failures),
        preview_titles=(),
        preview=(),
        warnings=(*_searched(gap), *(loss for issue in made.values() for loss in rules.losses(issue))),
    )


async def _send(hosted: Hosted, journal: Journal, one: Outgoing) -> Issue | Gap:
    journal.put(one.key, Attempt(settles=time.time() + _UNANSWERED_SECONDS))
    outcome = await hosted.create_issue(one.title, one.body, one.draft.labels, one.draft.assignees or ())
    if isinstance(outcome, Issue):
        journal.put(one.key, Attempt(number=outcome.number))
    elif outcome.status:  # GitHub answered. After a server error, the issue may still be a moment from showing.
        journal.put(one.key, Attempt(settles=time.time() + _AFTER_ERROR_SECONDS * (outcome.status >= 500)))
    return outcome
