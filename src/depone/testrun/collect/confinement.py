"""Whether code runs in the sandbox, and what of a repository it sees there."""

import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from depone.config.collect import outer
from depone.core.errors import DeponeError
from depone.core.runs import Isolation
from depone.guard import boundary
from depone.guard.paths import Glob
from depone.policy.schema import Policy, Sandbox
from depone.system import sandbox
from depone.system.git.repository import Repository
from depone.system.sandbox import Box


def settle(policy: Policy, asked: bool = False) -> tuple[Policy, Isolation]:
    """Return the policy to run under, and the isolation that it gives. Its `sandbox.required` says if there is one.

    Any layer can require the sandbox. Raises DeponeError if one does, and there is none.
    """
    organisation, user = outer.both()
    top = organisation.policy.sandbox
    below = [policy.sandbox, user.policy.sandbox]
    is_required = any(layer.required for layer in (top, *below))
    if not (asked or is_required):
        return policy, Isolation(level="none")

    obstacle = sandbox.obstacle()
    if obstacle and is_required:
        raise DeponeError(f"The policy requires the sandbox, and {obstacle}.", sandbox.REMEDY)
    if obstacle:
        return policy, Isolation(level="none", asked=True, obstacle=obstacle)

    hide = []
    for layer in (top, *below):
        hide += layer.hide
    hosts = _hosts(top, below)
    merged = Sandbox.model_construct(required=True, hosts=hosts, hide=list(dict.fromkeys(hide)))
    return policy.model_copy(update={"sandbox": merged}), Isolation(level="bubblewrap", asked=True, hosts=tuple(hosts))


def _hosts(top: Sandbox, below: Sequence[Sandbox]) -> list[str]:
    """Return the hosts that may be reached. If the organisation lists any, the other layers only choose among them."""
    hosts = []
    for layer in below:
        hosts += layer.hosts
    if not hosts:
        hosts = list(top.hosts)
    if top.hosts:
        allowed = [Glob(pattern) for pattern in top.hosts]
        hosts = [host for host in hosts if any(pattern.matches(host) for pattern in allowed)]
    return list(dict.fromkeys(hosts))


def for_agent(policy: Policy, wanted: bool, warn: Callable[[str], None]) -> tuple[Policy, Isolation]:
    """Return what `settle` does, for an agent. It is confined unless the user says otherwise."""
    settled, isolation = settle(policy, wanted)
    if not wanted and isolation.level != "none":
        raise DeponeError("The policy requires the sandbox.", "Leave --no-sandbox out.")
    if not wanted:
        isolation = Isolation(level="none", asked=True, obstacle="--no-sandbox was given")
    if isolation.obstacle:
        warn(f"There is no sandbox, so the agent has your rights: {isolation.obstacle}.")
    return settled, isolation


def hidden(settled: Policy, repo: Repository) -> tuple[Path, ...]:
    """Return the places that code in the sandbox must not see, and that no link may bring into its copy."""
    # Git's settings may hold a token, and Depone's folder holds what it has read from GitHub.
    places = [repo.common_dir / "config", repo.state_dir]
    places += [Path(place).expanduser() for place in settled.sandbox.hide]
    places += [Path.home() / place for place in boundary.CREDENTIALS_AT_HOME]
    return tuple(Path(os.path.realpath(place)) for place in places)


def box(
    settled: Policy,
    repo: Repository,
    writable: Sequence[Path],
    credentials: Sequence[Path],
    command: Sequence[str],
    env: Mapping[str, str],
    uncovered: Sequence[Path] = (),
) -> Box | None:
    """Return the sandbox for a command, or None if the policy has none. It shows `uncovered`, which lie in hiding."""
    if not settled.sandbox.required:
        return None
    return Box(
        writable=tuple(writable),
        hidden=(*hidden(settled, repo), *credentials),
        needed=(*repo.checkouts(), repo.common_dir, *sandbox.named_in(command, env)),
        hosts=tuple(settled.sandbox.hosts),
        uncovered=tuple(uncovered),
    )
