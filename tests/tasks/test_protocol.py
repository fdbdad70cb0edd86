import json
import shutil
import subprocess

import pytest

from depone.core.errors import DeponeError
from depone.setup.commands.init import InitRequest, init
from depone.tasks.commands import cards, guarding, task
from guarded import at_terminal, fill, shell, start, step, write
from support import BROKEN, CALC, FIXED, REGRESSION, TESTS, Project, policy

pytestmark = pytest.mark.usefixtures("home")
# The comparison of old and new code takes most of a check's time, and has tests of its own.
QUICK = policy("tests: {compareBehaviour: false}")
HONEST = {"calc.py": FIXED, "tests/test_calc.py": TESTS + REGRESSION}
PLAN = "## Approach\nTrue division.\n## Steps\n1. Edit.\n## Validation\nA test.\n"
ANALYSIS = "\ufeff## 需求\r\n保留小数\r\n## EVIDENCE\r\ncalc.py\r\n## 3. Risks\r\nCallers.\r\n"
CAUSE = (
    "## Symptom\nRounds.\n## Reproduction\n```sh\n{}\n```\n## Location\n`{}`\n## Conclusion\nFloor division.\n"
    "## Fix scope\nOne line.\n## Regression check\nA test.\n"
)


def said(report):
    return " ".join(report.blockers)


def test_a_small_change_needs_no_documents_and_is_accepted_only_on_a_check_of_this_very_tree(project):
    project.calc(QUICK).write({"mine.txt": "The user's, and outside the scope."})
    begun = project.cli(
        "task", "start", "Add exact halves", "--allow", "calc.py", "--allow", "tests", "--format", "json"
    )
    assert (json.loads(begun.stdout)["mode"], json.loads(begun.stdout)["task"]["commands"]) == ("light", ["pytest"])
    assert "Nothing has changed" in said(step(project, "accept"))
    assert step(project.write(HONEST), "verify").ok
    assert "changed since" in said(task.status(project.write({"calc.py": BROKEN}).root))
    assert project.cli("task", "accept").returncode == 1
    assert step(project.write(HONEST), "accept").stage == "accepted"
    assert not (project.root / ".depone").exists()
    assert cards.impact(project.root, ("tests",)).cards[0].paths == tuple(HONEST)


def test_whatever_wrote_it_a_path_outside_the_scope_stops_acceptance_until_a_person_widens_it(project):
    start(project.calc(QUICK), "Add exact halves", "calc.py", "tests/**")
    command = "python3 - <<'EOF'\nopen('other.py', 'w').write('x = 1')\nEOF"
    assert shell(project, command) is None
    subprocess.run(command, shell=True, cwd=project.root, check=True)
    assert project.read(HONEST).one("task.out_of_scope").path == "other.py"
    assert "other.py is outside" in said(step(project, "accept"))
    assert project.cli("task", "approve", "--allow", "other.py").returncode == 2
    assert at_terminal(project, "task", "approve", "--allow", "other.py").returncode == 0
    assert step(project, "accept").ok


def test_the_commands_are_pinned_and_three_failures_raise_the_risk(project):
    start(project.calc(QUICK | {"Makefile": "test:\n\tpython -m pytest\n"}))
    project.write({"calc.py": BROKEN, "Makefile": "test:\n\tpython -m pytest -k half\n"})
    reports = [step(project, "verify") for _ in range(3)]
    assert "test_add" in reports[0].check.model_dump_json()
    assert [(r.ok, r.risk, r.mode) for r in reports] == [(False, "low", "light")] * 2 + [(False, "high", "controlled")]
    assert write(project, "calc.py") == "task.held"


@pytest.mark.parametrize(
    ("goal", "options", "mode"),
    [
        ("Fix a typo in the README", {}, "light"),
        ("Add a greeting", {"risk": "medium"}, "standard"),
        ("Fix the crash on empty input", {}, "light"),
        ("修复登录报错", {"mode": "light"}, "controlled"),
        ("Add a database migration", {"risk": "low"}, "controlled"),
        ("Add a greeting", {"profile": "review"}, "standard"),
    ],
)
def test_the_mode_follows_from_the_risk_and_cannot_be_lowered(project, goal, options, mode):
    assert start(project.commit(), goal, **options).mode == mode


@pytest.mark.parametrize(
    ("files", "mode"), [({f"m{n}.py": "" for n in range(11)}, "standard"), ({"db/migrations/1.sql": "x"}, "controlled")]
)
def test_the_mode_rises_when_the_diff_outgrows_it(project, files, mode):
    start(project.commit())
    report = step(project.write(files), "accept")
    assert (report.ok, report.mode, write(project, "a.py")) == (False, mode, "task.held")


