"""How a change is held to the scope of its task, from the open task or from the task files in the change."""

import pytest

from depone.check.models.task import Stray, TaskNotes, TaskScope
from depone.check.rules import defaults, task_scope
from depone.policy import frontmatter
from depone.scans.rules.worktype import classify
from described_changes import FACTORY, POLICY, changed, in_force

ROOT = ".depone/tasks"
OUTSIDE = "task.out_of_scope"
DISAGREE = "task.files_disagree"
REQUIRED = "tasks: {cards: required}"
SHOP = changed("shop.py")
CART = changed("cart.py")


def document(task, name, **fields):
    return changed(f"{ROOT}/{task}/{name}", None, frontmatter.join(fields, ""))


def task(id="t1", stage="accepted", **fields):
    """The three files of a task that may change shop.py."""
    usual = {"id": id, "goal": "Totals", "workType": "feature", "risk": "low", "mode": "standard", "stage": stage}
    start = {"root": ROOT, "startedAt": "now", "start": "a" * 40, "exact": "", "ignored": "", "allow": ["shop.py"]}
    return [
        document(id, "task.md", stage_epoch=3, **usual | start | fields),
        document(id, "progress.md", stage_epoch=3),
        document(id, "checkpoints.md", stage_epoch=3),
    ]


def card(id, *paths):
    return document(id, "knowledge-card.md", paths=list(paths))


def judgement(*files, policy=None, scope=None):
    return task_scope.judge(FACTORY, files, in_force(policy).policy, scope)


def states(*files, **options):
    return {item.id: item.state for item in judgement(*files, **options).evidence}


def found(*files, **options):
    return [(finding.rule, finding.path) for finding in judgement(*files, **options).findings]


@pytest.mark.parametrize(
    ("path", "is_document"),
    [
        (f"{ROOT}/t1/plan.md", True),
        (f"{ROOT}/t1/handoff.md", True),
        (f"{ROOT}/_modules/src/module.md", True),
        (f"{ROOT}/t1/run.py", False),
        (f"{ROOT}/t1/plan.md/run.py", False),
        (f"{ROOT}/plan.md", False),
        ("other/folders/t1/plan.md", False),
    ],
)
def test_only_a_tasks_own_documents_are_exempt_from_its_scope(path, is_document):
    assert task_scope.is_document(path, ROOT) is is_document


def test_a_change_inside_an_accepted_tasks_scope_is_verified():
    [evidence] = judgement(SHOP, *task()).evidence
    assert (evidence.state, evidence.reason) == ("verified", "The change is held to the scope of t1.")


def test_every_path_outside_the_scope_blocks_at_either_end_of_a_rename():
    files = [CART, changed("shop.py", old_path="till.py"), *task()]
    assert found(*files) == [(OUTSIDE, "cart.py"), (OUTSIDE, "till.py")]
    assert states(*files) == {"task:scope": "failed"}


def test_a_task_that_is_not_accepted_is_missing_evidence():
    assert states(SHOP, *task(stage="execution")) == {"task:scope": "verified", "task:t1": "unverified"}


@pytest.mark.parametrize(
    "files",
    [
        task(stage="closed"),
        [changed(file.path, file.new, None) for file in task()],
        [changed(f"{ROOT}/notes/task.md", None, "# Another tool's task\n")],
        [file.model_copy(update={"path": file.path.replace(ROOT, "examples")}) for file in task()],
    ],
    ids=["closed", "deleted", "of another tool", "elsewhere"],
)
def test_files_that_stand_for_no_task_demand_nothing_and_hide_no_task(files):
    assert states(CART, *files) == {}
    assert (OUTSIDE, "cart.py") in found(CART, *files, *task("t2"))


def test_a_path_is_in_scope_if_any_task_allows_it_or_found_it_changed():
    files = [SHOP, CART, changed("till.py"), changed("tax.py")]
    assert found(*files, *task(), *task("t2", allow=["cart.py"], carried=["till.py"])) == [(OUTSIDE, "tax.py")]


