import json
from contextlib import closing

import pytest
from fake_gitlab import TOKEN, Lab

from support import noise

LEAK = f"key = 'ghp_{noise(36)}'\n"
CHECK = "check --no-run --no-scan"


@pytest.fixture
def lab(project, monkeypatch):
    """The detached pipeline of a merge request into the branch `release`."""
    project.commit({"README.md": "Calc\n"}).git("switch", "-qc", "release")
    base = project.commit({"old.py": LEAK}).git("rev-parse", "HEAD")
    project.git("switch", "-q", "--detach")
    with closing(Lab()) as fake:
        fake.head = project.commit({"README.md": "More\n"}).git("rev-parse", "HEAD")
        given = {"CI_MERGE_REQUEST_DIFF_BASE_SHA": base, "CI_MERGE_REQUEST_TARGET_BRANCH_SHA": ""}
        for name, value in (fake.env | given | {"CI_COMMIT_SHA": fake.head}).items():
            monkeypatch.setenv(name, value)
        yield fake


def test_the_base_comes_from_the_pipeline_whether_it_is_detached_or_merged(project, lab, depone, monkeypatch):
    assert json.loads(depone(f"{CHECK} --format json"))["changedFiles"] == 1
    project.git("switch", "-q", "release")
    tip = project.commit({"later.py": LEAK}).git("rev-parse", "HEAD")
    project.git("merge", "-q", "--no-ff", "-m", "Merge", lab.head)
    monkeypatch.setenv("CI_MERGE_REQUEST_TARGET_BRANCH_SHA", tip)
    monkeypatch.setenv("CI_MERGE_REQUEST_SOURCE_BRANCH_SHA", lab.head)
    monkeypatch.setenv("CI_COMMIT_SHA", project.git("rev-parse", "HEAD"))
    assert lab.log == []
    assert json.loads(depone(f"{CHECK} --format json --post"))["changedFiles"] == 1
    assert f"Judged at commit {lab.head}" in lab.notes[0]["body"]


def test_one_note_is_kept_up_to_date_and_an_old_pipeline_leaves_it_alone(project, lab, depone):
    for _ in range(100):
        lab.add("<!-- depone:verdict commit=abc at=2026 -->", author={"id": 1})
    lab.loses_replies = True
    depone(f"{CHECK} --post", "The comment is posted.")
    lab.head = project.commit({"a\n/merge.py": LEAK}).git("rev-parse", "HEAD")
    depone(f"{CHECK} --post --enforce", "The comment is updated.", status=1)
    depone(f"{CHECK} --post --head HEAD~1", "left alone")
    assert (len(lab.notes), "Depone: blocked" in lab.notes[-1]["body"], lab.quick_actions) == (101, True, [])


def test_what_keeps_a_note_from_being_posted_is_said_and_the_verdict_stands(project, lab, depone, monkeypatch):
    lab.can_write = False
    depone(f"{CHECK} --post --enforce", "GitLab answered 403", "scope api")
    project.write({"README.md": "Uncommitted\n"})
    depone(f"{CHECK} --post", "Add --head HEAD")
    monkeypatch.delenv("GITLAB_TOKEN")
    depone(f"{CHECK} --post", "there is no token")
    monkeypatch.delenv("CI_MERGE_REQUEST_IID")
    depone(f"{CHECK} --post", "no pipeline of one", status=2)


def test_the_code_quality_report_has_what_gitlab_requires(project, lab, depone):
    project.write({"密钥.py": LEAK * 2})
    items = json.loads(depone(f"{CHECK} --format gitlab"))
    assert [(item["check_name"], item["severity"], item["location"]) for item in items] == [
        ("security:secrets", "critical", {"path": ".", "lines": {"begin": 1}}),
        ("security.secret", "critical", {"path": "密钥.py", "lines": {"begin": 1}}),
        ("security.secret", "critical", {"path": "密钥.py", "lines": {"begin": 2}}),
    ]
    assert len({item["fingerprint"] for item in items if item["description"]}) == 3


def test_python_gitlab_reads_the_fake_and_makes_the_same_requests(lab, depone):
    gitlab = pytest.importorskip("gitlab.client", reason="python-gitlab is not installed; `make test` installs it")

    def requests():
        sent = {(one.method, one.path, *sorted(one.query.items()), *(one.body or ())) for one in lab.log}
        lab.log.clear()
        return sent

    for _ in range(100):
        lab.add("Hm", author={"id": 1})
    depone(f"{CHECK} --post")
    lab.add(lab.notes[-1]["body"])
    depone(f"{CHECK} --post")
    ours = requests()

    client = gitlab.Gitlab(lab.url, private_token=TOKEN)
    client.auth()
    request = client.projects.get(3, lazy=True).mergerequests.get(7)
    query = {"sort": "asc", "order_by": "created_at", "per_page": 100, "page": 1}
    *_, note = request.notes.list(get_all=True, query_parameters=query)
    assert (request.sha, note.author["id"], "Depone: ready" in note.body) == (lab.head, client.user.id, True)
    request.notes.update(note.id, {"body": "Edited"})
    lab.notes.append(lab.notes[-1] | {"id": note.id + 1})
    request.notes.delete(note.id + 1)
    request.notes.create({"body": "New"})
    assert requests() == ours
