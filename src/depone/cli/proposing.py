"""The flags with which a command has generators propose its candidates."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from cyclopts import Parameter

from depone.cli.flags import Seconds, Texts
from depone.core import limits
from depone.core.errors import DeponeError

if TYPE_CHECKING:
    from depone.proposals.collect.rounds import Proposers


@Parameter(name="*")
@dataclass(frozen=True)
class ProposerFlags:
    """The flags of every command that takes proposals.

    Parameters
    ----------
    agent
        Have this ACP agent propose. Depone runs each proposal, and leaves the admitted ones as a patch.
    command
        The same, with a shell command. It reads the file that DEPONE_PROMPT names, and writes depone-proposals.json.
    timeout
        Seconds for each generator.
    pass_env
        A token-like variable that the generators may see.
    no_sandbox
        Run the generators, and what they propose, with your own rights.
    """

    agent: Texts = None
    command: Texts = None
    timeout: Seconds = limits.TURN_SECONDS
    pass_env: Texts = None
    no_sandbox: bool = False

    def proposers(self) -> "Proposers | None":
        """Return who is to be asked, the agents first, or None if nobody is named.

        Raises DeponeError for a flag that would do nothing.
        """
        generators: list[tuple[Literal["agent", "command"], str]] = []
        generators += [("agent", name) for name in self.agent or ()]
        generators += [("command", line) for line in self.command or ()]
        if not generators:
            if self.pass_env or self.timeout != limits.TURN_SECONDS:
                cause = "--timeout and --pass-env are for generators, and none is named."
                raise DeponeError(cause, "Leave them out, or add --agent or --command.")
            return None
        from depone.proposals.collect.rounds import Proposers

        return Proposers(
            generators=tuple(generators),
            timeout=self.timeout,
            pass_env=tuple(self.pass_env or ()),
            sandbox=not self.no_sandbox,
        )


NO_PROPOSERS = ProposerFlags()
