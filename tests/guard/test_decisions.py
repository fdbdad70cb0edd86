"""Whether an effect passes, is asked about or is refused. Git's answers are given, and no action is carried out."""

import os

import pytest

from depone.guard import effects
from depone.guard.decide import Guard, objection_to
from depone.guard.effects import NETWORK, READ, RUN, UNDECLARED, UNSEEN, WIPE, WRITE, WRITE_ALL, Effect
from depone.guard.standing import STATE_FILES, GuardRules
from depone.guard.workspace import Workspace
from plain_workspace import work_tree, write_files

TASK_FOLDER = ".depone/tasks/greet"
TASK = {"task": "greet", "folder": TASK_FOLDER, "epoch": 3, "allow": ["src"]}
FORBIDS_A = {"forbidden": [["workspace", "the policy", "a"]]}
CLEAN = "## topic\n"
EDITED = "## topic\n M a\n"
FAR_FUTURE = "99999999999"


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    root = work_tree(tmp_path_factory.mktemp("decisions"))
    write_files(root, {f"{TASK_FOLDER}/{name}": "stage_epoch: 3\n" for name in STATE_FILES})
    write_files(root, {"dist/app.js": "", ".venv/python": "", ".claude/notes": "", "tests/server.key": ""})
    for name, target in {"secret": ".env", "far": "/opt/nothing", "near": "../spare", "code": "src"}.items():
        (root / name).symlink_to(target)
    return root


def guard_of(root, rules=None, answers=None):
    """Return a guard whose Git gives the answer of the first word in `answers` that a command holds."""

    def git(words):
        return next((answer for word, answer in (answers or {}).items() if word in words), "")

    return Guard(Workspace(str(root), str(root / ".git")), GuardRules(rules), git)


def outcome(rulings):
    if not rulings:
        return "pass"
    (ruling,) = rulings
    if ruling.grant:
        return f"granted {ruling.grant}"
    return f"ask {ruling.rule}" if ruling.question else f"refuse {ruling.rule}"


def on_path(root, kind, path, rules=None, answers=None):
    return outcome(guard_of(root, rules, answers).judge([Effect(kind, os.path.join(root, path))]))


def grant(kind, scope, until=FAR_FUTURE):
    return {"grants": [{"id": "g1", "kind": kind, "scope": scope, "until": until}]}


@pytest.mark.parametrize(
    ("kind", "path", "expected"),
    [
        (READ, ".git/config", "pass"),
        (READ, "tests/server.key", "pass"),
        (READ, "secret", "refuse boundary.credential"),
        (READ, "/opt/tests/server.key", "refuse boundary.credential"),
        (WIPE, "secret", "pass"),
        (WRITE, "new", "pass"),
        (WRITE, ".git/config", "refuse boundary.own"),
        (WRITE, ".claude", "pass"),
        (WIPE, ".claude", "refuse boundary.own"),
        (WIPE, ".", "refuse boundary.destroy"),
        (WRITE_ALL, ".", "pass"),
        (WIPE, "..", "refuse boundary.destroy"),
        (WIPE, "/var/tmp", "refuse boundary.destroy"),
        (WRITE, "..", "pass"),
        (WIPE, "../spare", "pass"),
        (WRITE, "/dev/null", "pass"),
        (WRITE, "/opt/new", "ask boundary.outside"),
        (WIPE, "/opt/new", "refuse boundary.outside"),
        (WRITE, "/dev/disk9", "refuse boundary.outside"),
        (WRITE, "/etc/passwd", "refuse boundary.outside"),
        (WRITE, "/etc/new-file", "ask boundary.outside"),
        (WRITE, "far", "refuse boundary.outside"),
        (WRITE, "near", "refuse boundary.outside"),
        (WRITE, "~/.claude/settings.json", "refuse boundary.own"),
        (WRITE, f"/opt/{UNSEEN}", "ask boundary.outside"),
        (READ, f"/opt/{UNSEEN}", "pass"),
        (WRITE, f"/{UNSEEN}", "pass"),
        (WRITE, f".git/{UNSEEN}", "refuse boundary.own"),
    ],
)
def test_the_boundary_holds_without_a_task(root, kind, path, expected):
    assert on_path(root, kind, os.path.expanduser(path)) == expected


def test_a_place_that_the_policy_lists_may_be_written_even_through_a_link(root):
    assert on_path(root, WRITE, "far", {"writable": ["/opt"]}) == "pass"


