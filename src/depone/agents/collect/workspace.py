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
_SUBMODULE_MODE = "160000"
_XDG_FOLDERS = {
    "XDG_CONFIG_HOME": ".config",
    "XDG_CACHE_HOME": ".cache",
    "XDG_DATA_HOME": ".local/share",
    "XDG_STATE_HOME": ".local/state",
}
# Where toolchains lie in the user's home folder, unless these variables say otherwise.
_TOOLCHAINS = {"CARGO_HOME": ".cargo", "RUSTUP_HOME": ".rustup", "GOPATH": "go", "PYTHONUSERBASE": ".local"}


@dataclass(frozen=True)
class AgentWorkspace:
    """Where an agent works, starting from `tree`.

    `repo` is the user's repository, with `folder` for its work tree. `secrets` are the keys that the agent got.
    """

    repo: Repository
    tree: str
    env: Mapping[str, str]
    secrets: Mapping[str, str]
    box: Box | None
    # The user's own work trees.
    checkouts: Sequence[Path]
    # The paths in the copy that are no part of the agent's work, such as ignored files and caches.
    borrowed: Sequence[str]
    # The tree's links that lead elsewhere in the copy, so that nothing outside can be written through them.
    redirected: Sequence[str]

    @property
    def folder(self) -> Path:
        return self.repo.root

    @property
    def place(self) -> Path:
        """The folder that holds the work tree, and the agent's `home`, `tmp` and `out`."""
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
        """Start a command in the sandbox, with `more` variables. It ends with the block that this opens."""
        env = {**self.env, **(more or {})}
        return process.started(command, cwd=cwd or self.folder, env=env, box=self.box, fed=fed, stderr=stderr)

    def guarded(self, standing: GuardRules) -> "AgentWorkspace":
        """Return a copy in whose sandbox the files that are forbidden, or Depone's own, are read-only.

        Past the limit on their number, the check of the diff covers them.
        """
        if self.box is None:
            return self
        submodules = []
        protected = []
        for entry in self.repo.entries(self.tree):
            path = os.fsdecode(entry.path)
            if entry.mode == _SUBMODULE_MODE:
                # Git looks into a submodule, and would take orders from settings that the agent had put there.
                submodules.append(path)
            if _is_protected(path, standing):
                protected.append(_outermost_forbidden(path, standing))
        distinct = list(dict.fromkeys(protected))
        paths = submodules + distinct[: limits.LOCKED_PATHS]
        locked = tuple(self.folder / path for path in paths)
        return replace(self, box=replace(self.box, locked=locked))

    def harvest(self) -> str:
        """Store the agent's work in the user's repository, and return the id of its tree."""
        tree = worktree.snapshot(self.repo)
        not_the_agents = []
        for delta in trees.compare(self.repo, self.tree, tree, renames=False):
            is_borrowed = delta.old is None and any(inside(delta.path, place) for place in self.borrowed)
            is_redirected = delta.path in self.redirected and delta.new is not None and delta.new.mode == LINK
            if is_borrowed or is_redirected:
                not_the_agents.append(delta)
        return trees.revert(self.repo, tree, not_the_agents)


def _is_protected(path: str, guard_rules: GuardRules) -> bool:
    if boundary.is_own(path, guard_rules.tasks_root) and path not in guard_rules.allow:
        return True
    return bool(guard_rules.forbids(path))


def _outermost_forbidden(path: str, guard_rules: GuardRules) -> str:
    """Return the outermost folder around a path in which everything is forbidden, or else the path itself."""
    parent = posixpath.dirname(path)
    # No pattern names a file "\x01", so a rule that forbids it forbids the whole folder.
    if parent and guard_rules.forbids(f"{parent}/\x01"):
        return _outermost_forbidden(parent, guard_rules)
    return path


