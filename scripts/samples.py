"""Has a release write one of everything that it stores, into tests/released/COMMIT/samples/.

Usage: `.venv/bin/python scripts/samples.py COMMIT ENVIRONMENT`, where ENVIRONMENT is a virtual environment in which
that commit is installed with the `deep` extra. The release works in /tmp/example, so the samples name no real folder.
"""

import json
import os
import pty
import re
import shlex
import shutil
import socket
import subprocess
import sys
from datetime import date, timedelta
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
sys.path.insert(0, str(ROOT / "tests"))

from fake_github import Hub  # noqa: E402
from specified import HYPOTHESIS  # noqa: E402
from support import Project  # noqa: E402

PLACE = Path("/tmp/example")
FILES = PLACE / "files"
CLIENTS = ("claude", "codex", "cursor", "copilot", "vscode", "gemini", "qwen", "opencode")
ENVIRONMENT = {
    "PATH": f"{PLACE}/bin:/usr/bin:/bin",
    "HOME": f"{PLACE}/home",
    "USER": "sample",
    "DEPONE_NO_SCAN": "1",
    "GIT_CONFIG_NOSYSTEM": "1",
}

CALC = "def add(a: int, b: int):\n    return a + b\n\n\ndef half(n: int):\n    return n // 2\n"
TESTS = "from calc import add, half\n\n\ndef test_add():\n    assert add(2, 3) == 5\n"
TEST_HALF = "\n\ndef test_half():\n    assert half(3) == 1.5\n"
DOUBLE = "\n\ndef double(n: int):\n    return n * 2\n"
TEST_DOUBLE = "from calc import double\n\n\ndef test_double():\n    assert double(3) == 6\n"
SLUG_BY_REGEX = "import re\n\n\ndef slugify(title: str):\n    return '-'.join(re.findall(r'\\S+', title.lower()))\n"
SLUG_BY_SPLIT = "def slugify(title: str):\n    return '-'.join(title.lower().split())\n"
SLUG_WRONG = "def slugify(title: str):\n    return title\n"
SPEC = """---
id: slug
risk: low
blastRadius: [text.py]
imports: {slugify: text}
criteria:
  - id: AC-1
    given: {title: "Hello World"}
    when: slugify(title)
    then: result == "hello-world"
  - id: AC-2
    forall: {title: {type: str, alphabet: "aB ", max: 8}}
    property: slugify(slugify(title)) == slugify(title)
---

Make a slug from a title.
"""
PLAN = "## Approach\nOne function.\n## Steps\n1. Edit calc.py.\n## Validation\nA test.\n"
BUG_DOCUMENTS = {
    "analysis.md": "## 需求\n保留小数\n## Evidence\ncalc.py\n## Risks\nCallers expect whole numbers.\n",
    "plan.md": PLAN,
    "root-cause.md": "## Symptom\nIt rounds.\n## Reproduction\n```sh\npython -m pytest -k half\n```\n"
    "## Location\n`calc.py:6`\n## Conclusion\nFloor division.\n## Fix scope\nOne line.\n## Regression check\nA test.\n",
    "slices.md": "## Code\nPaths: calc.py tests/\n",
}
POLICY = """schemaVersion: 1
protectedPaths: [NOTICE]
guard: {forbid: [vendor]}
extends: {bundle: acme.json, name: acme}
trust:
  signers: [{name: ci, key: "PUBLIC_KEY", roles: [source, policy, ledger]}]
agents:
  - {name: scripted, command: [python3, /tmp/example/agent.py, none]}
"""
EVERY_SECTION = """schemaVersion: 1
defaultWorkType: feature
requiredChecks: [{name: test, source: check_run, appId: 15368}]
optionalChecks: [preview]
protectedPaths: ["migrations/**"]
riskRules: [{id: risk.payments, paths: ["pay/**"], workTypes: [feature], level: high, domains: [支付]}]
labels: {releaseBlocking: [hold]}
review:
  requireIssueLink: true
  requireCodeOwnersForProtectedPaths: true
  requiredReviewers: [{id: review.pay, riskRuleIds: [risk.payments], paths: ["pay/**"], reviewers: ["@acme/pay"]}]
release: {requireChangelog: true, requireRollbackPlan: true}
tests: {command: make test, junit: out/junit.xml, paths: ["checks/**"], timeoutSeconds: 60, passEnv: [TEST_TOKEN]}
commands: {lint: make lint, type: make type, build: make, format: make format, test: make unit, integration: make all}
acceptance: {producers: [{name: acceptance, source: check_run, appId: 15368}]}
deep: {minChangedLineCoverage: 80, minMutationScore: 60, coverage: {command: make coverage, report: out/lcov.info}}
verify: {require: [relations, fuzz, mutants, properties, behaviour, prove]}
profile: review
pathRules: [{paths: ["pay/**"], profile: regulated}]
guard:
  forbid: [vendor]
  domains: ["*.example.com"]
  writable: [~/.cache]
  tools: [{name: "mcp__files__*", effects: [read, write]}]
  breakGlass: false
tasks: {root: work/tasks, allow: ["src/**"], rollback: {command: make rollback, dryRun: make -n rollback}}
sandbox: {required: true, hosts: ["localhost:8080"], hide: [~/notes]}
agents:
  - {name: mine, command: [mine, --acp], env: {MODE: fast}, passEnv: [MINE_TOKEN], home: [.mine], auth: login,
     mode: plan, options: {brief: true}}
fanout:
  generators: [{agent: mine}, {command: ./generate}, {pool: cnb}]
  matrix: [{mode: merge, risk: [critical], paths: ["pay/**"], minRoutes: 2, maxRoutes: 4}]
  converged: 70
  exemptAfter: 2
extends: {bundle: acme.json, name: acme, minVersion: 2, revoked: [1]}
trust:
  signers: [{name: ci, key: "PUBLIC_KEY", roles: [source, policy], validFrom: 2020-01-01, validUntil: 2999-01-01,
             revoked: false}]
  thresholds: {policy: 1}
waivers: {never: ["secrets.*"], maxDays: 30, maxPerRule: 2}
"""

