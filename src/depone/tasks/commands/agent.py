"""Lists agents, runs one on a task, and probes one."""

import json
import tempfile
import uuid
from collections.abc import Callable, Iterator
from pathlib import Path

from pydantic import Field

from depone.agents.collect import presets, workspace
from depone.agents.collect.presets import Known
from depone.agents.models import AgentRun, Agents, Matrix
from depone.core import limits
from depone.core.base import Value
from depone.core.clock import now
from depone.core.errors import DeponeError
from depone.core.text import listing, shortened
from depone.ledger import store
from depone.system.git import worktree
from depone.system.git.repository import Repository
from depone.tasks.collect import record
from depone.tasks.collect.standing import Settings
from depone.tasks.commands import delegating, starting
from depone.tasks.commands.delegating import Assignment
from depone.tasks.rules import ceremony
from depone.testrun.collect import confinement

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


def listed(path: Path) -> Agents:
    known = presets.known(Settings.usable(path).nearest_last)
    return Agents(agents=tuple(one.listed() for one in known.values()))


def run(request: RunRequest, progress: Say, warn: Say) -> AgentRun:
    from depone.agents.collect import conversation

    repo = Repository.find(request.path)
    settings = Settings.usable(repo.root)
    known, policy = _chosen(request, settings), settings.workspace.policy
    if (base := repo.commit("HEAD")) is None:
        raise DeponeError("The repository has no commit for the agent to start from.", "Make a first commit.")
    allow, forbid = (
        starting.patterns(repo, *one) for one in ((request.allow, "--allow"), (request.forbid, "--forbid"))
    )
    goal = starting.worded(shortened(request.prompt.strip().partition("\n")[0], 200), "The prompt")
    settled, isolation = confinement.for_agent(policy, request.sandbox, warn)
    start = tree = repo.tree(base)
    progress("Making a work tree")
    with workspace.opened(repo, start, base, settled, known.agent) as agent_workspace:
        inner = Repository.find(agent_workspace.folder)
        task = record.save(inner, None, starting.draft(inner, policy, goal, allow, forbid), "started for an agent")
        job = Assignment(repo, base, task, settings, isolation)
        agent_workspace, file = (
            agent_workspace.guarded(job.standing),
            _transcripts(repo.state_dir).with_suffix(".jsonl"),
        )
        prompt, result, branch = job.briefing(request.prompt), None, None
        try:
            with conversation.held(agent_workspace, known.agent, job.standing, file, progress) as talk:
                for repairs in range(request.repairs + 1):
                    progress(f"Repair {repairs} of {request.repairs}" if repairs else f"Starting {known.agent.name}")
                    turn = talk.turn(prompt, request.timeout)
                    if talk.is_over or repairs == request.repairs:
                        break
                    result = job.judge(job.commit(tree := agent_workspace.harvest()), turn, progress, warn)
                    if not delegating.is_repairable(result):
                        break
                    prompt, result = delegating.feedback(result, talk.refusals), None
        finally:  # The agent has ended by now. Whatever stopped the run, its work is kept.
            last = agent_workspace.harvest()
            commit = result.subject.sha if result and last == tree else job.commit(last)
            assert commit
            if last != start:
                branch = delegating.new_branch(repo, task.id, commit)
                progress(f"The work is on the branch {branch}")
    if result is None or last != tree:
        result = job.judge(commit, turn, progress, warn)
    done = AgentRun(
        verdict=result.verdict,
        agent=known.agent.name,
        task=task.id,
        turn=turn,
        branch=branch,
        commit=commit if branch else None,
        repairs=repairs,
        isolation=isolation,
        refusals=tuple(talk.refusals),
        notes=tuple(
            _notes(
                job,
                known,
                sorted(agent_workspace.box.turned_away) if agent_workspace.box else [],
                turn.outcome == "finished",
            )
        ),
        said=talk.summary(),
        transcript=str(file),
        check=result,
    )
    store.note(repo.state_dir, "agent", task.id, done.model_dump_json(exclude={"check", "said"}), now(), warn)
    return done


def probe(request: ProbeRequest, progress: Say, warn: Say) -> Matrix:
    from depone.agents.collect import probing
    from depone.agents.rules import matrix

    settings, repo = Settings.usable(request.path), Repository.around(request.path)
    known = _chosen(request, settings)
    settled, isolation = confinement.for_agent(settings.workspace.policy, request.sandbox, warn)
    folder = request.transcripts or (_transcripts(repo.state_dir) if repo else Path(tempfile.mkdtemp(prefix="depone-")))
    trials = probing.probe(known.agent, settled, folder, request.timeout, progress)
    result = matrix.judge(trials, " ".join(request.command) or known.agent.name, isolation, str(folder), now())
    if repo:
        statuses = {key: row.status for key, row in result.protocol_coverage.items()}
        body = json.dumps({"agentInfo": result.agent_info, "verdict": result.verdict, "statuses": statuses})
        store.note(repo.state_dir, "probe", known.agent.name, body, result.collected_at, warn)
    return result


def _chosen(request: Which, settings: Settings) -> Known:
    if bool(request.name) == bool(request.command):
        raise DeponeError("Exactly one agent is needed.", "Give its NAME, or its command after `--`.")
    known = presets.named(request.name, settings.nearest_last) if request.name else presets.of_command(request.command)
    return known.passing(request.pass_env)


def _transcripts(state_dir: Path) -> Path:
    return state_dir / "transcripts" / f"{now()[:19].replace(':', '')}-{uuid.uuid4().hex[:6]}"


def _notes(job: Assignment, known: Known, turned_away: list[str], finished: bool) -> Iterator[str]:
    if turned_away:
        yield f"The sandbox kept the agent from {listing(turned_away, 8)}. To allow a host, list it in sandbox.hosts."
    if not finished and job.isolation.level != "none" and not job.isolation.hosts:
        usual = f", usually {listing(known.hosts)}," if known.hosts else ""
        yield f"The agent had no network. List its model's host{usual} under sandbox.hosts in the policy."
    if worktree.snapshot(job.repo) != job.repo.tree(job.base):
        yield "The agent started from HEAD, without your uncommitted edits."
    weighed = ceremony.weigh(job.task, job.settings.workspace.policy, job.settings.overrides)
    if ceremony.needs_plan_approval(weighed):
        yield f"As a task, this would need a person's approval of a plan, and it had none. {' '.join(weighed.reasons)}"