@contextmanager
def opened(repo: Repository, tree: str, head: str | None, settled: Policy, agent: Agent) -> Iterator[AgentWorkspace]:
    """Make a workspace with a copy of `tree`, and remove it afterwards.

    The copy has a repository of its own, which borrows the objects, so the agent's Git cannot reach the user's.
    """
    is_sandboxed = settled.sandbox.required
    scratch = Scratch(repo, head)
    # Depone itself reads and writes files for the agent, and would not see them behind an overlay.
    scratch.access = Access(
        credentials=False, overlays=False, sandboxed=is_sandboxed, hidden=confinement.hidden(settled, repo)
    )
    with closing(scratch), scratch.copy_of(tree) as copy:
        folder = copy.folder
        place = folder.parent.parent
        (place / "tmp").mkdir(exist_ok=True)
        # Depone harvests with an index of its own, which the agent cannot change.
        index = scratch.base / "index"
        shutil.copy2(folder / ".git/index", index)
        borrowed = (*scratch.brought, *_LEFT_BY_AGENTS)
        _prepare_git(folder / ".git", head, borrowed)

        env = _environment(repo, folder, place)
        env[scratch.mark] = "1"
        if is_sandboxed:
            env.update(_make_home(place / "home", agent))
        writable = _writable_folders(folder, place)
        box = confinement.box(settled, repo, writable, scratch.credentials, agent.command, env | agent.env)
        yield AgentWorkspace(
            repo=replace(repo, root=folder, own_index=index),
            tree=tree,
            env=env,
            secrets={name: os.environ[name] for name in agent.pass_env if name in os.environ},
            box=box,
            checkouts=repo.checkouts(),
            borrowed=borrowed,
            redirected=tuple(link.relative_to(folder).as_posix() for link in copy.redirected),
        )


def _prepare_git(git_dir: Path, head: str | None, borrowed: Sequence[str]) -> None:
    """Make the copy's own Git ignore the borrowed paths, and give it a branch `main`."""
    patterns = []
    for path in borrowed:
        literal = re.sub(r"[\\*?[ ]", r"\\\g<0>", path)
        patterns.append(f"/{literal}\n")
    (git_dir / "info").mkdir(exist_ok=True)
    (git_dir / "info/exclude").write_bytes(os.fsencode("".join(patterns)))
    if head:
        (git_dir / "refs/heads/main").write_text(f"{head}\n")


def _writable_folders(folder: Path, place: Path) -> tuple[Path, ...]:
    folders = [folder]
    for name in ("home", "tmp", "out"):
        if (place / name).exists():
            folders.append(place / name)
    return tuple(folders)


def _environment(repo: Repository, folder: Path, place: Path) -> dict[str, str]:
    """Return the user's environment without credentials, and pointed at the copy."""
    env = {name: value for name, value in environment.without_credentials().items() if name not in LOCAL_VARIABLES}
    for name in ("TMPDIR", "TEMP", "TMP"):
        env[name] = str(place / "tmp")
    env["PWD"] = str(folder)
    # An editable install points at the user's checkout, so imports are led to the copy, as in a test run.
    python_path = [str(PROBES)]
    if env.get("PYTHONPATH"):
        python_path.append(env["PYTHONPATH"])
    env["PYTHONPATH"] = os.pathsep.join(python_path)
    env["DEPONE_COPY"] = str(folder)
    env["DEPONE_CHECKOUTS"] = os.pathsep.join(str(checkout.resolve()) for checkout in repo.checkouts())
    return env


def _make_home(home: Path, agent: Agent) -> dict[str, str]:
    """Make the agent's home folder, and return the variables that lead to it.

    The agent gets copies of its settings, so that it cannot change what the user's next session does.
    """
    home.mkdir()
    for name in agent.home:
        (home / name).parent.mkdir(parents=True, exist_ok=True)
        if (Path.home() / name).is_file():
            shutil.copy(Path.home() / name, home / name)
    env = {"HOME": str(home)}
    for variable, folder in _XDG_FOLDERS.items():
        env[variable] = str(home / folder)
    # A toolchain would otherwise look for itself in the new home folder.
    for variable, folder in _TOOLCHAINS.items():
        env[variable] = os.environ.get(variable) or str(Path.home() / folder)
    return env