def test_docs_are_exempt_once_every_task_is_accepted_unless_they_are_forbidden():
    notes = changed("CHANGELOG.md")
    assert found(notes, *task()) == []
    assert found(notes, *task(), *task("t2", stage="execution")) == [(OUTSIDE, "CHANGELOG.md")]
    assert found(notes, *task(forbid=["*.md"])) == [(OUTSIDE, "CHANGELOG.md")]


def test_only_a_light_tasks_readable_card_widens_the_scope():
    assert found(CART, *task(), card("light", "cart.py")) == []
    assert found(CART, *task(), card("t1", "cart.py")) == [(OUTSIDE, "cart.py")]
    assert found(CART, *task(), document("light", "plan.md", paths=["cart.py"])) == [(OUTSIDE, "cart.py")]
    assert found(CART, *task(), document("light", "knowledge-card.md", paths=3)) == [(OUTSIDE, "cart.py")]


def test_what_the_policy_forbids_is_lifted_by_no_card_and_by_no_approval():
    files = [SHOP, CART, *task(), card("light", "shop.py")]
    forbidden, outside = judgement(*files, policy="guard: {forbid: [shop.py]}").findings
    assert (forbidden.path, outside.path) == ("shop.py", "cart.py")
    assert "approve" not in forbidden.remedy
    assert "approve" in outside.remedy


@pytest.mark.parametrize("path", [POLICY, ".env"])
def test_the_policy_and_credentials_are_in_scope_only_by_their_very_name(path):
    assert found(changed(path), *task(allow=["**"])) == [(OUTSIDE, path)]
    assert found(changed(path), *task(allow=[path])) == []


@pytest.mark.parametrize(
    "files",
    [
        [*task()[:2], document("t1", "checkpoints.md", stage_epoch=4)],
        task()[:2],
        task(stage="unheard-of"),
        [changed(f"{ROOT}/t1/task.md", None, "Emptied.\n"), *task()[1:]],
        [changed(f"{ROOT}/t1/task.md", None, "stage_epoch: gone\n")],
    ],
    ids=["another epoch", "one missing", "invalid", "emptied", "no epoch"],
)
def test_task_files_that_disagree_or_are_damaged_block(files):
    assert found(*files) == [(DISAGREE, f"{ROOT}/t1/task.md")]
    assert states(*files, *task("t2", stage="plan")) == {"task:scope": "failed", "task:t2": "unverified"}


def test_a_task_file_that_a_patch_shows_only_in_part_is_missing_evidence():
    edited = [file.model_copy(update={"excerpt": True, "status": "modified"}) for file in task()]
    assert states(CART, *edited) == {"task:scope": "unverified"}
    assert states(CART, *edited, *task("t2", stage="plan")) == {"task:scope": "unverified", "task:t2": "unverified"}


def test_a_new_task_file_is_read_from_its_added_lines():
    added = [file.model_copy(update={"excerpt": True, "new": None}) for file in task()]
    assert found(CART, *added) == [(OUTSIDE, "cart.py")]


@pytest.mark.parametrize(
    ("files", "policy", "is_missing"),
    [
        ([SHOP], REQUIRED, True),
        ([SHOP], None, False),
        ([changed("README.md")], REQUIRED, False),
        ([SHOP, card("t1")], REQUIRED, False),
        ([SHOP, *task(stage="execution")], REQUIRED, False),
        ([SHOP, *task()], REQUIRED, True),
        ([SHOP, changed(f"{ROOT}/t1/knowledge-card.md", "old", None)], REQUIRED, True),
        ([SHOP, changed("docs/knowledge-card.md")], REQUIRED, True),
    ],
)
def test_the_policy_can_require_a_card_of_each_change_of_code(files, policy, is_missing):
    assert states(*files, policy=policy).get("task:card") == ("unverified" if is_missing else None)


