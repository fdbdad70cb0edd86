"""The fake is only worth what holds it to GitHub. Every other test also fails if it breaks a schema."""

import json
import os
import subprocess
import tempfile
from pathlib import Path

import pytest

from depone.github import shapes
from fake_github import TOKEN, graph
from fake_github.contract import Operation, description
from support import SEARCHED, needs


def test_the_schemas_catch_a_wrong_reply_request_or_query(hub):
    reviews = Operation("GET", "/repos/{owner}/{repo}/pulls/{pull_number}/reviews")
    assert reviews.reply(200, [{"id": 1, "state": "APPROVED"}], validate=True)[1] == []
    assert len(reviews.reply(200, [{"id": "one", "verdict": "yes"}], validate=True)[1]) == 2
    assert len(reviews.request_errors({"per_page": "many", "colour": "red"}, None)) == 2
    assert graph.execute(hub, {"query": '{ repository(owner: "a", name: "b") { colour } }'})[1]


@pytest.mark.parametrize(
    ("example", "parse"),
    [
        ("pull-request", shapes.pull),
        ("issue", shapes.issue),
        ("check-run", shapes.check_run),
        ("check-suite", shapes.suite),
        ("workflow-run", shapes.workflow_run),
        ("pull-request-review-items", shapes.review),
        ("branch-protection", shapes.classic),
        ("branch-get", shapes.branch),
        ("repository-rule-items", shapes.rule),
        ("activity-items", shapes.push),
        ("full-repository-default-response", shapes.repo),
        ("code-scanning-alert-items", shapes.code_alert),
        ("dependabot-alerts-for-repository", shapes.dependency_alert),
        ("secret-scanning-alert-list", shapes.secret_alert),
    ],
)
def test_depone_reads_githubs_own_examples(hub, example, parse):
    value = description()["components"]["examples"][example]["value"]
    assert all(parse(row).model_dump(exclude_defaults=True) for row in (value if isinstance(value, list) else [value]))


@needs("gh")
def test_the_real_gh_reads_it(hub):
    for _ in range(40):
        hub.review("bob", "COMMENTED")
    with tempfile.TemporaryDirectory() as folder:  # A socket's path must be short.
        hub.listen_on_socket(Path(folder, "hub"))
        Path(folder, "config.yml").write_text(f"version: 1\nhttp_unix_socket: {folder}/hub\n")
        env = {
            "PATH": SEARCHED,
            "HOME": folder,
            "GH_CONFIG_DIR": folder,
            "GH_HOST": "github.localhost",
            "GH_TOKEN": TOKEN,
        }
        env |= {"GH_TELEMETRY": "false", "GH_NO_UPDATE_NOTIFIER": "1"}

        def gh(*args):
            done = subprocess.run(["gh", *args], env=env, capture_output=True, text=True, cwd=os.sep)
            assert done.returncode == 0, done.stderr
            return done.stdout

        viewed = json.loads(gh("pr", "view", "7", "--repo", hub.repo, "--json", "headRefOid,isDraft,mergeStateStatus"))
        states = gh("api", "--paginate", f"repos/{hub.repo}/pulls/7/reviews?per_page=15", "--jq", ".[].state").split()
    assert viewed == {"headRefOid": hub.pull.head, "isDraft": False, "mergeStateStatus": "CLEAN"}
    assert states == ["APPROVED", *["COMMENTED"] * 40]
