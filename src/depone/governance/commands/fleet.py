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
from depone.core.gap import Gap
from depone.github import host as hosts
from depone.github import session
from depone.github.client import Client, Endpoint, segment
from depone.github.models import Repo
from depone.github.repository import Hosted
from depone.github.shapes import repo as repo_of
from depone.governance.models.estate import Audited, Fleet
from depone.governance.rules import fleet as rules
from depone.languages.roles import is_workflow
from depone.pulls.collect import repository
from depone.system.cache import Cache

_REPOSITORIES_AT_ONCE = 4
# The audit stops early when fewer requests remain than the waiting repositories need, up to this many.
_SPARE_REQUESTS = 100
_REQUESTS_PER_REPOSITORY = 10


async def fleet(organisation: str, timeout: float, fresh: bool, progress: Callable[[str], None]) -> Fleet:
    """Audit the repositories that are not archived, going on from where a rate limit stopped the last run.

    `timeout` is for each repository. Raises DeponeError if none can be listed.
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
        """Return the results by repository. A line that a crash cut short is skipped."""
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


class _Audit:
    """Audits repositories a few at a time, until all are `done` or the rate limit gives a `reason_to_stop`."""

    def __init__(self, journal: _Journal, connect: Callable[[], Client], progress: Callable[[str], None]) -> None:
        self.done = journal.read()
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
                result = await _audit_repository(Hosted(client, repo.full_name), repo)
            finally:
                client.keep_nothing()
                await client.close()
            if client.transport.limited:
                # The result has gaps that a later run will not have, so it is not kept.
                self._stop(client.transport.limited.remedy)
                return
            self.done[repo.full_name] = result
            self._journal.add(result)
            self._progress(f"{len(self.done):,} of {total:,}: {repo.full_name}")

            needed = min(_SPARE_REQUESTS, _REQUESTS_PER_REPOSITORY * len(waiting))
            if client.transport.quota is not None and client.transport.quota < needed:
                self._stop("The rate limit is nearly used up, and resets within the hour.")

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


async def _audit_repository(hosted: Hosted, repo: Repo) -> Audited:
    """Read a repository's branch rules, workflows and open pull requests, and judge them."""
    branch = repo.default_branch
    branch_rules, (checkout, _), pulls = await asyncio.gather(
        hosted.rules(branch),
        repository.checkout(hosted, repo, _workflow_files),
        hosted.pulls(limits.SEARCHED_ISSUES, state="open"),
    )
    branch_rules = await hosted.with_branch(branch, branch_rules)
    protection = audit_protection(hosted.name, branch, branch_rules)
    workflows = audit_workflows(checkout, branch)
    return rules.judge_repository(repo.full_name, protection, workflows, pulls, datetime.now(UTC))


def _workflow_files(paths: Sequence[str]) -> list[str]:
    return [path for path in paths if is_workflow(path)]
