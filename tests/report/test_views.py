import json

from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from depone.cli import views
from depone.core import limits
from depone.report import escape, reasons
from depone.report.text import Style
from support import noise, policy, pr


@given(st.lists(st.sampled_from([*"a_*`[]()<>|#!&\\~文", "<b>", "&amp;", "![a](b)", "https://a"]), max_size=10))
def test_markdown_text_stays_text(pieces):
    text = "a" + "".join(pieces)
    tokens = MarkdownIt("commonmark").enable("strikethrough").parseInline(escape.markdown(text))[0].children
    assert [(token.type, token.content) for token in tokens] == [("text", text)]


def test_a_hostile_name_stays_text_in_every_format(project):
    result = project.commit().read({"\x1b[2J\u202e<img>\n# a|b.py": f"ghp_{noise(36)}"}).assessment
    text, markdown = (views.assessment(result, format, Style()) for format in ("text", "markdown"))
    assert not {"\x1b", "\u202e"} & set(text + markdown)
    assert "<img>" not in MarkdownIt().render(markdown)
    found = json.loads(views.assessment(result, "sarif", Style()))["runs"][0]["results"][0]
    assert (found["level"], found["locations"][0]["physicalLocation"]["artifactLocation"]["uri"][:6]) == (
        "error",
        "%1B%5B",
    )


def test_markdown_is_bounded_and_says_what_it_left_out(project):
    result = project.commit().read({f"{'d' * 240}/{n}.txt": f"ghp_{noise(36, n)}" for n in range(300)}).assessment
    markdown = views.assessment(result, "markdown", Style())
    assert len(markdown) <= limits.MARKDOWN_CHARACTERS
    assert "Left out for length" in markdown


def test_sarif_is_one_that_code_scanning_takes_whatever_the_verdict(project):
    result = project.commit().read({"a.py": f"ghp_{noise(36)}"}).assessment
    unsure = result.model_copy(update={"verdict": "needs_evidence"})
    (run,) = json.loads(views.assessment(unsure, "sarif", Style()))["runs"]
    assert run["invocations"][0]["executionSuccessful"] is True
    (rule,) = run["tool"]["driver"]["rules"]
    assert all(rule[name]["text"] for name in ("shortDescription", "fullDescription", "help"))


def test_the_reasons_are_among_the_ten_annotations_that_a_runner_keeps(project):
    result = project.commit().read({f"{n}.txt": f"ghp_{noise(36, n)}" for n in range(15)}).assessment
    *errors, notice = views.assessment(result, "github", Style()).splitlines()
    assert (len(errors), errors[0].split("::")[1]) == (10, "error title=security%3Asecrets")
    assert notice.endswith("6 more are in the full report.")


def test_many_findings_of_one_rule_hide_no_other_reason(project):
    leaks = {f"{n}.txt": f"ghp_{noise(36, n)}" for n in range(30)}
    result = project.commit(policy("protectedPaths: ['z.md']")).read({**leaks, "z.md": "z"}).assessment
    text = views.assessment(result, "text", Style())
    assert "What to look at (30 blockers, 2 need a look)" in text
    assert text.index("And 25 more") < text.index("2. Have a look: A protected file is changed")
    assert (text.count("To do: Take it out"), text.count("without --no-run")) == (1, 1)


def test_open_shows_the_page_in_the_browser_and_leaves_the_work_tree_alone(project, tmp_path):
    seen = tmp_path / "address"
    browser = tmp_path / "browser"
    browser.write_text(f'#!/bin/sh\necho "$1" > "{seen}"\n')
    browser.chmod(0o755)
    project.commit().write({"a.txt": f"ghp_{noise(36)}"})
    done = project.cli("check", "--no-run", "--no-scan", "--open", "--enforce", env={"BROWSER": str(browser)})
    page = project.root / ".git/depone/report.html"
    assert (done.returncode, done.stdout.split()[0], seen.read_text().strip()) == (1, "BLOCKED", page.as_uri())
    assert ('id="diff"' in page.read_text(), project.git("status", "--short")) == (True, "?? a.txt")


def test_each_obstacle_of_a_pull_request_is_one_reason_with_its_own_remedy(hub):
    hub.propose(approved=False, merge_state="blocked")
    hub.workflow({"test": "failure"})
    result = pr().assessment
    topics = [topic for topic in reasons.topics(result) if topic.weight in ("blocked", "needs_evidence")]
    assert [(topic.weight, topic.id) for topic in topics] == [
        ("blocked", "ci.failed"),
        ("needs_evidence", "review:aggregate"),
    ]
    for format in ("text", "markdown", "html"):
        shown = views.assessment(result, format, Style())
        assert all(f"To do: {blocker.remedy}" in shown for blocker in result.gate.blockers), shown
