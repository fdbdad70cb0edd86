"""Audits every repository of an organisation."""

import asyncio
import hashlib
import os
import time
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import Any

from depone.audits.rules.protection import audit_protection
from depone.audits.rules.workflows import audit_workflows
from depone.core import limits
from depone.core.clock import now
from depone.core.errors import DeponeError
from depone.core.gap import Gap
from depone.github import host as hosts
from depone.github import session
from depone.github.client import Client, Endpoint, segment
from depone.github.models import Listed, Repo
from depone.github.repository import Hosted
from depone.github.shapes import repo as repo_of
from depone.governance.models.estate import Audited, Fleet, PullVerdict
from depone.governance.rules import fleet as rules
from depone.languages.roles import is_workflow
from depone.pulls.collect import repository
from depone.pulls.collect.pull import collect
from depone.pulls.models.snapshots import Asked
from depone.pulls.rules.pull import assess_pull
from depone.system.cache import Cache

_REPOSITORIES_AT_ONCE = 4
# The audit stops early when fewer requests remain than the waiting repositories need, up to this many.
_SPARE_REQUESTS = 100
_REQUESTS_PER_REPOSITORY = 10
_REQUESTS_PER_PULL = 25
# GitHub allows 900. The rest is left for the repositories' own audits.
_REQUESTS_PER_MINUTE = 600
_NEARLY_USED_UP = "The rate limit is nearly used up, and resets within the hour."


async def fleet(organisation: str, timeout: float, fresh: bool, progress: Callable[[str], None]) -> Fleet:
    """Audit the repositories that are not archived, going on from where a rate limit stopped the last run.

    `timeout` is for each repository and each pull request. Raises DeponeError if none can be listed.
    """
    host = hosts.Host.of(os.environ)
    found_token = session.find_token(host)
    token = found_token[0] if found_token else None
    state_dir = session.state_dir(None)

    def connect(seconds: float) -> Client:
        return Client(host, token, Cache(state_dir / "github"), seconds)

    # Only the same token leads to this name, so nobody is shown results that their own could not read.
    journal_name = hashlib.sha256(f"{token}\n{host.api}\n{organisation.lower()}".encode()).hexdigest()
    journal = _Journal(state_dir / "fleet" / journal_name)
    if fresh or journal.is_outdated():
        journal.discard()
    audit = _Audit(journal, partial(connect, timeout), progress)

    repos, list_gap = await _active_repositories(connect(10 * timeout), organisation)
    await audit.run(repos)
    audited = [audit.done[repo.full_name] for repo in repos if repo.full_name in audit.done]
    left = len(repos) - len(audited)
    if not left:
        journal.discard()
    return rules.sum_up(organisation, audited, left, audit.reason_to_stop, list_gap)


class _Journal:
    """The file in which each repository's result is stored as soon as it is known, as a line of JSON."""

    def __init__(self, file: Path) -> None:
        self._file = file
        file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)

    def is_outdated(self) -> bool:
        if not self._file.exists():
            return False
        return time.time() - self._file.stat().st_mtime > limits.PACKET_HOURS * 3600

    def discard(self) -> None:
        self._file.unlink(missing_ok=True)

    def read(self) -> dict[str, Audited]:
        """Return the last result of each repository. A line that a crash cut short is skipped."""
        if not self._file.exists():
            return {}
        results = {}
        for line in self._file.read_bytes().splitlines():
            with suppress(ValueError):
                result = Audited.model_validate_json(line)
                results[result.repo] = result
        return results

    def add(self, result: Audited) -> None:
        with self._file.open("a", encoding="utf-8") as stream:
            # The line break goes first, so that a line that was cut short cannot spoil this one.
            stream.write(f"\n{result.model_dump_json()}")


class _Pace:
    """Keeps the requests of a minute below GitHub's secondary limit."""

    def __init__(self) -> None:
        self._began = time.monotonic()
        self._sent = 0

    def pause_after(self, requests: int) -> float:
        """Count some requests, and return the seconds to wait before the next."""
        self._sent += requests
        if self._sent < _REQUESTS_PER_MINUTE:
            return 0
        pause = max(0, self._began + 60 - time.monotonic())
        self._began = time.monotonic() + pause
        self._sent = 0
        return pause


