"""Compares the code in a tree with other versions of some of its files."""

import ast
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from depone.core import limits
from depone.core.runs import Problem
from depone.deep.collect.engine_job import GRACE_SECONDS, EngineJob
from depone.guard.standing import covers
from depone.languages.roles import TEST_SIDE, role_of
from depone.specs.models import Call, Comparison, Difference, Sample
from depone.specs.rules import calls, expressions
from depone.system.git.repository import Entry, Repository, shown
from depone.testrun.collect.executor import SuiteExecutor

# The bytes of some files, by path.
Files = Mapping[str, bytes]
# An expression, and the value of each of its names as Python.
Input = tuple[str, Mapping[str, str]]

_REGULAR_FILE_MODE = "100"
_NOT_PRODUCT = (*TEST_SIDE, "docs", "meta", "workflow")
_MOST_SEEDS = 200
_SEED_CHARACTERS = 60


@dataclass(frozen=True)
class Surface:
    """What is called, and with what."""

    imports: Mapping[str, str]
    calls: Sequence[Call] = ()
    samples: Sequence[Sample] = ()
    benchmark: Sample | None = None


def code_in(repo: Repository, tree: str, radius: Sequence[str]) -> dict[str, bytes]:
    """Return the product's files inside a blast radius."""
    entries = []
    for entry in repo.entries(tree):
        if not entry.mode.startswith(_REGULAR_FILE_MODE):
            continue
        path = shown(entry.path)
        if covers(tuple(radius), path) and role_of(path) not in _NOT_PRODUCT:
            entries.append(entry)
    return contents_of(repo, entries)


def contents_of(repo: Repository, entries: Sequence[Entry]) -> dict[str, bytes]:
    """Return the bytes of some entries of a tree, by path."""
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
    """Look for an input on which the tree's code, whose files are `own`, differs from the reference.

    The hard zone is where all candidates of one of the `generations` agree. Outside it, a difference that the code
    had `before` does not count.
    """
    versions = {"reference": reference}
    earlier_versions = []
    if before is not None:
        versions["before"] = before
        earlier_versions.append("before")
    names_by_generation = []
    for number, candidates in enumerate(generations, 1):
        named = {f"{number}-{index}": files for index, files in enumerate(candidates)}
        versions |= named
        names_by_generation.append(list(named))

    benchmark = None
    if surface.benchmark:
        benchmark = _as_input(surface.benchmark)
    order = {
        "imports": surface.imports,
        "calls": [calls.order_for(call) for call in surface.calls],
        "samples": [_as_input(sample) for sample in surface.samples],
        "benchmark": benchmark,
        "reference": "reference",
        "before": earlier_versions,
        "generations": names_by_generation,
        "seeds": _seeds(surface.samples, [own, reference]),
        "examples": limits.COMPARED_INPUTS,
        "seconds": limits.COMPARISON_SECONDS,
    }
    seconds = 2 * limits.COMPARISON_SECONDS + GRACE_SECONDS
    job = EngineJob("", tree, "depone_compare", ("hypothesis",), order, seconds, _in_folders(versions))
    answer = job.carry_out(executor)

    difference = None
    if answer.fields.get("difference"):
        difference = Difference.model_validate(_printable(answer.fields["difference"]))
    return Comparison(
        inputs=answer.fields.get("inputs", 0),
        difference=difference,
        seconds=answer.fields.get("seconds", ()),
        problem=answer.problem,
    )


def answers(
    executor: SuiteExecutor, tree: str, imports: Mapping[str, str], inputs: Sequence[Input]
) -> list[str] | Problem:
    """Return what the tree's code does with each input, in words, or why it could not be run."""
    order = {"imports": imports, "samples": inputs}
    job = EngineJob("", tree, "depone_compare", (), order, limits.COMPARISON_SECONDS + GRACE_SECONDS)
    answer = job.carry_out(executor)
    if answer.problem:
        return answer.problem
    return [_printable(words) for _, words in answer.fields["answers"]]


def _as_input(sample: Sample) -> Input:
    return sample.when, {name: expressions.literal(value) for name, value in sample.given.items()}


def _in_folders(versions: Mapping[str, Files]) -> Files:
    """Return the files of all versions, each in a folder that has its version's name."""
    joined = {}
    for name, files in versions.items():
        for path, data in files.items():
            joined[f"{name}/{path}"] = data
    return joined


def _printable(value: Any) -> Any:
    """Return a text, or a mapping of texts, with lone surrogates escaped."""
    if isinstance(value, dict):
        return {key: _printable(part) for key, part in value.items()}
    if isinstance(value, str):
        return value.encode("utf-8", "backslashreplace").decode()
    return value


def _seeds(samples: Iterable[Sample], versions: Iterable[Files]) -> list[str | int]:
    """Return the short texts and integers in the samples and the code. Inputs made from them tend to hit edges."""
    values: list[Any] = []
    for sample in samples:
        values += sample.given.values()
    for files in versions:
        for path, data in files.items():
            if path.endswith(".py"):
                values += _constants(data)
    usable = [value for value in values if type(value) in (str, int) and len(str(value)) < _SEED_CHARACTERS]
    return list(dict.fromkeys(usable))[:_MOST_SEEDS]


def _constants(source: bytes) -> list[Any]:
    """Return the constants in Python source, or none if it cannot be parsed."""
    try:
        tree = ast.parse(source)
    except (SyntaxError, ValueError, RecursionError):
        return []
    constants = []
    for node in ast.walk(tree):
        if not isinstance(node, ast.Constant):
            continue
        if isinstance(node.value, int) and abs(node.value) >= 2**64:
            continue  # Python refuses to write out a huge integer.
        constants.append(node.value)
    return constants
