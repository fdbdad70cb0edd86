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
from depone.core.runs import Isolation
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

_WHERE_TO_READ = "docs/verify.md shows the fields."


@dataclass(frozen=True)
class VerifyContext:
    """The work tree that a `verify` command looks at, and the policy in force."""

    repo: Repository
    head: str | None
    tree: str
    effective: Effective

    @classmethod
    def at(cls, folder: Path) -> "VerifyContext":
        """Return the context of the repository that holds a folder: its work tree, under the policy of HEAD."""
        repo = Repository.find(folder)
        head = repo.commit("HEAD")
        tree = worktree.snapshot(repo)
        effective = governing(repo, repo.tree(head), head)
        return cls(repo, head, tree, effective)

    def evidence_factory(self) -> EvidenceFactory:
        """Return a factory of evidence about the tree. It names the commit only if nothing is uncommitted."""
        is_committed = self.repo.tree(self.head) == self.tree
        sha = self.head if is_committed else None
        subject = Subject(type="repository", repo=self.repo.name(), sha=sha, tree=self.tree)
        return EvidenceFactory(subject, now(), self.effective.digest)

    def catalogue(self, file: Path | None = None) -> Catalogue:
        """Return the catalogue in a file, or else the tree's, which may be empty. Raises DeponeError if invalid."""
        document: Document | None
        if file:
            document = Document(path=str(file), text=files.read_text(file, limits.POLICY_BYTES))
        else:
            document = self.repo.document(self.tree, CATALOGUE_PATH, most=limits.POLICY_BYTES)
        if not document:
            return Catalogue()
        return strict.demand(document, Catalogue, _WHERE_TO_READ)

    def conclude(self, factory: EvidenceFactory, judged: Judgement, isolation: Isolation | None = None) -> Assessment:
        """Return the assessment of a judgement, with evidence added on the policy and on where the code ran."""
        policy_evidence = governance.judge(factory, self.effective, ()).evidence
        evidence = [*judged.evidence, *policy_evidence]
        evidence = running.placed(factory, evidence, isolation or confinement.settle(self.effective.policy)[1])
        kind = classify([], [], self.effective.policy)
        return conclude(factory, self.effective.digest, self.effective.sources, kind, 0, evidence, judged.findings, ())

    def record(self, instrument: Instrument, result: Assessment, warn: Callable[[str], None], base: str = "") -> None:
        """Keep a whole run, for a check of the same tree to find."""
        store.record(self.repo.state_dir, "verify", verified_key(instrument, self.tree, base), result, warn)


def nothing_listed(section: str) -> DeponeError:
    """Return the error for a section of the catalogue that is needed and empty."""
    return DeponeError(f"The catalogue, {CATALOGUE_PATH}, lists no `{section}`.", f"Add some: {_WHERE_TO_READ}")