# The release's answers to these are saved. None of them changes what is stored.
QUESTIONS = (
    "ledger verify --checkpoint ../files/checkpoint.json --key ../files/ci.key.pub",
    "attest verify ../files/signed.json --key ../files/ci.key.pub",
    "policy show",
    "policy show ../files/every-section.yml",
    "policy simulate ../files/floor.yml",
    "policy explain vendor/a.py",
    "task list",
    "task status",
    "cards metadata fix-half",
    "cards find 保留小数",
    "cards impact calc.py",
    "allow list",
    "waiver list",
    "decide list",
    "review list --all",
    "inbox list",
    "triage list",
    "spec check",
    "why calc.py",
    "report",
    "diff ../files/packet-pr.json ../files/packet-pr.json",
)


def depone(line: str, status: int = 0) -> str:
    """Run the release in the sample project, at a terminal, and return what it prints."""
    print(f"depone {line[:100]}", flush=True)
    ours, theirs = pty.openpty()
    done = subprocess.run(["depone", *shlex.split(line)], stdin=theirs, capture_output=True, text=True)
    os.close(ours)
    os.close(theirs)
    if done.returncode != status:
        sys.exit(f"It exited {done.returncode}, and not {status}:\n{done.stdout}{done.stderr}")
    return done.stdout


def answer(line: str) -> dict:
    return json.loads(depone(f"{line} --format json"))


def writing(name: str, text: str) -> str:
    """Return the flag for a generator that writes one file."""
    return "--command " + shlex.quote(f"printf %s {shlex.quote(text)} > {name}")


def ask_guard(tool: str, **arguments: str) -> None:
    event = json.dumps({"tool_name": tool, "tool_input": arguments})
    subprocess.run(["depone-hook", "claude"], input=event, text=True, capture_output=True, check=True)


def prepare(environment: Path) -> Project:
    for folder in ("bin", "home", "files"):
        (PLACE / folder).mkdir(parents=True)
    for program in ("depone", "depone-hook"):
        (PLACE / "bin" / program).symlink_to(environment / "bin" / program)
    shutil.copy(next(ROOT.glob("tests/**/scripted.py")), PLACE / "agent.py")
    os.environ.clear()
    os.environ.update(ENVIRONMENT)
    project = Project(PLACE / "project")
    os.chdir(project.root)
    project.environment(more=HYPOTHESIS)
    project.git("remote", "add", "origin", "https://github.com/acme/calc")
    return project


def set_up(project: Project) -> None:
    depone("attest keygen --output ../ci.key")
    public_key = Path(shutil.copy(PLACE / "ci.key.pub", FILES / "ci.key.pub")).read_text().splitlines()[1]
    (FILES / "every-section.yml").write_text(EVERY_SECTION.replace("PUBLIC_KEY", public_key))
    (FILES / "floor.yml").write_text("schemaVersion: 1\nprotectedPaths: [LICENSE]\n")
    depone(
        "policy pack ../files/floor.yml --key ../ci.key --name acme --version 3 --expires 2999-01-01 --output acme.json"
    )
    for client in CLIENTS:
        depone(f"init --client {client} --write --hooks")
    files = {
        ".agentic-sdlc.yml": POLICY.replace("PUBLIC_KEY", public_key),
        ".depone/verify.yml": "relations: [{id: twice, kind: retrying, function: 'text:slugify'}]\n",
        ".gitignore": ".hypothesis\n__pycache__\n",
        "pyproject.toml": '[project]\nname = "calc"\nversion = "1"\n',
        "calc.py": CALC,
        "tests/test_calc.py": TESTS,
        "text.py": SLUG_WRONG,
        "specs/slug.md": SPEC,
    }
    project.commit(files, "Start")
    depone("pool account add main --token-env CNB_TOKEN --repo acme/windows --quota-hours 10")


