"""The commands as a person types them: what each shows, and how each refuses."""

import json
import re
from datetime import date, timedelta

import pytest

from driven import scripted
from guarded import write
from specified import SPEC
from support import FIXED, REGRESSION, TESTS, needs, policy

PLAN = "## Approach\nTrue division.\n## Steps\n1. Edit.\n## Validation\nA test.\n"
LONG = "x" * 5000


@pytest.mark.parametrize(
    ("line", "says"),
    [
        ("check --deep --no-run", "has to run the tests"),
        ("check --cluster tcp://127.0.0.1:1", "Add --deep"),
        ("check --output a.json --save-snapshot a.json", "the same file"),
        ("check --output none/a.json", "does not exist"),
        ("init --source x", "is for --ci"),
        ("task verify", "No task is open"),
        ("task undo", "No task has been started"),
        ("task resume", "No open task"),
        ("task start ' '", "empty"),
        pytest.param(f"task start {LONG}", "4,000", id="a long goal"),
        ("task start Greet --allow ../a", "'..'"),
        pytest.param("task start Greet" + " --allow a" * 501, "more than 500", id="many patterns"),
        ("cards locate none", "No card has"),
        ("allow revoke none", "No exception has"),
        ("agent run Greet", "agent"),
        ("agent probe", "Exactly one agent"),
        ("attest keygen --output a.md", "never overwritten"),
        ("attest verify a.md", "not a Sigstore bundle"),
        ("ledger verify --key a.md", "Add --checkpoint"),
        ("ledger prune --reason Old", "Nothing is chosen"),
        ("ledger prune --before 20260101 --reason Old", "YYYY-MM-DD"),
        ("waiver approve W-none --by b", "There is no waiver"),
        ("waiver request --rule tests.silence --scope a --reason r --control c --expires 2999-01-01", "tests.silenced"),
        ("review show 9", "no review record"),
        ("policy simulate .agentic-sdlc.yml", "no snapshot"),
        ("why nothing", "no file, task or commit"),
        ("spec compile", "There is no spec"),
        ("oracle freeze", "0 valid specs"),
        ("inbox add ' ' --id a", "needs an id"),
        ("verify mutants", "no Python or Go source"),
        ("verify relations", "verify.yml"),
        ("verify fuzz 'not:a name'", "no function's name"),
        ("triage record abcd --as fixed", "0 alerts"),
        ("trace a.md --map a.md", "not a list of criteria"),
    ],
)
def test_a_refusal_names_its_cause(project, depone, line, says):
    project.commit({"a.md": "AC-1 It greets\n", **policy("")})
    depone(line, says, status=2)


def test_a_task_from_its_start_to_its_card(project, depone):
    project.calc()
    depone("task start 'Halve exactly' --mode standard --issue 3 --allow calc.py --allow tests", "Stage: plan")
    (folder,) = project.root.glob(".depone/tasks/halve-*")
    depone("task start Other", "still open", status=2)
    depone("task resume", folder.name)
    depone("task resume other", "still open", status=2)
    depone("task accept", "still at its plan stage", status=1)
    depone("task advance --epoch 9", "and not 9", status=1)
    depone("task answer Yes", "No such question", status=2)
    depone("task ask 'Round?' --looked-at calc.py:1", "Round?")
    depone("task answer No", folder.name)
    (folder / "plan.md").write_text(PLAN)
    depone("task advance", "Stage: execution")
    depone("task advance", "no further stage", status=1)
    depone("task verify", "Nothing was checked", status=1)
    depone("task undo a.md", "a.md", status=2)
    depone("task undo --script", "tasks.rollback", status=2)
    depone("task undo a.md --script", "takes no files", status=2)
    depone("task undo --redo --yes", "0 recovery points", status=2)
    assert write(project, "other.py") == "task.out_of_scope"
    depone("policy explain other.py", "other.py")
    depone("report", "task.out_of_scope")
    project.write({"calc.py": FIXED, "tests/test_calc.py": TESTS + REGRESSION})
    depone("task handoff --note 'Nearly done'", "depone task resume")
    depone("task recover", folder.name)
    depone(f"why {folder.name}", "#3")
    depone("task verify", "The check passed")
    depone("task accept --cause 'calc.py:6 it rounds down'", "knowledge-card.md", "depone pr")
    depone("task list", folder.name, "accepted")
    project.commit().git("tag", "v1")
    for line in ("locate halve", "metadata halve", "find exactly", "find --issue 3", "impact calc.py", "rebuild-index"):
        depone(f"cards {line}", folder.name)
    depone("cards section halve decisions", "Round?")
    depone("cards section halve nothing", "no section", status=2)
    for target in ("calc.py:6", "HEAD", folder.name):
        depone(f"why {target}", folder.name)
    assert depone("why calc.py --format mermaid").startswith("flowchart")
    depone("task start Greet", "started")
    project.write({f"m{number}.py": "A = 1\n" for number in range(11)})
    depone("task status", "needs a standard task")
    depone("task advance", "outgrown", "plan.md")
    depone("task close", "closed")