def test_the_git_folder_of_a_linked_work_tree_is_guarded_though_it_lies_outside(root):
    guard = Guard(Workspace(str(root / "src"), str(root / ".git")), GuardRules(), lambda _: "")
    assert outcome(guard.judge([Effect(WRITE, str(root / ".git/config"))])) == "refuse boundary.own"


@pytest.mark.parametrize(
    ("folder", "answers", "expected"),
    [
        ("src", {}, "pass"),
        (".venv", {"--others": ".venv/python\0"}, "pass"),
        (".venv", {"ls-files": ".venv/python\0"}, "ask boundary.destroy"),
        ("dist", {"--others": "dist/app.js\0"}, "ask boundary.destroy"),
        ("src/deep", {"ls-files": "src/deep/two.py\0", "status": CLEAN}, "ask boundary.destroy"),
        ("src/deep", {"ls-files": "src/deep/two.py\0", "status": EDITED}, "refuse boundary.destroy"),
        ("src/deep", {"ls-files": "src/deep/two.py\0", "status": ""}, "refuse boundary.destroy"),
        ("src", {"ls-files": "src/one.py\0", "status": CLEAN}, "refuse boundary.destroy"),
        ("code", {"ls-files": "code\0"}, "pass"),
        ("code/", {"ls-files": "src/one.py\0"}, "refuse boundary.destroy"),
    ],
)
def test_deleting_a_folder_is_judged_by_what_git_could_bring_back(root, folder, answers, expected):
    assert on_path(root, WIPE, folder, answers=answers) == expected


@pytest.mark.parametrize(
    ("kind", "path", "rules", "answers", "expected"),
    [
        (WRITE, "src/new.py", {}, {}, "pass"),
        (WRITE, "new", {}, {}, "refuse task.out_of_scope"),
        (WRITE, "code/one.py", {}, {}, "pass"),
        (WRITE, "code", {}, {}, "refuse task.out_of_scope"),
        (WIPE, "new", {}, {}, "pass"),
        (WIPE, "a", {}, {}, "refuse task.out_of_scope"),
        (WRITE, f"docs/{UNSEEN}", {}, {}, "pass"),
        (WRITE, "src/one.py", {"slice": ["src/deep/"]}, {}, "refuse task.out_of_scope"),
        (WRITE, "a", {}, {"check-ignore": "a"}, "pass"),
        (WRITE, "a", {}, {"--no-index": "a"}, "refuse task.out_of_scope"),
        (WRITE, "a", {}, {"--unmerged": "a"}, "refuse task.out_of_scope"),
        (WRITE, "a", FORBIDS_A, {"check-ignore": "a"}, "refuse workspace.forbidden"),
        (WRITE_ALL, "src", {}, {"ls-files": "src/one.py\0"}, "pass"),
        (WRITE_ALL, ".", {}, {"ls-files": "src/one.py\0tests/server.key\0"}, "refuse task.out_of_scope"),
        (WRITE_ALL, "docs", {}, {"ls-files": "docs/page.md\0", "check-ignore": "x"}, "refuse task.out_of_scope"),
        (WIPE, "dist", {}, {"ls-files": "dist/app.js\0"}, "refuse task.out_of_scope"),
        (WRITE, "src/one.py", {"hold": "Wait."}, {}, "refuse task.held"),
        (WRITE, "src/one.py", {"epoch": 4}, {}, "refuse task.held"),
        (WRITE, "src/one.py", {"task_required": True}, {}, "pass"),
        (WRITE, "src/one.py", {"problem": "bad YAML"}, {}, "refuse policy.invalid"),
        (WRITE, f"{TASK_FOLDER}/plan.md", {"hold": "Wait."}, {}, "pass"),
        (WRITE, f"{TASK_FOLDER}/task.md", {}, {}, "refuse boundary.own"),
        (WRITE, ".depone/tasks/other/plan.md", {}, {}, "refuse boundary.own"),
        (WRITE, ".depone/tasks/_modules/pay/module.md", {}, {}, "pass"),
    ],
)
def test_a_task_allows_edits_in_its_scope_and_to_its_own_documents(root, kind, path, rules, answers, expected):
    assert on_path(root, kind, path, TASK | rules, answers) == expected


@pytest.mark.parametrize(
    ("rules", "answers", "expected"),
    [
        ({}, {}, "refuse task.required"),
        ({}, {"check-ignore": "a"}, "pass"),
        (FORBIDS_A, {"check-ignore": "a"}, "refuse workspace.forbidden"),
    ],
)
def test_a_policy_may_ask_for_a_task_before_any_edit(root, rules, answers, expected):
    assert on_path(root, WRITE, "a", {"task_required": True} | rules, answers) == expected


