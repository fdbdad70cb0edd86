"""Lists agents, runs one on a task, and probes one."""

import json
import tempfile
import uuid
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from pydantic import Field

from depone.agents.collect import presets, workspace
from depone.agents.collect.presets import Known
from depone.agents.collect.workspace import AgentWorkspace
from depone.agents.models import AgentRun, Agents, Matrix
from depone.core import limits
from depone.core.base import Value
from depone.core.clock import now
from depone.core.errors import DeponeError
from depone.core.evidence import Assessment
from depone.core.text import listing, shortened
from depone.core.turn import Turn
from depone.ledger import store
from depone.system.git import worktree
from depone.system.git.repository import Repository
from depone.tasks.collect import record
from depone.tasks.collect.standing import Settings
from depone.tasks.commands import delegating, starting, typed
from depone.tasks.commands.delegating import Assignment
from depone.tasks.rules import ceremony
from depone.testrun.collect import confinement

if TYPE_CHECKING:
    from depone.agents.collect.conversation import Conversation

Say = Callable[[str], None]


class Which(Value):
    path: Path = Field(default=Path(), description="Any folder of the repository.")
    name: str | None = Field(default=None, description="A preset, or an agent of the policy.")
    command: tuple[str, ...] = Field(default=(), description="The agent's command, in place of a name.")
    pass_env: tuple[str, ...] = Field(default=(), description="Token-like variables that the agent may see.")
    sandbox: bool = True


class RunRequest(Which):
    prompt: str
    allow: tuple[str, ...] = ()
    forbid: tuple[str, ...] = ()
    repairs: int = Field(default=0, ge=0, le=limits.REPAIRS)
    timeout: float = Field(default=limits.TURN_SECONDS, gt=0, description="Seconds for each turn.")


class ProbeRequest(Which):
    transcripts: Path | None = None
    timeout: float = Field(default=limits.PROBE_SECONDS, gt=0, description="Seconds for each case.")


@dataclass(frozen=True)
class _LastTurn:
    """How an agent's work ended. If what its last turn left was checked, `check` is the result for `checked_tree`."""

    turn: Turn
    repairs: int
    checked_tree: str | None = None
    check: Assessment | None = None


def listed(path: Path) -> Agents:
    """Return the presets, and the agents that the policy names."""
    known = presets.known(Settings.usable(path).nearest_last)
    return Agents(agents=tuple(agent.listed() for agent in known.values()))


def run(request: RunRequest, progress: Say, warn: Say) -> AgentRun:
    """Have an agent work from HEAD in a work tree of its own, put what it leaves on a new branch, and check that."""
    from depone.agents.collect import conversation  # The protocol's library is slow to load.

    repo = Repository.find(request.path)
    settings = Settings.usable(repo.root)
    policy = settings.workspace.policy
    known = _chosen_agent(request, settings)
    base = repo.commit("HEAD")
    if base is None:
        raise DeponeError("The repository has no commit for the agent to start from.", "Make a first commit.")
    allow = typed.patterns(repo, request.allow, "--allow")
    forbid = typed.patterns(repo, request.forbid, "--forbid")
    first_line = request.prompt.strip().partition("\n")[0]
    goal = typed.line(shortened(first_line, 200), "The prompt")
    confined_policy, isolation = confinement.for_agent(policy, request.sandbox, warn)
    start_tree = repo.tree(base)

    progress("Making a work tree")
    with workspace.opened(repo, start_tree, base, confined_policy, known.agent) as agent_workspace:
        agent_repo = Repository.find(agent_workspace.folder)
        draft = starting.draft(agent_repo, policy, goal, allow, forbid)
        task = record.save(agent_repo, None, draft, "started for an agent")
        assignment = Assignment(repo, base, task, settings, isolation)
        agent_workspace = agent_workspace.guarded(assignment.rules)
        transcript = _new_transcript_path(repo.state_dir).with_suffix(".jsonl")
        last = None
        try:
            with conversation.held(agent_workspace, known.agent, assignment.rules, transcript, progress) as talk:
                last = _take_turns(request, assignment, known, agent_workspace, talk, progress, warn)
        finally:  # The agent has ended by now. Whatever stopped the run, its work is kept.
            final_tree = agent_workspace.harvest()
            check = None
            if last and last.checked_tree == final_tree:
                check = last.check
            commit = check.subject.sha if check else assignment.commit(final_tree)
            assert commit
            branch = None
            if final_tree != start_tree:
                branch = delegating.new_branch(repo, task.id, commit)
                progress(f"The work is on the branch {branch}")
    if check is None:
        check = assignment.judge(commit, last.turn, progress, warn)

    branch_commit = commit if branch else None
    result = AgentRun(
        verdict=check.verdict,
        agent=known.agent.name,
        task=task.id,
        turn=last.turn,
        branch=branch,
        commit=branch_commit,
        repairs=last.repairs,
        isolation=isolation,
        refusals=tuple(talk.refusals),
        notes=tuple(_notes(assignment, known, agent_workspace, last.turn)),
        said=talk.summary(),
        transcript=str(transcript),
        check=check,
    )
    store.note(repo.state_dir, "agent", task.id, result.model_dump_json(exclude={"check", "said"}), now(), warn)
    return result


