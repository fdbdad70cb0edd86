"""What every `verify` command begins and ends with."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from depone.config.collect.in_force import governing
from depone.core import limits
from depone.core.change import Document
from depone.core.clock import now
from depone.core.conclude import conclude
from depone.core.errors import DeponeError
from depone.core.evidence import Assessment, Subject
from depone.core.rule import EvidenceFactory, Judgement
from depone.deep.collect.stored import verified_key
from depone.ledger import store
from depone.policy import strict
from depone.policy.catalogue import Catalogue
from depone.policy.load import Effective
from depone.policy.models import Instrument
from depone.policy.schema import CATALOGUE_PATH
from depone.scans.rules import governance
from depone.scans.rules.worktype import classify
from depone.system import files
from depone.system.git import worktree
from depone.system.git.repository import Repository
from depone.testrun.collect import confinement
from depone.testrun.rules import running

HOW = "docs/verify.md shows the fields."


@dataclass(frozen=True)
class VerifyContext:
    repo: Repository
    head: str | None
    tree: str
    effective: Effective

    @classmethod
    def at(cls, folder: Path) -> "VerifyContext":
        repo = Repository.find(folder)
        head = repo.commit("HEAD")
        return cls(repo, head, worktree.snapshot(repo), governing(repo, repo.tree(head), head))

    def evidence_factory(self) -> EvidenceFactory:
        sha = self.head if self.repo.tree(self.head) == self.tree else None
        subject = Subject(type="repository", repo=self.repo.name(), sha=sha, tree=self.tree)
        return EvidenceFactory(subject, now(), self.effective.digest)

    def catalogue(self, file: Path | None = None) -> Catalogue:
        document = (
            Document(path=str(file), text=files.read_text(file, limits.POLICY_BYTES))
            if file
            else self.repo.document(self.tree, CATALOGUE_PATH, most=limits.POLICY_BYTES)
        )
        return strict.demand(document, Catalogue, HOW) if document else Catalogue()

    def conclude(self, factory: EvidenceFactory, judged: Judgement) -> Assessment:
        evidence = [*judged.evidence, *governance.judge(factory, self.effective, ()).evidence]
        evidence = running.placed(factory, evidence, confinement.settle(self.effective.policy)[1])
        kind = classify([], [], self.effective.policy)
        return conclude(factory, self.effective.digest, self.effective.sources, kind, 0, evidence, judged.findings, ())

    def record(self, instrument: Instrument, result: Assessment, warn: Callable[[str], None], base: str = "") -> None:
        """Keeps a whole run, for a check of the same tree to find."""
        store.record(self.repo.state_dir, "verify", verified_key(instrument, self.tree, base), result, warn)


def nothing_listed(section: str) -> DeponeError:
    return DeponeError(f"The catalogue, {CATALOGUE_PATH}, lists no `{section}`.", f"Add some: {HOW}")
