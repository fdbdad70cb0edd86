"""A work tree, a home folder and a sandbox for one agent. Nothing in them is trusted once the agent has started."""

import os
import posixpath
import re
import shutil
import subprocess
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, closing, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from depone.core import limits
from depone.guard import boundary
from depone.guard.paths import inside
from depone.guard.standing import GuardRules
from depone.languages.python.environment import PROBES
from depone.policy.schema import Agent, Policy
from depone.system import environment, process
from depone.system.git import trees, worktree
from depone.system.git.repository import LINK, LOCAL_VARIABLES, Repository
from depone.system.sandbox import Box
from depone.testrun.collect import confinement
from depone.testrun.collect.loans import Access
from depone.testrun.collect.scratch import Scratch

# An agent, or a test that it runs, keeps its state here, in the work tree.
_LEFT_BY_AGENTS = (".fast-agent", ".hypothesis", ".pytest_cache")
_TOOLCHAINS = {"CARGO_HOME": ".cargo", "RUSTUP_HOME": ".rustup", "GOPATH": "go", "PYTHONUSERBASE": ".local"}


@dataclass(frozen=True)
class AgentWorkspace:
    """`repo` is the user's repository, with `folder` for its work tree. `secrets` are the keys that the agent got."""

    repo: Repository
    tree: str
    env: Mapping[str, str]
    secrets: Mapping[str, str]
    box: Box | None
    checkouts: Sequence[Path]
    borrowed: Sequence[str]
    # The tree's links that lead elsewhere in the copy, so that nothing outside can be written through them.
    redirected: Sequence[str]

    @property
    def folder(self) -> Path:
        return self.repo.root

    @property
    def place(self) -> Path:
        """Holds the work tree, and the agent's `home`, `tmp` and `out`."""
        return self.folder.parent.parent

    def start(
        self,
        command: Sequence[str] | str,
        more: Mapping[str, str] | None = None,
        cwd: Path | None = None,
        *,
        fed: bool = False,
        stderr: int = subprocess.STDOUT,
    ) -> AbstractContextManager["subprocess.Popen[bytes]"]:
        env = {**self.env, **(more or {})}
        return process.started(command, cwd=cwd or self.folder, env=env, box=self.box, fed=fed, stderr=stderr)

    def guarded(self, standing: GuardRules) -> "AgentWorkspace":
        """The files that are forbidden, or Depone's own, become read-only. The diff covers those past the limit."""
        if self.box is None:
            return self
        entries = self.repo.entries(self.tree)
        paths = [os.fsdecode(entry.path) for entry in entries]

        def locked(path: str) -> bool:
            own = boundary.is_own(path, standing.tasks_root) and path not in standing.allow
            return own or bool(standing.forbids(path))

        def outermost(path: str) -> str:
            parent = posixpath.dirname(path)
            return outermost(parent) if parent and standing.forbids(f"{parent}/\x01") else path

        # Git looks into a submodule, and would take orders from settings that the agent had put there.
        nested = [path for path, entry in zip(paths, entries, strict=True) if entry.mode == "160000"]
        places = [*nested, *list(dict.fromkeys(map(outermost, filter(locked, paths))))[: limits.LOCKED_PATHS]]
        return replace(self, box=replace(self.box, locked=tuple(self.folder / place for place in places)))

    def harvest(self) -> str:
        """The work tree as it is now, stored in the user's repository."""
        tree = worktree.snapshot(self.repo)
        not_the_agents = []
        for delta in trees.compare(self.repo, self.tree, tree, renames=False):
            is_borrowed = delta.old is None and any(inside(delta.path, place) for place in self.borrowed)
            is_redirected = delta.path in self.redirected and delta.new is not None and delta.new.mode == LINK
            if is_borrowed or is_redirected:
                not_the_agents.append(delta)
        return trees.revert(self.repo, tree, not_the_agents)


@contextmanager
def opened(repo: Repository, tree: str, head: str | None, settled: Policy, agent: Agent) -> Iterator[AgentWorkspace]:
    """The copy has a repository of its own, which borrows the objects, so the agent's Git cannot reach the user's."""
    boxed = settled.sandbox.required
    scratch = Scratch(repo, head)
    # Depone itself reads and writes files for the agent, and would not see them behind an overlay.
    scratch.access = Access(
        credentials=False, overlays=False, sandboxed=boxed, hidden=confinement.hidden(settled, repo)
    )
    with closing(scratch), scratch.copy_of(tree) as copy:
        folder = copy.folder
        place, own = folder.parent.parent, folder / ".git"
        (place / "tmp").mkdir(exist_ok=True)
        index = Path(shutil.copy2(own / "index", scratch.base / "index"))
        borrowed = (*scratch.brought, *_LEFT_BY_AGENTS)
        redirected = tuple(link.relative_to(folder).as_posix() for link in copy.redirected)
        (own / "info").mkdir(exist_ok=True)
        spelt = (re.sub(r"[\\*?[ ]", r"\\\g<0>", path) for path in borrowed)
        (own / "info/exclude").write_bytes(os.fsencode("".join(f"/{path}\n" for path in spelt)))
        if head:
            (own / "refs/heads/main").write_text(f"{head}\n")
        env = _environment(repo, folder, place) | {scratch.mark: "1"} | (_home(place / "home", agent) if boxed else {})
        secrets = {name: os.environ[name] for name in agent.pass_env if name in os.environ}
        writable = (folder, *(place / name for name in ("home", "tmp", "out") if (place / name).exists()))
        box = confinement.box(settled, repo, writable, scratch.credentials, agent.command, env | agent.env)
        yield AgentWorkspace(
            replace(repo, root=folder, own_index=index), tree, env, secrets, box, repo.checkouts(), borrowed, redirected
        )


def _environment(repo: Repository, folder: Path, place: Path) -> dict[str, str]:
    """An editable install points at the user's checkout, so imports are led to the copy, as in a test run."""
    env = {name: value for name, value in environment.without_credentials().items() if name not in LOCAL_VARIABLES}
    return env | {
        **dict.fromkeys(("TMPDIR", "TEMP", "TMP"), str(place / "tmp")),
        "PWD": str(folder),
        "PYTHONPATH": os.pathsep.join(filter(None, (str(PROBES), env.get("PYTHONPATH")))),
        "DEPONE_COPY": str(folder),
        "DEPONE_CHECKOUTS": os.pathsep.join(str(checkout.resolve()) for checkout in repo.checkouts()),
    }


def _home(home: Path, agent: Agent) -> dict[str, str]:
    """The agent gets copies of its settings, so that it cannot change what the user's next session does."""
    home.mkdir()
    for name in agent.home:
        (home / name).parent.mkdir(parents=True, exist_ok=True)
        if (Path.home() / name).is_file():
            shutil.copy(Path.home() / name, home / name)
    folders = {"CONFIG": ".config", "CACHE": ".cache", "DATA": ".local/share", "STATE": ".local/state"}
    return {
        "HOME": str(home),
        **{f"XDG_{kind}_HOME": str(home / folder) for kind, folder in folders.items()},
        **{name: os.environ.get(name) or str(Path.home() / folder) for name, folder in _TOOLCHAINS.items()},
    }
