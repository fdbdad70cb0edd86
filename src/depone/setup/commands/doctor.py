"""Says what `check` would find here, and how to mend what is missing."""

import json
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import get_args

from pydantic import Field

from depone.config.collect.in_force import policy_in
from depone.core import limits
from depone.core.base import Value
from depone.core.credentials import redact
from depone.core.errors import DeponeError
from depone.core.runs import Problem
from depone.languages.runners import runner_for
from depone.languages.suites import Suite
from depone.policy.load import Effective
from depone.policy.schema import Policy
from depone.scans.collect import scanners
from depone.scans.models import Scanner
from depone.setup.collect import access, hooks, trial_run
from depone.setup.models import Client, Diagnosis, DoctorReport
from depone.system import process, sandbox
from depone.system.files import read_text
from depone.system.git import worktree
from depone.system.git.base import find_base
from depone.system.git.repository import Repository
from depone.testrun.collect import executor as suite_executor
from depone.testrun.collect import packages
from depone.testrun.collect.executor import Progress
from depone.testrun.rules.passing import NO_RUNNER

# The hook's program and a client's name. Any other command in a project's settings could do anything, and is not run.
_PLAIN_HOOK_COMMAND = r"(\S*depone-hook|'[^']*depone-hook') \w+"


class DoctorRequest(Value):
    path: Path = Path()
    base: str | None = None
    repo: str | None = None
    run: bool = Field(default=True, description="Start the tests in a scratch copy, to see that they are found.")
    budget: float = Field(default=limits.DOCTOR_SECONDS, gt=0, description="Seconds for each suite.")


def doctor(request: DoctorRequest, progress: Progress = lambda _: None) -> DoctorReport:
    """Return a diagnosis of each thing that Depone needs or can use. The report is `ok` if none is a problem."""
    checks: list[Diagnosis] = []
    try:
        # What was found before an error stays in the list.
        checks.extend(_project(request, progress))
    except DeponeError as error:
        checks.append(Diagnosis(name="repository", status="problem", found=error.cause, remedy=error.remedy))
    checks += [_scanner(name) for name in get_args(Scanner)]
    checks.append(_sandbox())
    checks += access.diagnose(request.path, request.repo)
    checks += _old_token()
    return DoctorReport(ok=all(check.status != "problem" for check in checks), checks=tuple(checks))


def _project(request: DoctorRequest, progress: Progress) -> Iterator[Diagnosis]:
    """Yield the diagnoses of the repository, its base, its policy, its hooks and its tests."""
    repo = Repository.find(request.path)
    yield Diagnosis(name="repository", status="ok", found=repo.name())
    tree = worktree.snapshot(repo)
    base_tree = tree  # Without a base, the rest is told from the work tree alone.
    try:
        base = find_base(repo, request.base, repo.commit("HEAD"))
        base_tree = base.tree
        found = "no commit yet, so every file is new"
        if base.commit:
            found = f"{base.ref}, merge base {base.commit[:8]}"
        yield Diagnosis(name="base branch", status="ok", found=found)
    except DeponeError as error:
        yield Diagnosis(name="base branch", status="problem", found=error.cause, remedy=error.remedy)
    effective = policy_in(repo, base_tree)
    proposed = policy_in(repo, tree)
    yield _policy(effective, proposed)

    clients = hooks.installed(repo)
    for client in clients:
        yield _guard(repo, client)
    if not clients:
        remedy = "Run `depone init`."
        yield Diagnosis(name="guard", status="optional", found="no client has the hook", remedy=remedy)

    pairs = [pair for pair in packages.pairs(repo, base_tree, tree, effective.policy, proposed.policy) if pair.new]
    if not pairs:
        yield Diagnosis(name="test command", status="problem", found="none found", remedy=NO_RUNNER)
    for pair in pairs:
        yield from _suite(repo, pair.for_new_tests, effective.policy)
    if not request.run:
        yield Diagnosis(name="tests", status="optional", found="not tried", remedy="Leave out --no-run.")
        return
    suites = [pair.for_new_tests for pair in pairs]
    yield from trial_run.diagnose(repo, tree, effective.policy, suites, request.budget, progress)


