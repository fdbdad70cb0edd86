"""Takes the force from a waiver whose approver GitHub does not confirm."""

import json
from collections.abc import Mapping
from dataclasses import replace

from depone.core.change import Document
from depone.core.evidence import Finding
from depone.core.rule import Rule
from depone.policy import waivers
from depone.policy.load import Effective
from depone.policy.waivers import WAIVERS_PATH

UNCONFIRMED = Rule(
    "waiver.unconfirmed",
    "medium",
    "default",
    "GitHub does not show that a waiver's approver approved the pull request that brought it, so it does not apply.",
    "Merge the waiver again, with the approver's GitHub login, in a pull request that this person approves.",
)
RULES = (UNCONFIRMED,)


def without_doubted(effective: Effective, doubted: Mapping[str, str]) -> Effective:
    """Return the policy in force without the waivers that have these ids."""
    if not doubted:
        return effective
    written, _ = waivers.read(effective.waivers)
    kept = [waiver.model_dump(mode="json", exclude_none=True) for waiver in written if waiver.id not in doubted]
    # JSON is YAML too.
    text = json.dumps({"waivers": kept}, ensure_ascii=False)
    return replace(effective, waivers=Document(path=WAIVERS_PATH, text=text))


def findings(doubted: Mapping[str, str]) -> list[Finding]:
    return [UNCONFIRMED.finding(f"{id} does not apply: {why}.", WAIVERS_PATH) for id, why in doubted.items()]
