"""What .depone/verify.yml puts to Depone itself."""

from pathlib import Path
from typing import get_args

from hypothesis import strategies as st

from depone.core.evidence import State, Verdict, verdict_of
from depone.history.models.saved import Saved
from depone.history.rules import replay

SAVED = Saved.model_validate_json((Path(__file__).parent / "released/snapshot-1-pull.json").read_bytes())
RUNS = SAVED.snapshot.checks.runs
ITEM = replay.judge(SAVED).evidence[0]


def varied(value, **fields):
    return st.fixed_dictionaries(fields).map(lambda update: value.model_copy(update=update))


def with_checks(runs):
    checks = SAVED.snapshot.checks.model_copy(update={"runs": RUNS.model_copy(update={"items": tuple(runs)})})
    return SAVED.model_copy(update={"snapshot": SAVED.snapshot.model_copy(update={"checks": checks})})


def verdict_with_checks(runs):
    result = replay.judge(with_checks(runs))
    return result.verdict, result.gate.conclusion, {item.id: item.state for item in result.evidence}


def verdict_with_evidence(items):
    return verdict_of(items, ()) if items else "ready"


def worst(*verdicts):
    return min(verdicts, key=get_args(Verdict).index)


def save(saved):
    return saved.model_dump_json()


def reopen(text):
    return Saved.model_validate_json(text)


checks = st.lists(
    varied(
        RUNS.items[0],
        id=st.integers(1, 9),
        name=st.sampled_from(["test", "Test", "lint", "测试"]),
        status=st.sampled_from(["completed", "completed", "queued"]),
        conclusion=st.sampled_from(["success", "success", "failure", "cancelled", "skipped"]),
        suite_id=st.sampled_from([*(run.suite_id for run in RUNS.items), None]),
    ),
    min_size=2,
    max_size=6,
    unique_by=lambda run: run.id,
)
snapshots = checks.map(with_checks)
evidence = st.lists(
    varied(
        ITEM,
        state=st.sampled_from(get_args(State)),
        required=st.booleans(),
        freshness=st.sampled_from(["fresh", "stale"]),
    )
)
tokens = st.from_regex(r"(ghp_[A-Za-z0-9]{36}|AKIA[A-Z0-9]{16}|password = \"[A-Za-z0-9]{20}\")", fullmatch=True)
texts = st.lists(tokens | st.text(max_size=8)).map(" ".join)
