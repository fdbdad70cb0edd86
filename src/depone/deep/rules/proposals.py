"""`proposals`: how many of the generators' proposals were admitted, and why each was or was not."""

from depone.core.evidence import Evidence
from depone.core.rule import EvidenceFactory
from depone.deep.models import Proposal, Proposals

ID = "proposals"


def evidence(factory: EvidenceFactory, proposals: Proposals, *, required: bool) -> Evidence:
    """Return the count of some proposals. It is verified if one was admitted, which only Depone's own runs decide."""
    counts = counts_of(proposals)
    item = factory.evidence(
        ID,
        "verified" if counts["admitted"] else "unverified",
        summary(proposals),
        source="local_run",
        required=required,
        limitations=sentences(proposals),
        actions=[next_step(proposals)],
    )
    return item.model_copy(update={"counts": counts})


def counts_of(proposals: Proposals) -> dict[str, int]:
    admitted = sum(proposal.admitted for proposal in proposals.items)
    return {"proposed": len(proposals.items), "admitted": admitted, "refused": len(proposals.items) - admitted}


def summary(proposals: Proposals) -> str:
    return ", ".join(f"{number:,} {word}" for word, number in counts_of(proposals).items()) + "."


def sentences(proposals: Proposals) -> list[str]:
    """Return a sentence on each proposal, the refused ones first."""
    in_order = sorted(proposals.items, key=lambda proposal: proposal.admitted)
    return [_sentence(proposal, has_rivals=len(proposals.generators) > 1) for proposal in in_order]


def next_step(proposals: Proposals) -> str:
    if proposals.command:
        return f"Take what was admitted with `{proposals.command}`, and read it before you commit."
    if any(proposal.admitted for proposal in proposals.items):
        return ""
    return "No proposal was admitted. Read the reasons, and ask again."


def _sentence(proposal: Proposal, *, has_rivals: bool) -> str:
    name = "The whole answer" if proposal.number is None else f"Entry {proposal.number}"
    if has_rivals:
        name += f" of generator {proposal.generator}"
    decision = "admitted" if proposal.admitted else "refused"
    return f"{name} is {decision}: {proposal.reason}."