def _suite(repo: Repository, suite: Suite, policy: Policy) -> list[Diagnosis]:
    """Return the diagnoses of a suite's command and of its interpreter."""
    toolchain = runner_for(suite).toolchain(suite, repo.checkouts(), suite_executor.test_environment(policy))
    if isinstance(toolchain, Problem):
        command = suite.command
        interpreter = Diagnosis(name="interpreter", status="problem", found=toolchain.detail, remedy=toolchain.remedy)
    else:
        command = suite.calling(toolchain.calls).command
        interpreter = Diagnosis(name="interpreter", status="ok", found=toolchain.description)
    found = redact(command)
    if suite.root:
        found += f" (in {suite.root})"
    return [Diagnosis(name="test command", status="ok", found=found), interpreter]


def _policy(effective: Effective, proposed: Effective) -> Diagnosis:
    """Return the diagnosis of the base's policy, which is `effective`, and of the one `proposed` in the work tree."""
    problems = proposed.problems or effective.problems
    if problems:
        remedy = "Run `depone policy validate`. A correction counts once it is on the base branch."
        return Diagnosis(name="policy", status="problem", found=redact(str(problems[0])), remedy=remedy)
    found = "none on the base; the defaults apply"
    if effective.path:
        found = f"{effective.path} from the base"
    if proposed.digest != effective.digest:
        found += "; your edit counts once it is merged"
    return Diagnosis(name="policy", status="ok", found=found)


def _guard(repo: Repository, client: Client) -> Diagnosis:
    """Return whether a client's hook works."""
    fault = _hook_fault(repo, client)
    if fault:
        remedy = f"Run `depone init --client {client} --hooks --remove`, then without --remove."
        return Diagnosis(name="guard", status="problem", found=redact(f"{client}: {fault}"), remedy=remedy)
    found = f"{client}: the hook refused the canary"
    if not hooks.has_backstop(repo):
        found += "; there is no pre-push hook"
    if hooks.is_outdated(repo, client):
        found += "; it is not told of both ends of a turn"
        return Diagnosis(name="guard", status="ok", found=found, remedy=f"Run `depone init --client {client} --hooks`.")
    return Diagnosis(name="guard", status="ok", found=found)


def _hook_fault(repo: Repository, client: Client) -> str:
    """Try a client's hook, and return what is wrong with it, or an empty string."""
    command = hooks.command_of(repo, client)
    if not command or not re.fullmatch(_PLAIN_HOOK_COMMAND, command):
        return "its settings switch the hook off, or wrap it in something that is not run here"
    # The canary is only an event that asks for a forbidden write. Nothing carries it out.
    if not _hook_refuses(repo, command, "Write", str(repo.state_dir / "canary")):
        return f"`{command}` did not refuse the canary"
    if _hook_refuses(repo, command, "Read", "README.md"):
        return f"`{command}` refuses a harmless read"
    return ""


def _hook_refuses(repo: Repository, command: str, tool: str, path: str) -> bool:
    call = {"tool_name": tool, "tool_input": {"file_path": path}}
    event = json.dumps({"cwd": str(repo.root), "session_id": "doctor", **call})
    finished = process.run(command, cwd=repo.root, env=os.environ, seconds=30, feed=event.encode())
    return '"deny"' in finished.output


def _scanner(name: Scanner) -> Diagnosis:
    path = scanners.locate(name)
    if path:
        return Diagnosis(name="scanner", status="ok", found=f"{name} at {path}")
    remedy = "Install Depone with its `scan` extra, for example `pip install '.[scan]'` in a clone."
    return Diagnosis(name="scanner", status="optional", found=f"{name} is not installed", remedy=remedy)


def _sandbox() -> Diagnosis:
    obstacle = sandbox.obstacle()
    if obstacle:
        found = f"none: {obstacle}, so tests and agents run with your rights"
        return Diagnosis(name="sandbox", status="optional", found=found, remedy=sandbox.REMEDY)
    return Diagnosis(name="sandbox", status="ok", found="bubblewrap, for agents, `check --sandbox` and `pr --run`")


def _old_token() -> list[Diagnosis]:
    """Return a problem if the token that agentic-sdlc-mcp's set-up wrote in plain text is still there."""
    name = ".agentic-sdlc-mcp.json"
    try:
        text = read_text(Path.home() / name, limits.PACKET_BYTES)
    except (OSError, DeponeError):
        return []
    if not re.search(r'"\w*token"\s*:\s*"[^"\s]', text, re.I):
        return []
    found = f"~/{name} holds a token in plain text. Depone does not read it."
    remedy = "Revoke that token and delete the file. Use GITHUB_TOKEN or `gh auth login` instead."
    return [Diagnosis(name="old token", status="problem", found=found, remedy=remedy)]