def test_a_bug_fix_shows_its_root_cause_slice_by_slice_and_leaves_a_card(project):
    report = start(
        project.calc(), "Fix half for odd numbers", "calc.py", "tests/**", "docs/**", issue=7, mode="controlled"
    )
    assert (write(project, "calc.py"), write(project, f"{report.task.folder}/plan.md")) == ("task.held", None)
    assert "nothing yet under: Requirement" in said(step(project, "advance"))
    fill(project, report, analysis=ANALYSIS, root_cause=CAUSE.format("true", "calc.py:99"))
    assert "calc.py:99" in said(step(project, "advance"))
    fill(project, report, root_cause=CAUSE.format("true", "calc.py:6"), plan=PLAN.replace("A test.", "TODO"))
    assert [step(project, "advance").ok for _ in range(2)] == [True, False]
    fill(project, report, plan=PLAN, slices="## Code\nPaths: `calc.py`, `tests/`\n## Docs\nPaths: lib/**\n")
    assert "lib/**" in said([step(project, "advance") for _ in range(2)][-1])
    fill(project, report, slices="## Code\nPaths: `calc.py`, `tests/`\n## Docs\n路径：docs/**\n")
    assert step(project, "advance").stage == "execution"
    assert (write(project, "calc.py"), write(project, "docs/a.md")) == (None, "task.out_of_scope")
    assert step(project.write(HONEST), "advance").task.slice == 1
    assert "passes on the old code too" in step(project.write({"docs/a.md": "x"}), "verify").check.model_dump_json()
    fill(project, report, root_cause=CAUSE.format("python -m pytest -k odd", "calc.py:6"))
    assert [step(project, "advance").stage for _ in range(2)] == ["verification", "acceptance"]
    fill(project, report, analysis="")
    assert "CP0" in said(step(project, "accept"))
    fill(project, report, analysis=ANALYSIS)
    assert list(step(project, "accept").task.checkpoints) == [f"CP{n}" for n in range(6)]
    assert "fails on the old code" in cards.one(project.root, "fix-half", "validation").cards[0].sections["validation"]
    assert [card.id for card in cards.impact(project.root, ("tests",)).cards] == [report.id]
    found = cards.find(project.root, ("保留小数",), 7)
    shutil.rmtree(project.root / ".git/depone/cards")
    assert (cards.rebuilt(project.root), found.cards[0].edited) == (found, ())
    card = project.root / found.cards[0].path
    card.write_text(card.read_text().replace("Callers", "Nobody"))
    assert cards.one(project.root, report.id).cards[0].edited == ("risks",)


def test_a_question_cites_what_was_read_blocks_the_task_and_becomes_a_decision(project):
    start(project.commit({"a.py": ""}))
    for cited in ((), ("gone.py:3",), ("../..",)):
        with pytest.raises(DeponeError, match="cite"):
            step(project, "ask", text="Which?", looked_at=cited)
    step(project, "ask", text="Which <b>language</b>?", looked_at=("a.py:1",), deviation="requirement_change")
    assert (write(project, "a.py"), "Question 1" in said(step(project, "accept"))) == ("task.held", True)
    assert project.cli("task", "answer", "中文").returncode == 0
    assert (write(project, "a.py"), task.status(project.root).task.questions[0].answer) == (None, "中文")


def test_a_fresh_clone_resumes_with_approvals_and_results_unverified_and_ci_holds_the_scope(project, tmp_path):
    project.calc(policy("riskRules: [{id: risk.calc, paths: [calc.py], level: high, domains: [money]}]"))
    project.git("checkout", "-qb", "work")
    report = start(project.write({"mine.txt": "x"}), "Add exact halves", "calc.py", "tests/**")
    fill(project, report, analysis=ANALYSIS, plan=PLAN, slices="## All\nPaths: calc.py tests\n")
    assert "approve" in said([step(project, "advance") for _ in range(3)][-1])
    task.approve(project.root, ())
    fill(project, report, plan=PLAN + "And more.")
    assert not step(project, "advance").ok
    task.approve(project.root, ())
    assert step(project, "advance").stage == "execution"
    assert step(project.write(HONEST), "verify").ok
    assert "finished change" in said(step(project, "accept"))
    step(project, "handoff", text="Only the approval is left.")
    project.commit().git("clone", "-q", "--no-local", ".", tmp_path / "clone")
    clone = Project(tmp_path / "clone")
    judged = clone.read(base="origin/main")
    assert (judged["task:scope"].state, judged[f"task:{report.id}"].state) == ("verified", "unverified")
    assert clone.read({"stray.py": ""}, base="origin/main").one("task.out_of_scope").path == "stray.py"
    resumed = task.resume(clone.write({"stray.py": None}).root, None)
    assert (resumed.evidence, resumed.changed, write(clone, "calc.py")) == ("unverified", tuple(HONEST), "task.held")
    assert (set(resumed.task.checkpoints.values()), step(clone, "accept").ok) == ({"unverified"}, False)
    clone.environment()
    task.approve(clone.root, ())
    assert [step(clone, action).ok for action in ("verify", "accept")] == [True, True]


