"""Finds the results of `depone verify` in the ledger."""

import json
from collections.abc import Iterator, Sequence

from depone.core.evidence import Evidence
from depone.ledger import store
from depone.policy.models import Instrument
from depone.policy.schema import Policy
from depone.system.git.repository import Repository

_RUNS_READ = 20


def verified_key(instrument: Instrument, tree: str, base: str) -> str:
    """Return the ledger key of a `depone verify` result. Stored entries use this format."""
    if instrument == "behaviour":
        # This compares old code with new, so its result holds for one base only.
        return f"{instrument} {tree} {base}"
    return f"{instrument} {tree}"


def required_results(repo: Repository, tree: str, base: str, policy: Policy) -> Iterator[tuple[Instrument, Evidence]]:
    """Yield the result of each instrument that the policy requires and that has been run on this tree."""
    for instrument in policy.verify.require:
        bodies = store.latest(repo.state_dir, "verify", verified_key(instrument, tree, base), _RUNS_READ)
        results = [Evidence.model_validate(json.loads(body)["evidence"][0]) for body in bodies]
        if results:
            yield instrument, _result_that_counts(instrument, results)


def _result_that_counts(instrument: Instrument, newest_first: Sequence[Evidence]) -> Evidence:
    if instrument == "behaviour":
        # A difference in behaviour stands, though a later search of the same trees may have missed it.
        for result in newest_first:
            if result.state == "failed":
                return result
    return newest_first[0]
