"""What Depone knows about risk domains and kinds of work. The knowledge is in the YAML files beside this one."""

from functools import cache
from importlib import resources
from typing import Any, Literal

from depone.core import limits
from depone.core.base import Value
from depone.core.choices import Risk, WorkType
from depone.policy import yamltree

BlastRadius = Literal["local", "repository", "cross-system", "cross-tenant", "unknown"]


class Advice(Value):
    """What a brief adds for one domain or one kind of work."""

    defend: tuple[str, ...] = ()
    reject: tuple[str, ...] = ()
    rollback: tuple[str, ...] = ()
    observe: tuple[str, ...] = ()
    manual: tuple[str, ...] = ()
    criteria: tuple[str, ...] = ()
    ask: tuple[str, ...] = ()


class Domain(Advice):
    """`words` is a regular expression for lower-case text and paths. `aliases` are what policies may call it."""

    level: Risk
    reach: BlastRadius
    words: str
    aliases: tuple[str, ...] = ()


class Step(Value):
    """A phase of a plan. With an `issue`, which is the start of its title, it becomes a draft."""

    phase: str
    summary: str
    tasks: tuple[str, ...]
    issue: str | None = None
    done: tuple[str, ...] = ()


class Work(Advice):
    labels: tuple[str, ...]
    risks: tuple[str, ...]
    steps: tuple[Step, ...]


def _read(name: str) -> Any:
    text = resources.files(__package__).joinpath(name).read_text(encoding="utf-8")
    return yamltree.parse(text, depth=limits.WORKFLOW_DEPTH, values=limits.WORKFLOW_VALUES, aliases=0).data


@cache
def domains() -> dict[str, Domain]:
    """Return the risk domains by name."""
    return {name: Domain.model_validate(known) for name, known in _read("domains.yml").items()}


@cache
def work(kind: WorkType) -> Work:
    """Return the plan and the advice for a kind of work."""
    return Work.model_validate(_read("work.yml")[kind])


def any_high_risk() -> Advice:
    """Return the advice for work that a policy or a caller rates high, in no known domain."""
    return Advice.model_validate(_read("work.yml")["any high risk"])


def domain_called(name: str) -> str:
    """Return the domain that a policy means by a name, or that name itself if no domain is known by it."""
    word = name.casefold()
    for key, domain in domains().items():
        if word == key or word in domain.aliases:
            return key
    return name
