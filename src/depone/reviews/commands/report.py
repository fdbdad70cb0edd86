"""The dashboard. It only reads."""

import json
from datetime import UTC, date, datetime
from pathlib import Path

from depone.audits.collect import triage as journal
from depone.audits.rules import triage
from depone.config.collect import outer
from depone.core import limits
from depone.core.change import Document
from depone.guard.workspace import INBOX
from depone.history.models.review import Dashboard
from depone.ledger import store
from depone.policy import waivers
from depone.policy.schema import POLICY_PATH
from depone.reviews.rules import trends
from depone.scans.rules import waiving
from depone.system import files
from depone.system.git.repository import Repository

_MOST_COMMITS = 10_000


def report(path: Path, anonymous: bool) -> Dashboard:
    """Return the measures of a repository's ledger, alerts and waivers. `anonymous` leaves names out."""
    repo = Repository.find(path)
    today = datetime.now(UTC).date()
    sums = trends.Trends(anonymous)
    for entry in store.entries(repo.state_dir, *trends.KINDS):
        sums.add(entry.kind, entry.subject, entry.at, json.loads(entry.body))
    # The guard leaves its decisions in files, and these are the ones that the ledger has yet to collect.
    for file in (repo.state_dir / INBOX).glob("*.json"):
        decision = json.loads(file.read_bytes())
        sums.add("guard", file.stem, decision["at"], decision)
    alerts = triage.standings(journal.read(repo.root), today)
    sums.add_current("alerts", [alert.status for alert in alerts])
    sums.add_current("waivers", _waiver_states(repo, today))
    name = None if anonymous else repo.name()
    blocked = sums.blocks.listed(_merged_versions(repo, sums.blocks.base_refs()), anonymous)
    return Dashboard(repository=name, measures=sums.measures(), blocked=blocked, blocked_in_all=sums.blocks.total)


def _merged_versions(repo: Repository, refs: set[str]) -> set[str]:
    """Return the ids of the recent commits of some branches, and those of their trees."""
    tips = [tip for tip in map(repo.commit, refs) if tip]
    if not tips:
        return set()
    return set(repo.ask("rev-list", "--no-commit-header", "--format=%H %T", f"-n{_MOST_COMMITS}", *tips).split())


def _waiver_states(repo: Repository, today: date) -> list[str]:
    """Return the state of each waiver in the work tree, under the work tree's policy."""
    file = repo.root / waivers.WAIVERS_PATH
    if not file.is_file():
        return []
    listed, _ = waivers.read(Document(path=file.name, text=files.read_text(file, limits.PACKET_BYTES)))
    policy = outer.in_file(repo.root / POLICY_PATH, POLICY_PATH).policy
    return [waiver.state for waiver in waiving.standings(listed, policy, str(today))]