def test_a_review_is_kept_and_decided(project, depone):
    project.commit(policy("protectedPaths: ['*.md']")).write({"a.md": "x"})
    depone("check --no-run --format json --output ../check.json", "ATTENTION: see ../check.json")
    id = json.loads(depone("review show --format json"))["records"][0]["revisions"][0]["findings"][0]["id"]
    depone("review dismiss none --by a", "has no finding", status=2)
    depone(f"review dismiss {id} --reason Meant --by a", "dismissed")
    depone("review list", "main")
    depone("review --agent gemini --ask a --ask b --ask c --ask d", "At most 3", status=2)
    depone("decide approve ../check.json --by Li --reason Fine", "Li chose to approve")
    depone("decide reject --by Li --corrects 999", "is no decision", status=2)
    project.write({"a.md": "y"})
    depone("decide list", "stale")
    edited = project.root.parent / "check.json"
    edited.write_text(edited.read_text().replace('"attention"', '"ready"'))
    depone("decide approve ../check.json --by Li", "it was edited", status=2)
    project.write({"../new.yml": "schemaVersion: 1\n"})
    depone("policy simulate ../new.yml", "attention", "ready")
    depone("policy simulate ../new.yml a.md", "a.md")
    depone("report --format markdown", "attention")
    depone("review archive")
    assert ("main" in depone("review list"), "main" in depone("review list --all")) == (False, True)
    depone("review delete main")
    assert "main" not in depone("review list --all")


def test_a_waiver_is_asked_for_approved_and_revoked(project, depone):
    project.commit()
    words = f"--scope tests/a.py --reason Down --control Daily --expires {date.today() + timedelta(9)} --by a"
    id = re.search(r"W-\w+", depone(f"waiver request --rule tests.silenced {words}"))[0]
    depone(f"waiver approve {id} --by b", "b approved")
    depone("report", "waivers")
    depone(f"waiver revoke {id} --by b", "revoked")
    depone("waiver list", f"{id}, revoked")
    project.write({".depone/waivers.yml": "["})
    depone(f"waiver approve {id} --by b", "Correct the file", status=2)


def test_the_ledger_and_a_policy_are_signed(project, depone):
    project.commit({"floor.yml": "schemaVersion: 1\n", "bad.yml": "schemaVersion: 2\n"})
    depone("attest keygen --output ../key")
    depone("ledger checkpoint --key ../key", "empty or damaged", status=2)
    depone("check --no-run --format json --output ../check.json")
    depone("ledger checkpoint --key ../key --output ../end.json")
    depone("attest sign ../check.json --key ../key --provenance ../check.json", "no SLSA provenance", status=2)
    depone("attest sign ../check.json --key ../key --output ../signed.json", "Signed")
    depone("attest verify ../signed.json", "one source of trust", status=2)
    depone("ledger verify --checkpoint ../signed.json --key ../key.pub", "It is no checkpoint", status=1)
    depone("ledger prune --entry 1 --reason Private")
    depone("ledger verify --checkpoint ../end.json --key ../key.pub")
    pack = "--key ../key --name acme --version 1 --expires"
    depone(f"policy pack bad.yml {pack} 2999-01-01", "schemaVersion", status=2)
    depone(f"policy pack floor.yml {pack} 2001-01-01", "is past", status=2)
    depone(f"policy pack floor.yml {pack} 2999-01-01 --output acme.json")
    signer = {"name": "a", "key": (project.root.parent / "key.pub").read_text(), "roles": ["policy"]}
    project.commit(policy(f"extends: {{bundle: acme.json, name: acme}}\ntrust: {json.dumps({'signers': [signer]})}"))
    assert "acme" in str(json.loads(depone("check --no-run --format json"))["policySources"])


def test_the_inbox(project, depone):
    project.commit()
    depone("inbox add 'Build the slug' --id slug", "slug")
    token = json.loads(depone("inbox claim --format json"))["item"]["token"]
    depone(f"inbox release slug --token {token}", "released")
    depone("inbox list", "slug", "Build the slug")


def test_specs_are_compiled_and_their_orphans_removed(project, depone):
    project.commit({"specs/slug.md": SPEC, "shop/text.py": ""})
    depone("fanout race slug --no-sandbox", "No generator is named", status=2)
    depone("fanout race slug --no-sandbox --command a --command b --count 1", "leaves out some", status=2)
    depone("spec compile", "tests/specs/test_spec_slug.py")
    project.write({"specs/slug.md": SPEC.replace("risk: low", "risk: lo")})
    depone("spec compile", "specs/slug.md:3", status=2)
    depone("trace specs/slug.md --no-run", "specs/slug.md:3", status=2)
    project.write({"specs/slug.md": None})
    depone("spec compile")
    assert list(project.root.glob("tests/specs/*.py")) == []
    project.write({"specs/slug.md": SPEC}).root.joinpath("tests/specs/test_spec_slug.py").symlink_to("../../shop/new")
    depone("spec compile", "link", status=2)


