"""What every `verify` command begins and ends with."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from depone.git import worktree
from depone.git.repository import Repository
from depone.ledger import files, store
from depone.model import limits
from depone.model.change import Document
from depone.model.clock import now
from depone.model.deep import Instrument
from depone.model.errors import DeponeError
from depone.model.evidence import Assessment, Subject
from depone.policy import strict
from depone.policy.catalogue import Catalogue
from depone.policy.load import Effective
from depone.policy.schema import CATALOGUE_PATH
from depone.rules import governance, running
from depone.rules.conclude import conclude
from depone.rules.rule import Judgement, Witness
from depone.rules.worktype import classify
from depone.verify import confinement
from depone.verify.collect import governing, verified_key

HOW = "docs/verify.md shows the fields."


@dataclass(frozen=True)
class Sitting:
    repo: Repository
    head: str | None
    tree: str
    effective: Effective

    @classmethod
    def at(cls, folder: Path) -> "Sitting":
        repo = Repository.find(folder)
        head = repo.commit("HEAD")
        return cls(repo, head, worktree.snapshot(repo), governing(repo, repo.tree(head), head))

    def witness(self) -> Witness:
        sha = self.head if self.repo.tree(self.head) == self.tree else None
        subject = Subject(type="repository", repo=self.repo.name(), sha=sha, tree=self.tree)
        return Witness(subject, now(), self.effective.digest)

    def catalogue(self, file: Path | None = None) -> Catalogue:
        document = (
            Document(path=str(file), text=files.read_text(file, limits.POLICY_BYTES))
            if file
            else self.repo.document(self.tree, CATALOGUE_PATH, most=limits.POLICY_BYTES)
        )
        return strict.demand(document, Catalogue, HOW) if document else Catalogue()

    def conclude(self, witness: Witness, judged: Judgement) -> Assessment:
        evidence = [*judged.evidence, *governance.judge(witness, self.effective, ()).evidence]
        evidence = running.placed(witness, evidence, confinement.settle(self.effective.policy)[1])
        kind = classify([], [], self.effective.policy)
        return conclude(witness, self.effective, kind, 0, evidence, judged.findings, ())

    def record(self, instrument: Instrument, result: Assessment, warn: Callable[[str], None], base: str = "") -> None:
        """Keeps a whole run, for a check of the same tree to find."""
        store.record(self.repo.state_dir, "verify", verified_key(instrument, self.tree, base), result, warn)


def nothing_listed(section: str) -> DeponeError:
    return DeponeError(f"The catalogue, {CATALOGUE_PATH}, lists no `{section}`.", f"Add some: {HOW}")