def test_the_open_tasks_strays_block_with_their_own_remedies():
    strays = [Stray(path="a.py", rule="", reason="No.", remedy="Undo it."), Stray(path="b.py", rule="", reason="No.")]
    judged = judgement(SHOP, scope=TaskScope(task="t1", changed=3, strays=strays))
    assert [finding.remedy for finding in judged.findings] == ["Undo it.", task_scope.OUTSIDE.remedy]
    [evidence] = judged.evidence
    assert (evidence.state, evidence.reason) == ("failed", "Task t1 changed 3 paths, 2 of them outside its scope.")


@pytest.mark.parametrize(
    ("path", "of_task", "reasons", "risk", "says"),
    [
        ("shop.py", None, (), "medium", "It changes code."),
        ("shop.py", "low", (), "low", "Its task found nothing that raises the risk."),
        ("billing.py", "low", ("Small.",), "high", "It touches payment ('billing')."),
        ("billing.py", "high", ("Money.",), "high", "Money."),
    ],
)
def test_a_change_has_its_tasks_risk_unless_the_diff_shows_a_higher_one(path, of_task, reasons, risk, says):
    files = [changed(path)]
    policy = in_force().policy
    notes = TaskNotes(risk=of_task, risk_reasons=reasons)
    result = task_scope.with_risk_of_task(classify([], files, policy), notes, files, policy)
    assert (result.risk, result.risk_reasons) == (risk, (says,))


def test_a_task_that_waits_elsewhere_gets_remedies_that_work_here():
    judged = judgement(CART, *task(stage="execution"))
    other = defaults.LOCAL_VALUE.finding("Local.")
    before = (judged.evidence, [*judged.findings, other])
    assert task_scope.with_tasks_elsewhere(TaskNotes(elsewhere={"t2": "Switch."}), *before) == before

    evidence, [outside, kept] = task_scope.with_tasks_elsewhere(TaskNotes(elsewhere={"t1": "Switch."}), *before)
    assert [item.recommended_next_actions for item in evidence] == [(), ("Switch.",)]
    assert (outside.message, outside.remedy) == ("cart.py is outside the task's scope (shop.py).", "Switch.")
    assert kept == other


def test_local_values_are_looked_for_only_in_a_tasks_change():
    file = changed("shop.py", after='HOST = "192.168.1.7"\n')
    assert found(file) == []
    assert found(file, *task()) == [("config.local_value", "shop.py")]


@pytest.mark.parametrize(
    ("path", "line", "kind"),
    [
        ("shop.py", 'host = os.getenv("HOST", "10.0.0.7")', "an address of a private network"),
        ("settings.py", 'url = "https://ann.ngrok.io"', "a personal machine or a tunnel"),
        ("shop.py", 'DATA = "/Users/ann/data"', "a home folder"),
        (".env.example", "mail=ann@gmail.com", "a personal mailbox"),
        ("shop.py", "PORT = 54321", "a throwaway port"),
    ],
)
def test_a_default_from_one_persons_machine_asks_for_a_look(path, line, kind):
    [finding] = defaults.findings([changed("README.md"), changed(path, None, f"\n{line}\n")])
    assert (finding.path, finding.line, finding.message) == (path, 2, f"This default holds {kind}.")


@pytest.mark.parametrize(
    ("path", "line"),
    [
        ("tests/test_shop.py", 'HOST = "10.0.0.7"'),
        ("shop.py", 'ping("10.0.0.7")'),
        ("settings.py", '  # HOST = "10.0.0.7"'),
        ("settings.py", 'VERSION = "10.0.0.7"'),
        ("settings.py", 'NETWORK = "10.0.0.0/8"'),
        ("settings.py", 'DATA = "/home/app/data"'),
        ("settings.py", "PORT = 27017"),
    ],
)
def test_a_value_that_holds_for_everybody_or_is_no_default_is_left_alone(path, line):
    assert defaults.findings([changed(path, None, line)]) == []
