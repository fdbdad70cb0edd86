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
    """The policy to run under, whose `sandbox.required` says whether there is one, and the level that this gives.

    Any layer can require the sandbox. If the organisation lists hosts, the other layers can only choose among them.
    """
    organisation, user = outer.both()
    above, *below = layers = [organisation.policy.sandbox, policy.sandbox, user.policy.sandbox]
    required = any(layer.required for layer in layers)
    if not (asked or required):
        return policy, Isolation(level="none")
    if obstacle := sandbox.obstacle():
        if required:
            raise DeponeError(f"The policy requires the sandbox, and {obstacle}.", sandbox.REMEDY)
        return policy, Isolation(level="none", asked=True, obstacle=obstacle)
    hosts = [host for layer in below for host in layer.hosts] or above.hosts
    if above.hosts:
        hosts = [host for host in hosts if any(Glob(top).matches(host) for top in above.hosts)]
    hide = [place for layer in layers for place in layer.hide]
    merged = Sandbox.model_construct(required=True, hosts=list(dict.fromkeys(hosts)), hide=list(dict.fromkeys(hide)))
    return policy.model_copy(update={"sandbox": merged}), Isolation(
        level="bubblewrap", asked=True, hosts=tuple(merged.hosts)
    )


def for_agent(policy: Policy, wanted: bool, warn: Callable[[str], None]) -> tuple[Policy, Isolation]:
    """An agent is confined unless the user says otherwise."""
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