class _Audit:
    """Audits repositories a few at a time, until all are `done` or the rate limit gives a `reason_to_stop`."""

    def __init__(self, journal: _Journal, connect: Callable[[], Client], progress: Callable[[str], None]) -> None:
        stored = journal.read()
        self.done = {name: result for name, result in stored.items() if not result.unjudged_pulls}
        # The verdicts of a repository that was stopped halfway are not asked for again.
        self._judged = {name: list(result.pulls) for name, result in stored.items()}
        # GitHub also limits requests at once and in a minute, so the workers judge one pull request at a time.
        self._judging = asyncio.Lock()
        self._pace = _Pace()
        self.reason_to_stop: str | None = None
        self._journal = journal
        self._connect = connect
        self._progress = progress

    async def run(self, repos: list[Repo]) -> None:
        waiting = deque(repo for repo in repos if repo.full_name not in self.done)
        workers = [self._work(waiting, len(repos)) for _ in range(_REPOSITORIES_AT_ONCE)]
        await asyncio.gather(*workers)

    async def _work(self, waiting: deque[Repo], total: int) -> None:
        """Audit one waiting repository after another. The other workers take from the same queue."""
        while waiting and self.reason_to_stop is None:
            repo = waiting.popleft()
            # Each has a client of its own, and so its own time limit.
            client = self._connect()
            try:
                result, pulls = await _audit_repository(Hosted(client, repo.full_name), repo)
            finally:
                client.keep_nothing()
                await client.close()
            if client.transport.limited:
                # The result has gaps that a later run will not have, so it is not kept.
                self._stop(client.transport.limited.remedy)
                return
            result = await self._with_verdicts(result, pulls, client.transport.quota)
            self._journal.add(result)
            if result.unjudged_pulls:
                return
            self.done[repo.full_name] = result
            self._progress(f"{len(self.done):,} of {total:,}: {repo.full_name}")

            needed = min(_SPARE_REQUESTS, _REQUESTS_PER_REPOSITORY * len(waiting))
            if client.transport.quota is not None and client.transport.quota < needed:
                self._stop(_NEARLY_USED_UP)

    async def _with_verdicts(self, audited: Audited, pulls: Sequence[Listed], quota: int | None) -> Audited:
        """Return a repository's result with the verdicts of as many open pull requests as the rate limit allows."""
        earlier = {verdict.number: verdict for verdict in self._judged.get(audited.repo, ())}
        verdicts = [earlier[pull.number] for pull in pulls if pull.number in earlier]
        for pull in pulls:
            if pull.number in earlier:
                continue
            async with self._judging:
                if quota is not None and quota < _REQUESTS_PER_PULL:
                    self._stop(_NEARLY_USED_UP)
                if self.reason_to_stop:
                    break
                self._progress(f"{audited.repo}#{pull.number}")
                client = self._connect()
                verdict = await _judge_pull(Hosted(client, audited.repo), pull)
                await asyncio.sleep(self._pace.pause_after(client.transport.sent))
            if client.transport.limited:
                self._stop(client.transport.limited.remedy)
                break
            quota = client.transport.quota
            verdicts.append(verdict)
        return audited.model_copy(update={"pulls": tuple(verdicts), "unjudged_pulls": len(pulls) - len(verdicts)})

    def _stop(self, reason: str) -> None:
        if self.reason_to_stop is None:
            self.reason_to_stop = reason


async def _active_repositories(client: Client, organisation: str) -> tuple[list[Repo], Gap | None]:
    """Return the repositories that are not archived, and why the list may not be whole. This closes the client."""
    try:
        endpoint = Endpoint(f"/orgs/{segment(organisation)}/repos", "Metadata: read").uncached()
        listed = await client.pages(endpoint, _repo_and_archived, most=limits.FLEET_REPOSITORIES)
    finally:
        await client.close()
    if listed.gap and not listed.items:
        raise session.refusal(f"The repositories of {organisation}", listed.gap)
    return [repo for repo, archived in listed.items if not archived], listed.gap


def _repo_and_archived(raw: Any) -> tuple[Repo, bool]:
    return repo_of(raw), bool(raw.get("archived"))


async def _audit_repository(hosted: Hosted, repo: Repo) -> tuple[Audited, Sequence[Listed]]:
    """Return how a repository's branch rules and workflows stand, and its open pull requests."""
    branch = repo.default_branch
    branch_rules, (checkout, _), pulls = await asyncio.gather(
        hosted.rules(branch),
        repository.checkout(hosted, repo, _workflow_files),
        hosted.pulls(limits.SEARCHED_ISSUES, state="open"),
    )
    branch_rules = await hosted.with_branch(branch, branch_rules)
    protection = audit_protection(hosted.name, branch, branch_rules)
    workflows = audit_workflows(checkout, branch)
    return rules.judge_repository(repo.full_name, protection, workflows, pulls, datetime.now(UTC)), pulls.items


async def _judge_pull(hosted: Hosted, pull: Listed) -> PullVerdict:
    """Return what `depone pr --no-scan` gives for a pull request. This closes the client."""
    try:
        snapshot, effective = await collect(hosted, pull.number, Asked())
    except DeponeError as error:
        return PullVerdict(number=pull.number, title="", sha=None, verdict="needs_evidence", reason=error.cause)
    finally:
        await hosted.client.close()
    return rules.pull_verdict(pull, assess_pull(snapshot, effective, now()))


def _workflow_files(paths: Sequence[str]) -> list[str]:
    return [path for path in paths if is_workflow(path)]
