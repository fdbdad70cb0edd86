"""The dashboard. It only reads."""

import json
from datetime import UTC, datetime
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


def report(path: Path, anonymous: bool) -> Dashboard:
    repo, sums, today = Repository.find(path), trends.Trends(anonymous), datetime.now(UTC).date()
    for entry in store.entries(repo.state_dir, *trends.KINDS):
        sums.add(entry.kind, entry.subject, entry.at, json.loads(entry.body))
    for letter in (repo.state_dir / INBOX).glob("*.json"):  # The guard's, which the ledger has yet to collect.
        sums.add("guard", letter.stem, (decision := json.loads(letter.read_bytes()))["at"], decision)
    sums.stock("alerts", (one.status for one in triage.standings(journal.read(repo.root), today)))
    if (file := repo.root / waivers.WAIVERS_PATH).is_file():
        found = waivers.read(Document(path=file.name, text=files.read_text(file, limits.PACKET_BYTES)))[0]
        policy = outer.in_file(repo.root / POLICY_PATH, POLICY_PATH).policy
        sums.stock("waivers", (one.state for one in waiving.standings(found, policy, str(today))))
    return Dashboard(repository=None if anonymous else repo.name(), measures=sums.measures())
