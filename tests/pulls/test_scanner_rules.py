"""When a secret scanner's green check can be trusted."""

import pytest

from depone.core.change import Document
from depone.pulls.rules import results, scanner
from depone.pulls.rules.merge_blockers import MergeBlockers
from pull_snapshots import FACTORY, OTHER, TIMED_OUT, checks, file, job, snapshot, status, workflow_run

PIN = "1" * 40
PATH = ".github/workflows/scan.yml"
WORKFLOW = f"""\
on: pull_request
jobs:
  build:
    if: github.actor != 'bot'
  gitleaks:
    steps:
      - uses: ./.github/actions/setup
      - run: ./prepare && scripts/fetch-rules
        continue-on-error: true
      - env: {{GITLEAKS_CONFIG: ./ci/leaks.toml, MORE: rules.toml}}
        uses: gitleaks/gitleaks-action@{PIN}
"""
RUN = workflow_run(workflow=PATH)
GREEN = job("gitleaks")


def judged(reported=(GREEN, RUN), workflow=WORKFLOW, **fields):
    documents = [Document(path="other.yml", text="["), Document(path=PATH, text=workflow)]
    taken = snapshot(checks=checks(*reported), **{"base_workflows": documents, **fields})
    counted = tuple(results.counted(MergeBlockers(), taken.checks))
    judgement = scanner.judge(FACTORY, scanner.signals(taken, counted))
    return judgement.evidence[0], judgement.findings


@pytest.mark.parametrize(
    "how",
    [
        {},
        {"reported": [job("test", "failure", id=5), GREEN, RUN, status("lint", "pending")]},
        {"reported": [job("detect-secrets", id=5), GREEN, RUN]},
        {"workflow": WORKFLOW + "    continue-on-error: false\n"},
        {"workflow": WORKFLOW.replace("  gitleaks:", "  scan:\n    name: gitleaks")},
        {
            "reported": [job("TruffleHog"), RUN],
            "workflow": f"jobs: {{TruffleHog: {{steps: [uses: trufflesecurity/trufflehog@{PIN}]}}}}",
        },
        {"files": [file("build"), file("docs/leaks.toml"), file(".github/actions/setup-go/action.yml")]},
    ],
)
def test_a_scanner_is_trusted_if_the_bases_workflow_ran_the_official_action(how):
    evidence, findings = judged(**how)
    assert (evidence.id, evidence.state) == ("security:secret-scanner", "verified")
    assert (evidence.recommended_next_actions, findings) == ((), [])


@pytest.mark.parametrize(
    ("how", "why"),
    [
        ({"reported": [job()]}, "No secret scanner has reported"),
        ({"reported": [workflow_run(1, "failure", name="gitleaks")]}, "No secret scanner has reported"),
        ({"reported": [job("gitleaks", "skipped"), RUN]}, "gitleaks does not count: it was skipped."),
        ({"reported": [job("secretlint"), RUN]}, "only Gitleaks and TruffleHog"),
        ({"reported": [job(), status("gitleaks"), RUN]}, "not a job of an Actions run"),
        ({"reported": [job("gitleaks", app=99), RUN]}, "not a job of an Actions run"),
        ({"reported": [job("gitleaks", suite=2), RUN]}, "not a job of an Actions run"),
        ({"reported": [GREEN, workflow_run(workflow=PATH, head_sha=OTHER)]}, "not a job of an Actions run"),
        ({"reported": [GREEN, RUN, job("gitleaks", id=2, suite=2), workflow_run(2)]}, "another check has the same"),
        ({"base_workflows": []}, "could not be read on the base"),
        ({"base_workflows": [Document(path=PATH, unread="it is a link")]}, "could not be read on the base"),
        ({"workflow": "["}, "not valid YAML"),
        ({"workflow": "jobs: {}"}, "exactly one job"),
        ({"workflow": WORKFLOW + "  twin:\n    name: gitleaks\n"}, "exactly one job"),
        ({"workflow": WORKFLOW.replace(PIN, "v2")}, "pinned to a commit"),
        ({"workflow": WORKFLOW.replace("gitleaks/", "not-gitleaks/")}, "pinned to a commit"),
        ({"workflow": WORKFLOW + "    if: false\n"}, "has a condition"),
        ({"workflow": WORKFLOW + "        continue-on-error: ${{ true }}\n"}, "continues on error"),
        ({"files_gap": TIMED_OUT}, "not every changed file is known"),
        ({"files": [file("notes.txt", old_path=".gitleaks.toml")]}, "edits .gitleaks.toml"),
    ],
)
def test_a_green_check_without_provenance_is_no_evidence(how, why):
    evidence, findings = judged(**how)
    assert (evidence.state, findings) == ("unverified", [])
    assert why in evidence.reason
    assert "pinned to a commit" in evidence.recommended_next_actions[0]


@pytest.mark.parametrize(
    "path",
    [
        PATH,
        "sub/.gitleaksignore",
        "ci/leaks.toml",
        "rules.toml",
        "prepare",
        "scripts/fetch-rules",
        ".github/actions/setup/action.yml",
    ],
)
def test_a_pull_request_may_not_edit_the_workflow_what_it_names_or_the_scanners_settings(path):
    evidence, _ = judged(files=[file(path)])
    assert evidence.state == "unverified"
    assert f"the pull request edits {path}," in evidence.reason


@pytest.mark.parametrize(
    ("step", "path"),
    [
        ("run: $GITHUB_WORKSPACE/ci/fetch", "ci/fetch"),
        ("run: sh ${GITHUB_WORKSPACE}/fetch", "fetch"),
        ('run: sh "$GITHUB_WORKSPACE"/ci/fetch', "ci/fetch"),
        ("run: ${{ github.workspace }}/ci/fetch", "ci/fetch"),
        ("run: $(pwd)/ci/fetch", "ci/fetch"),
        ("env: {RULES: /github/workspace/ci/more.toml}", "ci/more.toml"),
        ("run: scan -c./ci/rules", "ci/rules"),
        ("{run: ../../ci/fetch, working-directory: '${{ env.APP }}'}", "ci/fetch"),
        ("run: cd ci && ./fetch", "ci/fetch"),
        ("{run: sh ../tools/fetch, working-directory: ./ci}", "tools/fetch"),
    ],
)
def test_a_file_is_named_by_the_workflow_however_its_path_is_spelt(step, path):
    workflow = f"{WORKFLOW}      - {step}\n"
    assert f"the pull request edits {path}," in judged(workflow=workflow, files=[file(path)])[0].reason
    assert judged(workflow=workflow, files=[file(f"docs/{path}")])[0].state == "verified"


def test_any_scanners_failure_is_critical_even_if_it_is_not_trusted():
    evidence, (finding,) = judged([GREEN, RUN, status("Secret scanning", "failure")])
    assert (evidence.state, evidence.reason) == ("failed", "Failed: Secret scanning.")
    assert (finding.rule, finding.severity) == ("security.scanner_failed", "critical")


def test_a_running_scanner_is_waited_for_even_if_another_passed():
    assert judged([GREEN, RUN, status("trufflehog", "pending")])[0].state == "pending"


def test_only_the_workflows_of_scanners_that_can_be_traced_are_fetched():
    reported = checks(GREEN, RUN, job("secretlint", id=2, suite=2), workflow_run(2), status("trufflehog"))
    assert scanner.workflows_wanted(reported) == [PATH]
