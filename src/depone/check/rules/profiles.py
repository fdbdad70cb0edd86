"""The evidence that the changed paths' profile adds to what is required."""

from collections.abc import Sequence

from depone.check.models.snapshot import Snapshot
from depone.core.choices import WorkType
from depone.core.evidence import Evidence
from depone.core.rule import EvidenceFactory
from depone.policy import layers
from depone.policy.models import Profile
from depone.policy.schema import Policy

_WHY = "The settings require this for these paths; `depone policy explain PATH` says where."


def demand(
    factory: EvidenceFactory, evidence: Sequence[Evidence], snapshot: Snapshot, policy: Policy, work_type: WorkType
) -> list[Evidence]:
    """Return the evidence, with the items that the profile of the changed source asks for made required."""
    demands = layers.DEMANDS[_profile(snapshot, policy)]
    wanted = set()
    if demands.failing_test and work_type != "refactor":
        wanted.add("tests:fail-before")
    if demands.deep:
        wanted.update(("tests:changed-lines", "tests:mutants"))

    items = []
    for item in evidence:
        if item.id in wanted and item.state == "unverified":
            item = item.model_copy(update={"required": True, "limitations": (_WHY, *item.limitations)})
        items.append(item)
    if demands.deep and snapshot.depth is None:
        items.append(_mutants_not_run(factory))
    return items


def _profile(snapshot: Snapshot, policy: Policy) -> Profile:
    paths: list[str] = []
    for file in snapshot.change.files:
        if "source" in file.roles:
            paths += file.paths
    if not paths:
        return "fast"
    return layers.profile_of(paths, policy, snapshot.overrides)


def _mutants_not_run(factory: EvidenceFactory) -> Evidence:
    reason = f"The changed lines were not tested with mutants. {_WHY}"
    action = "Run `depone check --deep`."
    return factory.evidence(
        "tests:mutants", "unverified", reason, source="system", completeness="omitted", actions=[action]
    )