def test_a_conflict_may_be_resolved_wherever_it_lies_and_a_rebase_holds_no_task_up(tmp_path):
    write_files(tmp_path, {".git/rebase-merge/onto": ""})
    root = tmp_path.resolve()
    for rules in (TASK, {"task_required": True}):
        assert on_path(root, WRITE, "a", rules, {"--unmerged": "a"}) == "pass"
    assert on_path(root, WRITE, "a", TASK) == "refuse task.out_of_scope"
    assert on_path(root, WRITE, "src/one.py", TASK) == "pass"


def test_a_refusal_names_the_highest_layer_or_the_way_to_ask_for_more():
    rules = GuardRules({"allow": ["src"], "forbidden": [["organisation", "org.yml", "*.LOCK"], ["user", "me", "a.*"]]})
    forbidden = "A.lock is forbidden by '*.LOCK' (org.yml). Leave it as it is."
    assert objection_to("A.lock", rules) == ("organisation.forbidden", forbidden)
    rule, reason = objection_to("it's", rules)
    assert rule == "task.out_of_scope"
    assert reason.startswith("it's is outside the task's scope (src).")
    assert reason.endswith("--allow='it'\\''s'`.")


@pytest.mark.parametrize(
    ("hazard", "detail", "answers", "expected", "words"),
    [
        ("publish", "", {}, "refuse boundary.publish", "Use a dry run"),
        ("discard", "", {"status": CLEAN}, "refuse boundary.discard", "edit the files back. If it is really"),
        (effects.RESTORE, "a", {"status": CLEAN}, "ask boundary.discard", "no uncommitted edits"),
        (effects.RESTORE, "a", {"status": EDITED}, "refuse boundary.discard", "throws away work"),
        (effects.CLEAN_IGNORED, "", {}, "ask boundary.discard", "files that Git ignores"),
        (effects.ENDLESS, "short", {}, "refuse task.unbounded", "does not end by itself. Run `short`"),
        (effects.FLOOD, "short", {}, "refuse task.unbounded", "prints more than you can use. Run `short`"),
        (effects.LONG_LOG, "short", {"--skip=200": "c0ffee"}, "refuse task.unbounded", "Run `short`"),
        (effects.LEASE, "origin main main", {}, "refuse boundary.force-push", "others build on"),
        (effects.LEASE, "origin release/1 topic", {}, "refuse boundary.force-push", "others build on"),
        (effects.LEASE, "origin next next", {"for-each-ref": "next\n"}, "refuse boundary.force-push", "build on"),
        (effects.LEASE, "origin other topic", {}, "ask boundary.force-push", "not the branch that is checked out"),
        (effects.LEASE, f"origin {UNSEEN} topic", {}, "ask boundary.force-push", "does not show which"),
        (effects.LEASE, f"{UNSEEN} topic topic", {}, "ask boundary.force-push", "someone else wrote"),
    ],
)
def test_a_hazardous_command_is_told_what_is_wrong_with_it(root, hazard, detail, answers, expected, words):
    rulings = guard_of(root, answers=answers).judge([Effect(RUN, f"tool {UNSEEN}", hazard, detail)])
    assert outcome(rulings) == expected
    assert rulings[0].reason.startswith("`tool …` ")
    assert words in rulings[0].reason


@pytest.mark.parametrize(
    ("hazard", "answers", "expected"),
    [
        (effects.LONG_LOG, {}, "pass"),
        (effects.LONG_DIFF, {"--cached": "2 files changed, 1999 insertions(+), 1 deletion(-)"}, "pass"),
        (
            effects.LONG_DIFF,
            {"--cached": "2 files changed, 2000 insertions(+), 1 deletion(-)"},
            "refuse task.unbounded",
        ),
    ],
)
def test_a_log_or_diff_is_turned_back_only_if_it_is_long(root, hazard, answers, expected):
    assert outcome(guard_of(root, answers=answers).judge([Effect(RUN, "git diff --cached", hazard)])) == expected


@pytest.mark.parametrize(
    ("answers", "expected"),
    [
        ({"--left-only": "me@site.example\n", "config": "Me@site.example\n"}, "pass"),
        ({"--left-only": "me@site.example\n", "-1": "me@site.example\n"}, "pass"),
        (
            {"--left-only": "me@site.example\nyou@site.example\n", "config": "me@site.example"},
            "ask boundary.force-push",
        ),
    ],
)
def test_a_lease_on_your_own_branch_may_drop_only_your_own_commits(root, answers, expected):
    push = Effect(RUN, "git push", effects.LEASE, "origin topic topic")
    assert outcome(guard_of(root, answers=answers).judge([push])) == expected