def _take_turns(
    request: RunRequest,
    assignment: Assignment,
    known: Known,
    agent_workspace: AgentWorkspace,
    talk: "Conversation",
    progress: Say,
    warn: Say,
) -> _LastTurn:
    """Give the agent its prompt, and then each check's result, while it has repairs left and another could help."""
    progress(f"Starting {known.agent.name}")
    turn = talk.turn(assignment.briefing(request.prompt), request.timeout)
    repairs = 0
    while repairs < request.repairs and not talk.is_over:
        tree = agent_workspace.harvest()
        check = assignment.judge(assignment.commit(tree), turn, progress, warn)
        if not delegating.is_repairable(check):
            return _LastTurn(turn, repairs, tree, check)
        prompt = delegating.feedback(check, talk.refusals)
        repairs += 1
        progress(f"Repair {repairs} of {request.repairs}")
        turn = talk.turn(prompt, request.timeout)
    return _LastTurn(turn, repairs)


def probe(request: ProbeRequest, progress: Say, warn: Say) -> Matrix:
    """Try how much of the protocol an agent speaks. Inside a repository, the ledger keeps the result."""
    from depone.agents.collect import probing  # The protocol's library is slow to load.
    from depone.agents.rules import matrix

    settings = Settings.usable(request.path)
    repo = Repository.around(request.path)
    known = _chosen_agent(request, settings)
    confined_policy, isolation = confinement.for_agent(settings.workspace.policy, request.sandbox, warn)
    if request.transcripts:
        folder = request.transcripts
    elif repo:
        folder = _new_transcript_path(repo.state_dir)
    else:
        folder = Path(tempfile.mkdtemp(prefix="depone-"))
    trials = probing.probe(known.agent, confined_policy, folder, request.timeout, progress)
    name = " ".join(request.command) or known.agent.name
    result = matrix.judge(trials, name, isolation, str(folder), now())
    if repo:
        statuses = {key: row.status for key, row in result.protocol_coverage.items()}
        body = json.dumps({"agentInfo": result.agent_info, "verdict": result.verdict, "statuses": statuses})
        store.note(repo.state_dir, "probe", known.agent.name, body, result.collected_at, warn)
    return result


def _chosen_agent(request: Which, settings: Settings) -> Known:
    """Return the agent that a request names. Raises DeponeError unless it gives either a name or a command."""
    if bool(request.name) == bool(request.command):
        raise DeponeError("Exactly one agent is needed.", "Give its NAME, or its command after `--`.")
    if request.name:
        known = presets.named(request.name, settings.nearest_last)
    else:
        known = presets.of_command(request.command)
    return known.passing(request.pass_env)


def _new_transcript_path(state_dir: Path) -> Path:
    time = now()[:19].replace(":", "")  # Windows allows no colon in a name.
    return state_dir / "transcripts" / f"{time}-{uuid.uuid4().hex[:6]}"


def _notes(assignment: Assignment, known: Known, agent_workspace: AgentWorkspace, turn: Turn) -> Iterator[str]:
    """Yield what a reader should know about the conditions under which an agent worked."""
    if agent_workspace.box and agent_workspace.box.turned_away:
        hosts = listing(sorted(agent_workspace.box.turned_away), 8)
        yield f"The sandbox kept the agent from {hosts}. To allow a host, list it in sandbox.hosts."
    had_no_network = assignment.isolation.level != "none" and not assignment.isolation.hosts
    if had_no_network and turn.outcome != "finished":
        usual = ""
        if known.hosts:
            usual = f", usually {listing(known.hosts)},"
        yield f"The agent had no network. List its model's host{usual} under sandbox.hosts in the policy."
    if worktree.snapshot(assignment.repo) != assignment.repo.tree(assignment.base):
        yield "The agent started from HEAD, without your uncommitted edits."
    settings = assignment.settings
    weighed = ceremony.weigh(assignment.task, settings.workspace.policy, settings.overrides)
    if ceremony.needs_plan_approval(weighed):
        yield f"As a task, this would need a person's approval of a plan, and it had none. {' '.join(weighed.reasons)}"
