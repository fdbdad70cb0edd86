"""Says what `check` would find here, and how to mend what is missing. It runs none of the project's tests."""

import contextlib
import json
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import get_args

from depone.config.collect.in_force import policy_in
from depone.core import limits
from depone.core.base import Value
from depone.core.credentials import redact
from depone.core.errors import DeponeError
from depone.core.runs import Problem
from depone.languages.runners import runner_for
from depone.policy.load import Effective
from depone.scans.collect import scanners
from depone.scans.models import Scanner
from depone.setup.collect import access, hooks
from depone.setup.models import Diagnosis, DoctorReport
from depone.system import process, sandbox
from depone.system.files import read_text
from depone.system.git import worktree
from depone.system.git.base import find_base
from depone.system.git.repository import Repository
from depone.testrun.collect import executor as suite_executor
from depone.testrun.collect import packages
from depone.testrun.rules.passing import NO_RUNNER


class DoctorRequest(Value):
    path: Path = Path()
    base: str | None = None
    repo: str | None = None


def doctor(request: DoctorRequest) -> DoctorReport:
    checks: list[Diagnosis] = []
    try:
        checks.extend(_project(request))
    except DeponeError as error:
        checks.append(Diagnosis(name="repository", status="problem", found=error.cause, remedy=error.remedy))
    checks += [
        *map(_scanner, get_args(Scanner)),
        _sandbox(),
        *access.diagnose(request.path, request.repo),
        *_old_token(),
    ]
    return DoctorReport(ok=all(check.status != "problem" for check in checks), checks=tuple(checks))


def _project(request: DoctorRequest) -> Iterator[Diagnosis]:
    repo = Repository.find(request.path)
    yield Diagnosis(name="repository", status="ok", found=repo.name())
    tree = base_tree = worktree.snapshot(repo)
    try:
        base = find_base(repo, request.base, repo.commit("HEAD"))
        base_tree = base.tree
        found = f"{base.ref}, merge base {base.commit[:8]}" if base.commit else "no commit yet, so every file is new"
        yield Diagnosis(name="base branch", status="ok", found=found)
    except DeponeError as error:
        yield Diagnosis(name="base branch", status="problem", found=error.cause, remedy=error.remedy)
    effective, proposed = policy_in(repo, base_tree), policy_in(repo, tree)
    yield _policy(effective, proposed)
    yield from _guards(repo)
    pairs = [pair for pair in packages.pairs(repo, base_tree, tree, effective.policy, proposed.policy) if pair.new]
    if not pairs:
        yield Diagnosis(name="test command", status="problem", found="none found", remedy=NO_RUNNER)
    for suite in (pair.for_new_tests for pair in pairs):
        tools = runner_for(suite).toolchain(suite, repo.checkouts(), suite_executor.test_environment(effective.policy))
        command = suite.command if isinstance(tools, Problem) else suite.calling(tools.calls).command
        yield Diagnosis(
            name="test command", status="ok", found=redact(command) + f" (in {suite.root})" * bool(suite.root)
        )
        if isinstance(tools, Problem):
            yield Diagnosis(name="interpreter", status="problem", found=tools.detail, remedy=tools.remedy)
        else:
            yield Diagnosis(name="interpreter", status="ok", found=tools.description)


def _policy(effective: Effective, proposed: Effective) -> Diagnosis:
    if problems := (*proposed.problems, *effective.problems):
        remedy = "Run `depone policy validate`. A correction counts once it is on the base branch."
        return Diagnosis(name="policy", status="problem", found=redact(str(problems[0])), remedy=remedy)
    found = f"{effective.path} from the base" if effective.path else "none on the base; the defaults apply"
    pending = "; your edit counts once it is merged" if proposed.digest != effective.digest else ""
    return Diagnosis(name="policy", status="ok", found=found + pending)


def _guards(repo: Repository) -> Iterator[Diagnosis]:
    """The canary is only an event that asks for a write. Nothing carries it out."""

    def refuses(command: str, tool: str, path: str) -> bool:
        event = json.dumps({"cwd": str(repo.root), "tool_name": tool, "tool_input": {"file_path": path}})
        finished = process.run(command, cwd=repo.root, env=os.environ, seconds=30, feed=event.encode())
        return '"deny"' in finished.output

    clients = hooks.installed(repo)
    for client in clients:
        command, remedy = (
            hooks.command_of(repo, client),
            f"Run `depone init --client {client} --hooks --remove`, then without --remove.",
        )
        if not (command and re.fullmatch(r"(\S*depone-hook|'[^']*depone-hook') \w+", command)):
            found = f"{client}: its settings switch the hook off, or wrap it in something that is not run here"
        elif not refuses(command, "Write", str(repo.state_dir / "canary")):
            found = f"{client}: `{command}` did not refuse the canary"
        elif refuses(command, "Read", "README.md"):
            found = f"{client}: `{command}` refuses a harmless read"
        else:
            told = f"{client}: the hook refused the canary" + "; there is no pre-push hook" * (
                not hooks.has_backstop(repo)
            )
            yield Diagnosis(name="guard", status="ok", found=told)
            continue
        yield Diagnosis(name="guard", status="problem", found=redact(found), remedy=remedy)
    if not clients:
        remedy = "Run `depone init --client NAME --hooks`."
        yield Diagnosis(name="guard", status="optional", found="no client has the hook", remedy=remedy)


def _scanner(name: Scanner) -> Diagnosis:
    if path := scanners.locate(name):
        return Diagnosis(name="scanner", status="ok", found=f"{name} at {path}")
    remedy = "Install Depone with its `scan` extra, for example `pip install '.[scan]'` in a clone."
    return Diagnosis(name="scanner", status="optional", found=f"{name} is not installed", remedy=remedy)


def _sandbox() -> Diagnosis:
    if obstacle := sandbox.obstacle():
        found = f"none: {obstacle}, so tests and agents run with your rights"
        return Diagnosis(name="sandbox", status="optional", found=found, remedy=sandbox.REMEDY)
    return Diagnosis(name="sandbox", status="ok", found="bubblewrap, for agents, `check --sandbox` and `pr --run`")


def _old_token() -> Iterator[Diagnosis]:
    """agentic-sdlc-mcp's set-up wrote a token here, in plain text."""
    name = ".agentic-sdlc-mcp.json"
    with contextlib.suppress(OSError, DeponeError):
        if re.search(r'"\w*token"\s*:\s*"[^"\s]', read_text(Path.home() / name, limits.PACKET_BYTES), re.I):
            found = f"~/{name} holds a token in plain text. Depone does not read it."
            remedy = "Revoke that token and delete the file. Use GITHUB_TOKEN or `gh auth login` instead."
            yield Diagnosis(name="old token", status="problem", found=found, remedy=remedy)
