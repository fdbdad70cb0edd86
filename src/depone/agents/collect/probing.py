"""Runs the probe: each case in turn, in one empty repository, with a transcript of its own."""

import asyncio
import tempfile
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

from depone.agents.collect import samples, workspace
from depone.agents.collect.cases import CASES, Case
from depone.agents.collect.client import Ended
from depone.agents.collect.transcript import Transcript
from depone.agents.collect.workspace import AgentWorkspace
from depone.agents.models import Trial
from depone.agents.rules import rows
from depone.core.errors import DeponeError
from depone.policy.schema import Agent, Policy
from depone.system.git.repository import Repository, git

_KEPT_LINES = 5_000


def probe(agent: Agent, settled: Policy, folder: Path, seconds: float, progress: Callable[[str], None]) -> list[Trial]:
    """Try every case that is worth trying, with `seconds` for each, and return the trials, the handshake first.

    The transcripts go into `folder`. Raises DeponeError if it already holds one.
    """
    for id in CASES:
        if (folder / f"{id}.jsonl").exists():
            raise DeponeError(f"{folder / id}.jsonl already exists, and is never overwritten.", "Name a new folder.")
    trials: list[Trial] = []
    with tempfile.TemporaryDirectory(prefix="depone-") as place:
        git(Path(place), "init", "-q", "--template=", "probe")
        repo = Repository.find(Path(place, "probe"))
        with workspace.opened(repo, repo.tree(None), None, settled, agent) as agent_workspace:
            for name, text in samples.FILES.items():
                (agent_workspace.folder / name).write_text(text)
            for id in CASES:
                if trials and not rows.is_worth_trying(id, handshake=trials[0]):
                    continue
                progress(f"Probing: {id}")
                trials.append(_try_case(id, agent_workspace, agent, folder / f"{id}.jsonl", seconds))
    return trials


def _try_case(id: str, agent_workspace: AgentWorkspace, agent: Agent, file: Path, seconds: float) -> Trial:
    """Run one case, with its transcript in `file`, and return what was seen, even if it ended early."""
    secrets = list(agent_workspace.secrets.values())
    with closing(Transcript(file, secrets, _KEPT_LINES)) as transcript:
        trial = Trial(id, transcript.lines, {})
        case = Case(trial, agent_workspace, agent, transcript, seconds)
        steps = CASES[id]
        try:
            asyncio.run(steps(case))
        except Ended as end:
            trial.trouble = end.turn.detail
        except FileNotFoundError:
            pass  # An agent may delete what a case looks at.
    return trial