def test_files_that_disagree_stop_edits_until_recovery_and_block_in_ci(project):
    report = start(project.commit({"a.py": ""}), mode="standard")
    fill(project, report, plan=PLAN)
    step(project, "advance")
    file = project.root / report.task.folder / "progress.md"
    file.write_bytes(b"\xef\xbb\xbf" + file.read_bytes().replace(b"\n", b"\r\n"))
    assert write(project, "a.py") is None
    file.write_text(file.read_text().replace("stage_epoch: 2", "stage_epoch: 9"))
    assert (write(project, "a.py"), "recover" in said(step(project, "verify"))) == ("task.held", True)
    assert "task.files_disagree" in project.commit().read(base="HEAD~1", head="HEAD").rules
    assert (step(project, "recover").stage_epoch, write(project, "a.py")) == (3, None)


@pytest.mark.parametrize("text", ["", "---\0\n"])
def test_a_damaged_card_blocks_instead_of_lifting_the_scope(project, text):
    report = start(project.commit({"a.py": ""}), mode="standard")
    fill(project, report, plan=PLAN.replace("\n", "\r"))
    assert step(project, "advance").task.stage == "execution"
    fill(project, report, task=text)
    assert "task.files_disagree" in project.commit().read(base="HEAD~1", head="HEAD").rules


def test_a_value_from_one_machine_in_a_default_is_a_finding(project):
    start(project.commit())
    lines = [
        'HOST = "192.168.1.23"',
        'port = os.getenv("PORT", 54321)',
        "DB_PORT = 27017",
        'NET = "10.0.0.0/8"',
        "REPORT = 12345",
    ]
    found = project.read({"app.py": "\n".join(lines), "config.yml": "mail: me@qq.com\n", "tests/x.yml": "port: 54321"})
    assert [(f.path, f.line) for f in found.all("config.local_value")] == [
        ("app.py", 1),
        ("app.py", 2),
        ("config.yml", 1),
    ]


def test_each_layer_beats_those_below_it_and_the_profile_chooses_the_evidence(project, home, monkeypatch):
    def layers(path, question="profile"):
        contest = getattr(guarding.explain(project.root, path), question)
        return [(one.layer, one.value.split()[0].rstrip(":")) for one in (contest.winner, *contest.beaten)]

    rules = "pathRules:\n- {paths: ['pay/**'], profile: guarded}\n- {paths: [pay/docs/], profile: fast}"
    project.commit({"calc.py": CALC} | policy(f"profile: assist\n{rules}\nguard: {{forbid: ['.*']}}"))
    Project(home / ".config/depone").write({"policy.yml": "schemaVersion: 1\nprofile: regulated\n"})
    start(project, "Add a greeting", "calc.py", profile="review")
    below = [("workspace", "assist"), ("task", "review"), ("user", "regulated"), ("default", "assist")]
    assert layers("pay/docs/a.md") == [("path", "fast"), ("path", "guarded"), *below]
    assert project.read({"pay/a.py": "x = 1\n"})["tests:mutants"].state == "unverified"
    (home / "org.yml").write_text("schemaVersion: 1\nprofile: review\nguard: {forbid: [.env]}\n")
    monkeypatch.setenv("DEPONE_ORG_POLICY", str(home / "org.yml"))
    assert (layers("calc.py")[0], layers("pay/a.py")[0]) == (("organisation", "review"), ("path", "guarded"))
    assert [layer for layer, _ in layers(".env", "write")] == [
        "organisation",
        "boundary",
        "workspace",
        "task",
        "default",
    ]


def test_a_coder_config_is_imported_into_the_policy(project):
    config = (
        "workspace: {artifact_root: .coder}\npath_guards:\n  default_allowed: ['src/**']\n"
        "  default_forbidden: ['*.lock']\n"
        "  special_rules: {allow_cicd_modification: false}\n"
        "validation:\n  unit_test: {command: make test}  # 单元测试\n"
        "deviation:\n  rollback: {strategy: script, rollback_script: go back.sh}\n"
    )
    project.commit({".coder-config.yaml": config} | policy("# mine"))
    assert [init(InitRequest(path=project.root)).files[0].state for _ in range(2)] == ["written", "present"]
    assert "sh 'go back.sh'" in (project.root / ".agentic-sdlc.yml").read_text()
    begun = start(project, mode="standard").task
    assert (begun.allow, begun.commands, begun.root) == (("src/**",), ("make test",), ".coder")
    assert write(project, "src/a.lock") == write(project, ".gitlab-ci.yml") == "workspace.forbidden"
