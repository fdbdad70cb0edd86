"""Compares the code in a tree with other versions of some of its files."""

import ast
import contextlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from depone.core import limits
from depone.core.runs import Problem
from depone.deep.collect.engine_job import GRACE_SECONDS, EngineJob
from depone.guard.standing import covers
from depone.languages.roles import TEST_SIDE, role_of
from depone.specs.models import Call, Comparison, Difference, Sample
from depone.specs.rules import calls, expressions
from depone.system.git.repository import Repository, shown
from depone.testrun.collect.executor import SuiteExecutor

Files = Mapping[str, bytes]
Input = tuple[str, Mapping[str, str]]


@dataclass(frozen=True)
class Surface:
    """What is called, and with what."""

    imports: Mapping[str, str]
    calls: Sequence[Call] = ()
    samples: Sequence[Sample] = ()
    benchmark: Sample | None = None


def code_in(repo: Repository, tree: str, radius: Sequence[str]) -> dict[str, bytes]:
    """The product's files inside a blast radius."""
    entries = [
        entry
        for entry in repo.entries(tree)
        if entry.mode.startswith("100")
        and covers(tuple(radius), path := shown(entry.path))
        and role_of(path) not in (*TEST_SIDE, "docs", "meta", "workflow")
    ]
    blobs = repo.blobs([entry.sha for entry in entries], limits.PACKET_BYTES)
    return {shown(entry.path): data for entry, (data, _) in zip(entries, blobs, strict=True)}


def compare(
    executor: SuiteExecutor,
    tree: str,
    surface: Surface,
    own: Files,
    reference: Files,
    generations: Sequence[Sequence[Files]] = (),
    before: Files | None = None,
) -> Comparison:
    """`own` are the tree's files. Outside the hard zone, a difference that the code had `before` does not count."""
    names = [[f"{outer}-{inner}" for inner in range(len(one))] for outer, one in enumerate(generations, 1)]
    versions = {"reference": reference, **({"before": before} if before is not None else {})}
    versions |= {
        name: files for row, one in zip(names, generations, strict=True) for name, files in zip(row, one, strict=True)
    }
    texts = [data for files in (own, reference) for path, data in files.items() if path.endswith(".py")]
    seeds = [*(value for sample in surface.samples for value in sample.given.values()), *_constants(texts)]
    order = {
        "imports": surface.imports,
        "calls": [calls.order_for(call) for call in surface.calls],
        "samples": [as_input(sample) for sample in surface.samples],
        "benchmark": surface.benchmark and as_input(surface.benchmark),
        "reference": "reference",
        "before": ["before"] * (before is not None),
        "generations": names,
        "seeds": list(dict.fromkeys(seed for seed in seeds if type(seed) in (str, int) and len(str(seed)) < 60))[:200],
        "examples": limits.COMPARED_INPUTS,
        "seconds": limits.COMPARISON_SECONDS,
    }
    given = {f"{name}/{path}": data for name, files in versions.items() for path, data in files.items()}
    seconds = 2 * limits.COMPARISON_SECONDS + GRACE_SECONDS
    answer = EngineJob("", tree, "depone_compare", ("hypothesis",), order, seconds, given).carry_out(executor)
    found = answer.fields.get("difference")
    return Comparison(
        inputs=answer.fields.get("inputs", 0),
        difference=found and Difference.model_validate(_printable(found)),
        seconds=answer.fields.get("seconds", ()),
        problem=answer.problem,
    )


def answers(
    executor: SuiteExecutor, tree: str, imports: Mapping[str, str], inputs: Sequence[Input]
) -> list[str] | Problem:
    """What the tree's code does with each input, in words."""
    order = {"imports": imports, "samples": inputs}
    answer = EngineJob("", tree, "depone_compare", (), order, limits.COMPARISON_SECONDS + GRACE_SECONDS).carry_out(
        executor
    )
    return answer.problem or [_printable(words) for _, words in answer.fields["answers"]]


def as_input(sample: Sample) -> Input:
    return sample.when, {name: expressions.literal(value) for name, value in sample.given.items()}


def _printable(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _printable(part) for key, part in value.items()}
    return value.encode("utf-8", "backslashreplace").decode() if isinstance(value, str) else value


def _constants(sources: Iterable[bytes]) -> Iterator[Any]:
    for source in sources:
        with contextlib.suppress(SyntaxError, ValueError, RecursionError):
            found = (node.value for node in ast.walk(ast.parse(source)) if isinstance(node, ast.Constant))
            yield from (value for value in found if not isinstance(value, int) or abs(value) < 2**64)
