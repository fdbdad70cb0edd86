"""The evidence that the changed paths' profile adds to what is required."""

from collections.abc import Sequence

from depone.check.models.snapshot import Snapshot
from depone.core.choices import WorkType
from depone.core.evidence import Evidence
from depone.core.rule import EvidenceFactory
from depone.policy import layers
from depone.policy.schema import Policy

_WHY = "The settings require this for these paths; `depone policy explain PATH` says where."


def demand(
    factory: EvidenceFactory, evidence: Sequence[Evidence], snapshot: Snapshot, policy: Policy, work_type: WorkType
) -> list[Evidence]:
    paths = [path for file in snapshot.change.files if "source" in file.roles for path in file.paths]
    demands = layers.DEMANDS[layers.profile_of(paths, policy, snapshot.overrides) if paths else "fast"]
    wanted = {"tests:fail-before"} if demands.failing_test and work_type != "refactor" else set()
    wanted |= {"tests:changed-lines", "tests:mutants"} if demands.deep else set()
    items = [
        item.model_copy(update={"required": True, "limitations": (_WHY, *item.limitations)})
        if item.id in wanted and item.state == "unverified"
        else item
        for item in evidence
    ]
    if demands.deep and snapshot.depth is None:
        reason, action = f"The changed lines were not tested with mutants. {_WHY}", "Run `depone check --deep`."
        items.append(
            factory.evidence(
                "tests:mutants", "unverified", reason, source="system", completeness="omitted", actions=[action]
            )
        )
    return items
