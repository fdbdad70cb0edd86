"""Mutants of JavaScript and TypeScript, made by the project's own Stryker."""

import json
import re
from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path
from typing import Any

from depone.core import limits
from depone.core.runs import Key, Problem, Selection
from depone.deep.collect.edits import Edit, best_of_each_line, edit_of
from depone.deep.collect.engine_job import PROBES
from depone.languages.job import last_words, read_report
from depone.languages.suites import Suite
from depone.testrun.collect.executor import SuiteExecutor

# Boundaries come first, as for Python. Texts come last, since most are messages.
_FIRST = ("EqualityOperator", "ArithmeticOperator", "LogicalOperator", "BooleanLiteral", "ConditionalExpression")
_LAST = ("StringLiteral", "BlockStatement")
_AFTER_LINE_END = re.compile(r"(?<=[\n\r\u2028\u2029])")


@dataclass(frozen=True)
class Reach:
    """A coverage report says whether a line runs, and not in which test, so every mutant meets the whole suite."""

    uncovered: Collection[int]

    def runs(self, line: int) -> bool:
        return line not in self.uncovered

    def only_in(self, line: int) -> frozenset[Key]:
        return frozenset()

    def selection(self, line: int) -> Selection:
        return None


def find_instrumenter(folder: Path) -> Path | None:
    """Return the entry file of the instrumenter of the Stryker that is installed for a folder, if one is."""
    for parent in (folder, *folder.parents):
        core = parent / "node_modules/@stryker-mutator/core"
        # pnpm keeps the instrumenter beside the real folder of `core`.
        for home in (core, core.resolve().parent.parent.parent):
            entry = home / "node_modules/@stryker-mutator/instrumenter/dist/src/index.js"
            if entry.is_file():
                return entry
    return None


def of_lines(
    suite_executor: SuiteExecutor,
    suite: Suite,
    tree: str,
    instrumenter: Path,
    sources: Mapping[str, str],
    lines: Mapping[str, Collection[int]],
) -> dict[str, list[Edit]] | Problem:
    """Return the mutants of each file's lines, or why Stryker did not run.

    A file that Stryker cannot parse is left out. A `Stryker disable` comment excuses nothing.
    """
    toolchain = suite_executor.toolchain(suite, tree)
    if isinstance(toolchain, Problem):
        return toolchain
    with suite_executor.job(suite, toolchain, tree, None, limits.SCANNER_SECONDS) as job:
        order_file = job.out / "order.json"
        answer_file = job.out / "answer.json"
        order_file.write_text(json.dumps({"instrumenter": str(instrumenter), "sources": sources}), encoding="utf-8")
        command = [toolchain.program, str(PROBES / "depone_stryker.mjs"), str(order_file), str(answer_file)]
        finished = job.start(command, {})
        mutants_by_path = json.loads(read_report(answer_file) or "null")
    if mutants_by_path is None:
        detail = f"Stryker did not run: {last_words(finished.output)[:200]}"
        return Problem(kind="unavailable", detail=detail, remedy="Use a Node that this version of Stryker supports.")
    return {path: _edits(path, sources[path], mutants, lines[path]) for path, mutants in mutants_by_path.items()}


def _edits(path: str, source: str, mutants: list[dict[str, Any]], lines: Collection[int]) -> list[Edit]:
    """Return up to three of Stryker's mutants for each of the lines."""
    source_lines = _AFTER_LINE_END.split(source)
    line_starts = list(accumulate(map(len, source_lines), initial=0))

    def offset_of(position: dict[str, int]) -> int:
        # Stryker counts lines from 0, and columns in UTF-16 units of two bytes.
        encoded_line = source_lines[position["line"]].encode("utf-16-le")
        text_before = encoded_line[: 2 * position["column"]].decode("utf-16-le")
        return line_starts[position["line"]] + len(text_before)

    edits_by_line = defaultdict(list)
    for mutant in sorted(mutants, key=_priority):
        start = offset_of(mutant["location"]["start"])
        end = offset_of(mutant["location"]["end"])
        text = mutant["replacement"]
        if mutant["mutatorName"] == "LogicalOperator":
            # `a && b && c` with `a || b` inside it would regroup.
            text = f"({text})"
        edit = edit_of(path, source, start, end, text, mutant["mutatorName"])
        if edit and edit.mutant.line in lines:
            edits_by_line[edit.mutant.line].append(edit)
    return best_of_each_line(edits_by_line)


def _priority(mutant: dict[str, Any]) -> int:
    """Return a number that is lower for the mutants that are more worth running."""
    name = mutant["mutatorName"]
    if name in _FIRST:
        return _FIRST.index(name)
    if name in _LAST:
        return len(_FIRST) + 1
    return len(_FIRST)
