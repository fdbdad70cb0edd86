"""What the stop hook asks, the check that answers it, and what it is told. None of this outlives a turn."""

from depone.core.base import Value
from depone.core.evidence import Assessment
from depone.setup.models import Client


class StopRequest(Value):
    """`client` is the one whose settings hold the hook's time limit, which has been running since `began`.

    With `is_final`, the client is about to exit, and only its user can be told anything.
    """

    client: Client = "claude"
    session: str = ""
    began: float | None = None
    is_final: bool = False


class Job(Value):
    """A check to run: of the Git tree `tree` against `base`, which grew from the commit `head`.

    With a `task`, it is the check of that task's change. `names` may be tests that the agent is to mend.
    """

    base: str
    tree: str
    head: str | None
    task: str | None = None
    names: tuple[str, ...] = ()
    claims: tuple[str, ...] = ()


class Outcome(Value):
    """The result of a job, or else the `fault` that left it without one."""

    job: Job
    result: Assessment | None = None
    fault: str = ""


class Answer(Value):
    """The lines that send the agent back to work, or else those that its user is shown. Both may be empty."""

    to_agent: tuple[str, ...] = ()
    to_user: tuple[str, ...] = ()
