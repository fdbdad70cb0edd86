"""What the `verify` commands share when generators propose for them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from depone.core import limits
from depone.core.errors import DeponeError
from depone.core.evidence import Assessment
from depone.core.rule import EvidenceFactory, Judgement
from depone.deep.collect.executor import Site
from depone.deep.collect.verify_context import VerifyContext
from depone.deep.models import Proposals
from depone.deep.rules import proposals as rules
from depone.policy.schema import CATALOGUE_PATH
from depone.proposals.collect.rounds import Proposers, Round

Say = Callable[[str], None]
_MOST_FILES_LISTED = 300


@dataclass(frozen=True)
class Verifying:
    """A round on the work tree. Its result is never recorded, so no check can take it for a required run."""

    context: VerifyContext
    factory: EvidenceFactory
    round: Round

    @classmethod
    def at(
        cls, folder: Path, proposers: Proposers, budget: float, cluster: str | None, progress: Say, warn: Say
    ) -> "Verifying":
        context = VerifyContext.at(folder)
        policy = context.effective.policy
        site = Site(context.repo, context.head, context.tree, policy, (), budget, progress, cluster)
        return cls(context, context.evidence_factory(), Round.at(site, proposers, warn))

    @property
    def catalogue_text(self) -> str:
        return self.round.text_of(CATALOGUE_PATH)

    def conclude(self, proposals: Proposals, of_admitted: Judgement) -> Assessment:
        """Return the assessment of what was admitted, headed by the count of all proposals."""
        judged = Judgement([rules.evidence(self.factory, proposals, required=True)])
        judged.extend(of_admitted)
        return self.context.conclude(self.factory, judged, self.round.isolation)


def listed(paths: Sequence[str]) -> list[str]:
    """Return some source files, to name in a prompt. Raises DeponeError if there are none."""
    if not paths:
        raise DeponeError("There is no Python source file there to propose for.", "Name a folder that holds some.")
    return list(paths[:_MOST_FILES_LISTED])


def not_with_generators(what: str) -> DeponeError:
    return DeponeError(f"{what} does not go with --agent or --command.", "Leave one of them out.")


def seconds_for_one_test(budget: float) -> float:
    """Return what one run of a proposed test may take, so that a hang does not cost a whole package's budget."""
    return min(budget, limits.MUTANT_SECONDS)