@needs("bwrap")
@pytest.mark.usefixtures("unmeasured")
def test_an_agent_of_the_policy_runs_and_generates(project, depone):
    example = {"call": "slugify('A B')", "returns": {"a": ["b"]}}
    skeleton = json.dumps(
        {"route": "Split", "signatures": ["slugify(title)"], "examples": [example], "assumptions": []}
    )
    agents = [{"name": "mine", "command": scripted([["local", "skeleton.json", skeleton]])}]
    files = {"specs/slug.md": SPEC, "shop/text.py": "", **policy(f"agents: {json.dumps(agents)}")}
    project.commit(files)
    depone("agent list", "mine", "gemini")
    depone("agent run mine 'Fix the payment webhook' --format markdown", "depone/fix-the-payment", "approval of a plan")
    depone("fanout skeletons slug --agent mine --count 2", "convergence 100%", "Split")
    depone("fanout skeletons slug --agent mine --count 1", "two are needed")
    depone("report", "onvergence")


def test_doctor_names_each_problem(project, depone, tmp_path):
    project.git("switch", "-qc", "work")
    project.commit({"package.json": '{"scripts": {"test": "jest"}}', "a.test.js": "", ".agentic-sdlc.yml": "["})
    depone("doctor --base work", "jest is not in node_modules", "policy validate")
    depone("doctor --base none", "names no commit")
    depone("task start Greet", "The policy cannot be applied", status=2)
    depone("policy explain a", "The policy cannot be applied", status=2)
    assert write(project, "a.md") == "policy.invalid"
    (project.root / ".git").rename(tmp_path / "away")
    depone("doctor", "not inside a Git repository")


@pytest.mark.parametrize(
    ("files", "line", "says"),
    [
        ({".opencode/plugins/depone.js": "mine"}, "init --client opencode --hooks", "is not Depone's"),
        ({".claude/settings.json": '{"hooks": {"PreToolUse": 1}}'}, "init --client claude --hooks", "left alone"),
        ({".coder-config.yaml": "a: ["}, "init", ".coder-config.yaml:"),
        ({".coder-config.yaml": "a： b\n"}, "init", "full-width"),
        ({".coder-config.yaml": "paths: {config_root: [a]}\n"}, "init", "must be text"),
        ({".depone/verify.yml": "fuzz: []"}, "verify relations", "relations"),
        ({".depone/verify.yml": "fuzz: []"}, "verify properties", "No file of properties"),
        ({".depone/verify.yml": "proofs: [{id: a}]"}, "verify prove", "needs either"),
        ({".depone/verify.yml": "proofs: [{id: abc, model: a.pml}]"}, "verify prove abd", "did you mean 'abc'"),
        (
            {".depone/verify.yml": "relations: [{id: a, kind: round-trip, function: 'a:b'}]"},
            "verify relations",
            "inverse",
        ),
        ({"c.json": '[{"path": 1}]'}, "verify mutants --candidates c.json", "0.path"),
        ({".depone/tasks/a-1/task.md": "---\nstage_epoch: [\n---\n"}, "task resume", "task.md:"),
        ({".depone/tasks/a-1/task.md": "---\nstage_epoch: 1\n---\n"}, "task resume", "Field required"),
    ],
)
def test_a_bad_file_is_named(project, depone, files, line, says):
    project.commit(files)
    depone(line, says, status=2)


def test_against_github(project, hub, depone):
    project.commit().git("remote", "add", "origin", "https://github.com/acme/calc")
    depone("pr 7 --own-job x", "does not name a job", status=2)
    depone("evidence release v1 --pull 7", "both are named", status=2)
    depone("handoff --pull 99", "#99 could not be read")
    depone("trace --issue 99", "Issue 99", status=2)
    assert "return n / 2" in depone("pr 7 --format html")
    depone("pr 7 --format json --output ../pr.json")
    depone("decide approve ../pr.json --by Li", "unknown")
    hub.push({"README.md": "More"})
    depone("pr 7")
    depone("decide list", "stale")
    depone("review show 7", "acme/calc#7")
    hub.issue(3, body=" ")
    depone("evidence issue 3 --format text", "Describe the work")
    depone("evidence issue 99", "Issue 99", status=2)
    hub.fail("/issues/3", 500)
    depone("evidence issue 3 --format text --enforce", "NEEDS_EVIDENCE", status=3)
    hub.fail("/orgs/|/users/", 403)
    depone("fleet acme", "repositories of acme", status=2)
    changes = "changes:\n  - {id: api, pull: acme/calc#7, %s}\n"
    for more, says, status in (
        ("provides: {api: 1.0.0}", "api", 0),
        ("requires: {db: '>=2'}", "no change of the set provides", 3),
        ("requires: {db: soon}", "must be", 2),
        ("needs: [web]", "No change has the id 'web'", 2),
    ):
        project.write({"set.yml": changes % more})
        depone("changeset set.yml --enforce", says, status=status)
    hub.pull.state = "closed"
    project.write({"set.yml": changes % "needs: []"})
    depone("changeset set.yml --enforce", "closed without a merge", status=1)
