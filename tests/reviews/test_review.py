import json

import pytest

from depone.core.errors import DeponeError
from depone.governance.commands import decisions as deciding
from depone.ledger import audit, store
from depone.reviews.commands import report, review, why
from depone.reviews.views import reviews
from driven import scripted
from specified import SPEC
from support import needs, noise, policy

DOUBTFUL = 'password = "hunter2!x"\n'


def states(project):
    last = review.show(project.root, None).records[0].revisions[-1]
    return [
        (one.observation, one.disposition) for one in last.findings if one.finding.rule == "security.possible_secret"
    ]


def test_a_record_remembers_what_a_person_said_only_while_the_evidence_is_the_same(project):
    project.commit().read({"a.py": DOUBTFUL})
    assert states(project) == [("new", "open")]
    id = next(one.id for one in review.show(project.root, None).records[0].revisions[0].findings)
    review.dispose(project.root, None, id, "dismissed", "A fixture", None)
    project.read({"a.py": f"import os\n\n{DOUBTFUL}"})
    assert states(project) == [("repeated", "dismissed")]
    project.read({"a.py": "A = 1\n"})
    assert states(project) == [("not_observed", "dismissed")]
    said = project.write({"a.py": DOUBTFUL.replace("2", "3")}).cli("check", "--no-run", "--no-scan").stdout
    assert "\nSince your last look\n  New: a.py:1 " in said
    assert states(project)[0] == ("new", "open")
    project.read({"a.py": f"A = 'ghp_{noise(36)}'\n"})
    (record,) = review.show(project.write({"a.py": "B = 1\n"}).root, None).records
    assert (record.freshness, record.revisions[-1].coverage, len(record.revisions)) == ("stale", "limited", 5)
    with pytest.raises(DeponeError, match="waiver request"):
        review.dispose(project.root, None, record.revisions[-1].findings[0].id, "dismissed", "", None)
    review.archive(project.root, None)
    assert [len(review.listed(project.root, everything=every).records) for every in (False, True)] == [0, 1]
    review.delete(project.root, "main")
    assert (review.listed(project.root, everything=True).records, audit.verify(project.root / ".git/depone").ok) == (
        (),
        True,
    )


def test_a_finding_whose_evidence_changes_is_open_again(project):
    project.commit(policy("protectedPaths: ['*.md']")).read({"a.md": "x"})
    review.dispose(
        project.root, None, review.show(project.root, None).records[0].revisions[0].findings[0].id, "resolved", "", None
    )
    project.read({"b.md": "x"})
    (noted,) = review.show(project.root, None).records[0].revisions[-1].findings
    assert (noted.observation, noted.disposition) == ("changed", "open")


@needs("bwrap")
def test_a_models_review_reads_only_points_at_real_lines_and_moves_no_verdict(project, home):
    def answer(*lines):
        return ["say", json.dumps({"findings": [{"path": "a.md", "line": line, "message": "Wrong"} for line in lines]})]

    command = scripted([["local", "a.md", "mine"], ["put", "b.md", "mine"], answer(1, 9)], [answer(2)])
    project.commit(policy(f"agents: [{json.dumps({'name': 'critic', 'command': command})}]")).read(
        {"a.md": "one\ntwo\n"}
    )
    last = review.by_agent(project.root, "critic", ["And the end?"], 60, True, print, print).records[0].revisions[-1]
    assert ([(one.label, one.line) for one in last.opinions], last.verdict, len(last.notes)) == (
        [("model", 1), ("model", 2)],
        "ready",
        1,
    )
    said = next((project.root / ".git/depone/transcripts").iterdir()).read_text()
    assert ("Read-only file system" in said, "a review only reads" in said) == (True, True)


def test_why_walks_from_a_line_to_what_is_known_of_it(project):
    project.commit({"specs/slug.md": SPEC}).read({"shop/text.py": DOUBTFUL})
    deciding.decide(project.root, "approve", None, "", "alice", True, None)
    project.commit(message='Add "slugs"] (#12)').git("tag", "v1")
    why.why(project.root, "HEAD", "INC-7")
    found = why.why(project.root, "shop/text.py:1")
    kinds = {
        "file",
        "change",
        "spec",
        "criterion",
        "test run",
        "finding",
        "decision",
        "pull request",
        "release",
        "incident",
    }
    assert ({node.kind for node in found.nodes}, found.links[0].freshness) == (kinds, "fresh")
    assert "Add #34;slugs#34;#93;" in reviews.mermaid(found)
    assert why.why(project.write({"shop/text.py": "A = 1\n"}).root, "shop/text.py").links[0].freshness == "stale"


def test_the_dashboard_only_reads_plots_only_enough_and_can_name_nothing(project):
    state = project.commit().root / ".git/depone"
    body = project.read({"private.py": DOUBTFUL}).json
    assert not report.report(project.root, False).measures["verdicts"].enough
    for number in range(19):
        store.append(state, kind="check", subject=str(number), body=body, at="2026-01-07")
    store.append(state, kind="probe", subject="private-agent", body='{"statuses": {"a": "PASS"}}', at="2026-01-07")
    before, result = (state / "ledger.sqlite").read_bytes(), report.report(project.root, True)
    verdicts = result.measures["verdicts"]
    assert (verdicts.enough, verdicts.rows["2026-01-05"], (state / "ledger.sqlite").read_bytes()) == (
        True,
        {"attention": 19},
        before,
    )
    assert not any(word in result.model_dump_json() for word in ("private", "project", "hunter"))


@needs("bwrap")
def test_an_agent_reviews_a_pull_request_that_is_not_checked_out(project, hub, depone):
    findings = {"findings": [{"path": "a.md", "line": 2, "message": "Wrong"}]}
    command = scripted([["say", json.dumps(findings)]])
    project.commit(policy(f"agents: [{json.dumps({'name': 'critic', 'command': command})}]"))
    project.git("switch", "-qc", "topic")
    hub.mirror(project, project.git("rev-parse", "main"), project.commit({"a.md": "a\nb\n"}).git("rev-parse", "@"))
    project.git("switch", "-q", "main")
    depone("review 7 --agent critic", "Run this in a clone", status=2)
    project.git("remote", "add", "origin", "https://github.com/acme/calc")
    (record,) = json.loads(depone("review 7 --agent critic --format json"))["records"]
    assert (record["id"], [one["line"] for one in record["revisions"][-1]["opinions"]]) == ("acme/calc#7", [2])