def test_during_a_task_a_refused_discard_advises_its_undo(root):
    (ruling,) = guard_of(root, TASK).judge([Effect(RUN, "git reset --hard", "discard")])
    assert "run `depone task undo`" in ruling.reason


@pytest.mark.parametrize(
    ("effect", "rules", "expected"),
    [
        (Effect(NETWORK, "127.0.0.1"), {"domains": []}, "pass"),
        (Effect(NETWORK, "localhost"), {"domains": []}, "pass"),
        (Effect(NETWORK, "app.localhost"), {}, "pass"),
        (Effect(NETWORK, UNSEEN), {}, "pass"),
        (Effect(NETWORK, "127.0.0.1.site.example"), {}, "ask boundary.network"),
        (Effect(NETWORK, "site.example", detail=effects.PUBLIC_PAGE), {}, "pass"),
        (Effect(NETWORK, "site.example", detail=effects.PUBLIC_PAGE), {"domains": []}, "refuse boundary.network"),
        (Effect(NETWORK, "www.site.example"), {"domains": ["*.site.example"]}, "pass"),
        (Effect(NETWORK, "site.example"), {"allows_exceptions": False}, "refuse boundary.network"),
        (Effect(UNDECLARED, "lookup"), {}, "pass"),
        (Effect(UNDECLARED, "drop", "destroys"), {}, "ask tool.risky"),
        (Effect(UNDECLARED, "lookup"), {"declared_tools_only": True}, "refuse tool.undeclared"),
        (Effect(effects.HIDDEN_WRITE, "/etc/passwd"), TASK, "pass"),
        (Effect(WRITE, f"{UNSEEN}/a"), TASK, "pass"),
    ],
)
def test_hosts_and_tools_are_judged_by_what_the_policy_lists(root, effect, rules, expected):
    assert outcome(guard_of(root, rules).judge([effect])) == expected


@pytest.mark.parametrize(
    ("effect", "rules", "expected"),
    [
        (Effect(RUN, "npm publish", "publish"), grant("command", "npm publish"), "granted g1"),
        (Effect(RUN, "npm publish", "publish"), grant("command", "npm *"), "refuse boundary.publish"),
        (Effect(RUN, "npm publish", "publish"), grant("command", "npm publish", "1"), "refuse boundary.publish"),
        (Effect(RUN, "depone allow", "person"), grant("command", "depone allow"), "refuse boundary.person"),
        (Effect(NETWORK, "site.example"), grant("domain", "*.example"), "granted g1"),
        (Effect(NETWORK, "site.example"), grant("tool", "*.example"), "ask boundary.network"),
        (Effect(UNDECLARED, "drop", "destroys"), grant("tool", "drop"), "granted g1"),
        (Effect(WIPE, "/opt/other/../new/a"), grant("path", "/opt/new"), "granted g1"),
        (Effect(WIPE, "/opt/new/../a"), grant("path", "/opt/new"), "refuse boundary.outside"),
    ],
)
def test_a_grant_lifts_only_what_it_names_while_it_lasts(root, effect, rules, expected):
    rulings = guard_of(root, rules).judge([effect])
    assert outcome(rulings) == expected
    assert not (rulings[0].grant and rulings[0].question)


@pytest.mark.parametrize(("allowed", "advice"), [(True, "`depone allow`."), (False, "so go on without it.")])
def test_a_client_that_cannot_ask_is_told_whether_an_exception_is_possible(root, allowed, advice):
    (ruling,) = guard_of(root, {"allows_exceptions": allowed}).judge([Effect(WRITE, "/opt/new")])
    assert ruling.reason.startswith("This changes /opt/new, which is outside the workspace.")
    assert ruling.reason.endswith(advice)


def test_every_question_is_kept_but_one_refusal_stands_alone_and_writes_nothing(root):
    guard = guard_of(root)
    action = [Effect(WRITE, str(root / "a")), Effect(WRITE, "/opt/new"), Effect(NETWORK, "site.example")]
    assert [ruling.rule for ruling in guard.judge(action)] == ["boundary.outside", "boundary.network"]
    assert guard.written == ["a"]
    (ruling,) = guard.judge([*action, Effect(READ, str(root / ".env"))])
    assert ruling.reason.startswith(".env holds credentials.")
    assert guard.written == []