def race_and_freeze(project: Project) -> None:
    drafts = []
    for route, joined in (("A regex", "a-b"), ("A split", "a_b")):
        examples = [{"call": "slugify('A B')", "returns": "a-b"}, {"call": "slugify('a_b')", "returns": joined}]
        assumptions = [{"text": "Links follow", "paths": ["urls.py"]}]
        skeleton = {"route": route, "signatures": ["slugify(title)"], "examples": examples, "assumptions": assumptions}
        drafts.append(writing("skeleton.json", json.dumps(skeleton)))
    depone(f"fanout skeletons slug --no-sandbox {' '.join(drafts)}")
    candidates = [writing("text.py", code) for code in (SLUG_BY_REGEX, SLUG_BY_SPLIT, SLUG_WRONG)]
    depone(f"fanout race slug --no-sandbox {' '.join(candidates)}")
    project.git("merge", "-q", "depone/slug")
    depone("oracle freeze slug")
    project.commit(message="Freeze an oracle")
    depone("verify relations")


def drive_an_agent() -> None:
    depone("agent probe scripted --no-sandbox")
    depone("agent run scripted 'Create the file hello.txt please' --no-sandbox")


def fix_a_bug(project: Project) -> None:
    project.git("switch", "-qc", "half")
    started = answer("task start 'Fix half for odd numbers' --issue 3 --allow calc.py --allow tests")
    for name, text in BUG_DOCUMENTS.items():
        project.write({f".depone/tasks/{started['id']}/{name}": text})
    depone("task ask 'Round down?' --looked-at calc.py:6 --deviation requirement_change")
    depone("task answer 不要")
    while answer("task advance")["stage"] != "execution":
        pass
    project.write({"calc.py": CALC.replace("//", "/"), "tests/test_calc.py": TESTS + TEST_HALF})
    depone("task verify")
    while answer("task advance")["stage"] != "acceptance":
        pass
    depone("task accept")
    project.commit(message="Fix half")
    depone("verify mutants calc.py")
    depone("check --format json --output ../files/check-ready.json --save-snapshot ../files/snapshot-ready.json")
    depone("attest sign ../files/check-ready.json --key ../ci.key --output ../files/signed.json")
    depone("decide approve ../files/check-ready.json --by reviewer --reason Fine")
    depone("why calc.py --incident INC-1")
    project.git("switch", "-q", "main")
    project.git("merge", "-q", "half")


def silence_a_test(project: Project) -> None:
    """Get `blocked`, and then `attention` once a waiver covers the same change."""
    silenced = {
        "calc.py": CALC.replace("//", "/").replace("a + b", "a - b"),
        "tests/test_calc.py": "import pytest\n" + TESTS.replace("def", "@pytest.mark.skip\ndef") + TEST_HALF,
    }
    project.write(silenced)
    depone("check --format json --output ../files/check-blocked.json --save-snapshot ../files/snapshot-blocked.json")
    project.git("restore", ".")
    expires = date.today() + timedelta(days=80)
    terms = f"--scope tests/test_calc.py --reason Down --control Daily --expires {expires} --by author"
    waiver = re.search(r"W-\w+", depone(f"waiver request --rule tests.silenced {terms}"))[0]
    depone(f"waiver approve {waiver} --by reviewer")
    project.commit(message="Waive").write(silenced)
    depone("check --format json --output ../files/check-waived.json --save-snapshot ../files/snapshot-waived.json")
    project.git("restore", ".")


def review_a_change(project: Project) -> None:
    project.write({"NOTICE": "Calc\n"})
    depone(
        "check --no-run --format json --output ../files/check-notice.json --save-snapshot ../files/snapshot-notice.json"
    )
    findings = answer("review show")["records"][0]["revisions"][-1]["findings"]
    depone(f"review dismiss {findings[0]['id']} --reason Meant --by reviewer")
    depone("review archive")
    project.write({"NOTICE": None})


def ask_github() -> None:
    github = Hub()
    os.environ.update(github.env)
    github.issue(3, "Halve exactly", "## Acceptance criteria\n- [ ] Half of 3 is 1.5")
    depone("pr 7 --format json --output ../files/check-pull.json --save-snapshot ../files/snapshot-pull.json")
    for kind, target in (("pr", "7"), ("issue", "3"), ("release", "main")):
        depone(f"evidence {kind} {target} --output ../files/packet-{kind}.json")
    for name in github.env:
        del os.environ[name]
    github.close()


