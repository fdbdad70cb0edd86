"""Builds the snapshot of a pull request without GitHub. With no arguments, each part stands in nobody's way."""

from depone.core.change import Change, ChangedFile, Document, Hunk
from depone.core.evidence import Subject
from depone.core.gap import Gap
from depone.core.rule import EvidenceFactory
from depone.github import models
from depone.languages.roles import role_of
from depone.policy.load import load
from depone.policy.schema import POLICY_PATH, Policy
from depone.pulls.models.snapshots import Asked, PullSnapshot

HEAD = "a" * 40
BASE = "b" * 40
OTHER = "c" * 40
PUSHED_AT = "2026-01-10T00:00:00Z"
NOW = "2026-01-20T00:00:00Z"
FACTORY = EvidenceFactory(Subject(type="pull_request", repo="acme/calc", sha=HEAD), NOW, None)

FORBIDDEN = Gap(kind="forbidden", detail="the token may not", remedy="Grant it.")
NOT_FOUND = Gap(kind="not_found", detail="it is not there")
DISABLED = Gap(kind="disabled", detail="it is turned off")
TIMED_OUT = Gap(kind="timed_out", detail="time ran out")


def policy(**settings):
    return Policy.model_validate({"schemaVersion": 1, **settings})


def effective(text=""):
    return load(Document(path=POLICY_PATH, text=f"schemaVersion: 1\n{text}\n"))


def listed(*items, gap=None):
    return {"items": items, "gap": gap}


def job(name="test", conclusion="success", *, id=1, suite=1, app=models.ACTIONS_APP, sha=HEAD, **more):
    """A check run. One without a conclusion is running."""
    fields = {"status": "completed" if conclusion else "in_progress", **more}
    return models.CheckRun(id=id, name=name, conclusion=conclusion, app_id=app, suite_id=suite, head_sha=sha, **fields)


def workflow_run(id=1, conclusion="success", **more):
    """A run of a workflow, whose suite has the same id. A greater id is a later run."""
    fields = {"name": "CI", "workflow": "ci.yml", "event": "pull_request", "run_id": id, **more}
    return suite(id, conclusion, **{"app_id": models.ACTIONS_APP, **fields})


def suite(id, conclusion, **more):
    fields = {"name": "App", "status": "completed" if conclusion else "queued", "app_id": 99, "head_sha": HEAD, **more}
    return models.CheckSuite(id=id, conclusion=conclusion, **fields)


def status(name, state="success", **more):
    return models.CommitStatus(context=name, state=state, **more)


def checks(*reported, gaps=None, logs=None):
    """All that was reported on the head. The first workflow run is there unless others are given, or are unread."""
    gaps = gaps or {}
    suites = [item for item in reported if isinstance(item, models.CheckSuite)]
    parts = {
        "runs": [item for item in reported if isinstance(item, models.CheckRun)],
        "statuses": [item for item in reported if isinstance(item, models.CommitStatus)],
        "workflows": [item for item in suites if item.run_id],
        "suites": [item for item in suites if not item.run_id],
    }
    if not parts["workflows"] and "workflows" not in gaps:
        parts["workflows"] = [workflow_run()]
    listings = {name: listed(*items, gap=gaps.get(name)) for name, items in parts.items()}
    return models.Checks(sha=HEAD, logs=logs or {}, **listings)


def needed(name, app=None):
    return models.NeededCheck(name=name, app_id=app)


def rule(type="pull_request", **demands):
    return models.BranchRule(type=type, demands=models.Demands(**demands))


def protection(*rules, classic=None, branch=None, gap=None):
    return models.Protection(classic=classic, rules=listed(*rules, gap=gap), branch=branch)


def review(user, state="APPROVED", *, commit=HEAD, day=11, id=1):
    """A review on a day of January. The last push was on the 10th."""
    return models.Review(id=id, user=user, state=state, commit=commit, submitted_at=f"2026-01-{day:02}T00:00:00Z")


def issue(number, **more):
    return models.Issue(repo="acme/calc", number=number, title="Halves", url="u", state="open", **more)


def file(path, added="x = 1", **more):
    hunks = [Hunk(start=1, text=added)] if added else []
    return ChangedFile(**{"path": path, "status": "modified", "role": role_of(path), "added": hunks, **more})


def pull(**fields):
    usual = {
        "number": 7,
        "title": "Simplify half",
        "body": "The helper did the same division twice.",
        "url": "https://github.com/acme/calc/pull/7",
        "author": "Dev",
        "state": "open",
        "draft": False,
        "mergeable": True,
        "merge_state": "clean",
        "head_sha": HEAD,
        "head_ref": "topic",
        "base_sha": BASE,
        "base_ref": "main",
        "commits": 1,
        "additions": 1,
        "deletions": 0,
        "changed_files": 1,
    }
    return models.Pull(**usual | fields)


def snapshot(*, files=None, reviews=(), reviews_gap=None, **fields):
    """`fields` are those of the snapshot, of its pull request, or of what was asked. Alice and Bob can write."""
    of_pull = {name: fields.pop(name) for name in list(fields) if name in models.Pull.model_fields}
    of_asked = {name: fields.pop(name) for name in list(fields) if name in Asked.model_fields}
    usual = {
        "repo": "acme/calc",
        "asked": Asked(**of_asked),
        "pull": pull(**of_pull),
        "again": pull(**of_pull),
        "change": Change(files=[file("calc.py")] if files is None else files),
        "checks": checks(job()),
        "protection": protection(rule(approvals=0)),
        "reviews": listed(*reviews, gap=reviews_gap),
        "extras": {},
        "writers": {"alice": True, "bob": True, "dev": True, "visitor": False},
        "last_push": models.Push(sha=HEAD, actor="Dev", at=PUSHED_AT),
    }
    return PullSnapshot(**usual | fields)


def assert_in_the_way(obstacles, *expected):
    """Each of `expected` is one obstacle, as "conclusion: some words of its message". There must be no other."""
    found = [f"{obstacle.conclusion}: {obstacle.message}" for obstacle in obstacles]
    assert len(found) == len(expected), found
    for obstacle, wanted in zip(obstacles, expected, strict=True):
        conclusion, words = wanted.split(": ", 1)
        assert obstacle.conclusion == conclusion, found
        assert words in obstacle.message, found
