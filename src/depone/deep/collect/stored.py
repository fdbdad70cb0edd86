"""Finds the results of `depone verify` in the ledger."""

import json
from collections.abc import Iterator

from depone.core.evidence import Evidence
from depone.ledger import store
from depone.policy.models import Instrument
from depone.policy.schema import Policy
from depone.system.git.repository import Repository


def verified_key(instrument: Instrument, tree: str, base: str) -> str:
    return f"{instrument} {tree}" + f" {base}" * (instrument == "behaviour")


def required_results(repo: Repository, tree: str, base: str, policy: Policy) -> Iterator[tuple[Instrument, Evidence]]:
    """A difference in behaviour stands, though a later search of the same trees may have missed it."""
    for instrument in policy.verify.require:
        bodies = store.latest(repo.state_dir, "verify", verified_key(instrument, tree, base), 20)
        runs = [Evidence.model_validate(json.loads(body)["evidence"][0]) for body in bodies]
        if runs:
            yield (
                instrument,
                next((run for run in runs if run.state == "failed" and instrument == "behaviour"), runs[0]),
            )