def triage_alerts(project: Project) -> None:
    results = []
    for line in (1, 2, 5, 6):
        place = {"physicalLocation": {"artifactLocation": {"uri": "calc.py"}, "region": {"startLine": line}}}
        results.append({"ruleId": "sums", "level": "warning", "message": {"text": "A sum"}, "locations": [place]})
    report = {"version": "2.1.0", "runs": [{"tool": {"driver": {"name": "lint"}}, "results": results}]}
    (FILES / "alerts.sarif").write_text(json.dumps(report))
    depone("triage import ../files/alerts.sarif")
    events = (project.root / ".depone/triage.jsonl").read_text().splitlines()
    first, second, third, _ = (json.loads(event)["fingerprint"] for event in events)
    depone(f"triage record {first} --as false-positive --reason Constant")
    depone(f"triage record {second} --as waived --decision ADR-1 --expires 2999-01-01")
    depone(f"triage record {third} --as fixed")
    project.commit(message="Triage")


def use_the_inbox() -> None:
    depone("inbox claim")
    depone("inbox add 'Build the slug' --id slug")
    depone("inbox claim")
    depone("inbox done slug")
    depone("inbox add 'Double it' --id double")


def leave_a_task_open(project: Project) -> None:
    project.git("switch", "-qc", "double")
    started = answer("task start 'Add double' --mode standard --allow calc.py --allow tests")
    project.write({f".depone/tasks/{started['id']}/plan.md": PLAN})
    depone("task advance")
    ask_guard("Write", file_path=str(project.root / "calc.py"), content="")
    project.write({"calc.py": CALC.replace("//", "/") + DOUBLE, "tests/test_double.py": TEST_DOUBLE})
    depone("task undo --yes")
    depone("task undo --redo --yes")
    depone("task handoff --note 'Only the check is left.'")
    project.commit(message="Add double")


def grant_and_refuse() -> None:
    grant = answer("allow --domain example.com --reason Docs")["grants"][0]
    depone(f"allow revoke {grant['id']}")
    depone("allow --command 'git reset --hard' --reason 'A broken merge'")
    ask_guard("Bash", command="git reset --hard")
    depone("ledger prune --entry 2 --reason Old")
    depone("ledger checkpoint --key ../ci.key --output ../files/checkpoint.json")
    # This refusal waits in the guard's inbox, since nothing is written to the ledger after it.
    ask_guard("Write", file_path="vendor/a.py", content="")


def save(project: Project, folder: Path) -> None:
    shutil.copytree(FILES, folder / "files")
    # Cached runs belong to one version of Depone, and transcripts are never read back.
    left_out = shutil.ignore_patterns("cache", "transcripts", "lock")
    shutil.copytree(project.root / ".git/depone", folder / "state", ignore=left_out)
    shutil.copytree(PLACE / "home", folder / "home", ignore=shutil.ignore_patterns("lock"))
    shutil.copy(project.root / ".git/hooks/pre-push", folder / "pre-push")
    project.git("bundle", "create", "-q", folder / "project.bundle", "--all")
    answers = [f"{json.dumps(question)}: {json.dumps(answer(question))}" for question in QUESTIONS]
    (folder / "answers.json").write_text("{\n" + ",\n".join(answers) + "\n}\n")


def refuse_leaks(project: Project, folder: Path, names: list[str]) -> None:
    """Exit if a sample names this machine or one of its folders."""
    contents = {"the project's history": project.git("log", "--all", "--patch").encode()}
    for file in folder.rglob("*"):
        if file.is_file():
            contents[str(file)] = file.read_bytes()
    for where, content in contents.items():
        for name in names:
            if re.search(rb"(?<![\w+/])" + re.escape(name.encode()) + rb"\b", content):
                sys.exit(f"{where} holds '{name}'. Do not commit it.")


def main(commit: str, environment: Path) -> None:
    folder = ROOT / "tests/released" / commit / "samples"
    private = [str(Path.home()), str(ROOT), str(environment), sys.base_prefix, socket.gethostname(), "PRIVATE KEY"]
    project = prepare(environment)
    set_up(project)
    race_and_freeze(project)
    drive_an_agent()
    fix_a_bug(project)
    silence_a_test(project)
    review_a_change(project)
    ask_github()
    triage_alerts(project)
    use_the_inbox()
    leave_a_task_open(project)
    grant_and_refuse()
    save(project, folder)
    refuse_leaks(project, folder, private)
    shutil.rmtree(PLACE)


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]).resolve())
