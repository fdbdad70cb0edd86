import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from depone.pulls.rules import criteria
from fake_github import ACTIONS
from support import BROKEN, TESTS, cli, policy

SPEC = """# Sums

- [ ] A chore that is no criterion

## Acceptance criteria

- [ ] AC-1: Adds (test: `tests/test_calc.py::test_add`)
- [x] AC-2: Halves, ticked and nothing more
- **AC-3** Rounds tests/test_calc.py::test_missing
- AC-4: Skips `test_skipped`
  - a detail

```
- [ ] AC-9: code
```
<!-- - [ ] AC-8: a comment -->

## Notes
- [ ] Not one either
"""
SKIPPED = "\n\n@pytest.mark.skip\ndef test_skipped():\n    assert False\n"
WORDS = st.lists(
    st.text("abc 界", min_size=1).map(lambda text: f"w{text}w"),
    min_size=1,
    max_size=6,
    unique_by=lambda t: t.replace(" ", ""),
)


def traced(project, *args):
    done = project.cli("trace", *args, "--format=json", "--enforce")
    return done.returncode, {item["id"]: item["status"] for item in json.loads(done.stdout)["criteria"]}


@given(WORDS, st.randoms())
def test_ids_survive_reordering_ticking_linking_and_case(texts, random):
    before = criteria.read("".join(f"- [ ] {text}\n" for text in texts))
    order = random.sample(range(len(texts)), len(texts))
    after = criteria.read("".join(f"1. [X] {texts[n].upper()} (test: `a.py::test_{n}`)\r\n\r\n" for n in order))
    assert [one.id for one in after] == [before[n].id for n in order]
    assert len({one.id for one in before}) == len(texts)


@pytest.mark.parametrize(
    "heading", ["## 验收标准", "**验收标准：**", "Acceptance Criteria:", "ACCEPTANCE CRITERIA\n---"]
)
def test_the_section_is_found_however_it_is_headed(heading):
    found = criteria.read(f"\ufeff{heading}\n* ac-1：能加\n* 能减\n* 能减\n\n# 其他\n* 别的\n")
    assert [(one.id[:4] == "AC-1" and len(one.id) == 4, one.text) for one in found] == [
        (True, "能加"),
        *[(False, "能减")] * 2,
    ]
    assert found[2].id == f"{found[1].id}~2"


def test_only_a_test_seen_to_pass_on_this_tree_satisfies(project):
    project.calc({"spec.md": SPEC, "tests/test_calc.py": TESTS + SKIPPED})
    expected = {"AC-1": "satisfied", "AC-2": "unlinked", "AC-3": "linked", "AC-4": "linked"}
    assert traced(project, "spec.md") == (3, expected)
    assert traced(project, "spec.md", "--no-run")[1]["AC-1"] == "linked"
    project.write({"calc.py": BROKEN})
    assert traced(project, "spec.md") == (1, expected | {"AC-1": "failed"})


def test_a_map_links_an_issues_criteria_and_proves_nothing_by_itself(project, hub):
    hub.issue(3, body="- [x] AC-1: Halves\r\n")
    project.calc().write({"map.yml": "ac-1: [tests/test_calc.py::test_half]\n"})
    assert traced(project, "3") == (3, {"AC-1": "unlinked"})
    assert traced(project, "--issue", "3", "--map", "map.yml") == (0, {"AC-1": "satisfied"})
    for text in ("AC-1: {satisfied: true}\n", "AC-7: test_half\n"):
        done = project.write({"map.yml": text}).cli("trace", "3", "--map", "map.yml")
        assert (done.returncode, "map.yml:1" in done.stderr) == (2, True)


def test_a_producer_counts_only_if_the_bases_policy_trusts_it(project, hub):
    trusting = policy(f"acceptance: {{producers: [{{name: e2e, source: check_run, appId: {ACTIONS}}}]}}")

    def report(name="e2e", app=ACTIONS, text="AC-1: passed"):
        hub.workflow({name: "success"}, path=f"{name}.yml", sha=project.git("rev-parse", "HEAD"), app=app)
        hub.runs[-1]["report"] = text
        return traced(project, "spec.md")[1]["AC-1"]

    project.commit({"spec.md": "- AC-1: Works\n"}).git("switch", "-qc", "topic")
    project.commit(trusting)
    assert report() == "unlinked"
    project.git("branch", "-f", "main")
    project.commit()
    assert report(text="All green") == "unlinked"
    assert report(name="unit") == report(app=99) == "linked"
    assert report() == "satisfied"
    assert traced(project.write({"x.py": ""}), "spec.md")[1]["AC-1"] == "unlinked"


def test_no_criteria_is_no_pass_and_their_text_stays_text(tmp_path):
    (tmp_path / "a.md").write_text("Nothing here.\n")
    (tmp_path / "b.md").write_text("- [ ] \x1b[2J <img src=x> [a](b) @all\n")
    assert cli("trace", "a.md", "--enforce", cwd=tmp_path).returncode == 3
    assert "\x1b" not in cli("trace", "b.md", cwd=tmp_path).stdout
    assert "\\<img src=x\\> \\[a\\](b) @&#8203;all" in cli("trace", "b.md", "--format=markdown", cwd=tmp_path).stdout
