"""Judges a kept snapshot."""

from dataclasses import replace

from depone.check.models.snapshot import Snapshot
from depone.check.rules.assess import assess
from depone.core.evidence import Assessment
from depone.history.models.saved import Saved
from depone.policy import floor
from depone.policy.load import Effective, load
from depone.pulls.rules.joining import Checked
from depone.pulls.rules.pull import assess_pull


def judge(saved: Saved, own: Effective | None = None, checked: Checked | None = None) -> Assessment:
    """Return the assessment of a saved snapshot, as of the time at which it was collected.

    `own` stands in for the repository's policy. The organisation's policy and the waivers stay as they were.
    `checked` is a check to join to a pull request's snapshot.
    """
    own = own or load(saved.policy, saved.policy_ref)
    effective = replace(floor.under(own, saved.floors), waivers=saved.waivers)
    if isinstance(saved.snapshot, Snapshot):
        return assess(saved.snapshot, effective, saved.collected_at)
    return assess_pull(saved.snapshot, effective, saved.collected_at, checked)
