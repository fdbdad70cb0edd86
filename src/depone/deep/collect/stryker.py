"""Mutants of JavaScript and TypeScript, made by the project's own Stryker."""

import json
import re
from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from itertools import accumulate
from pathlib import Path
from typing import Any

from depone.core import limits
from depone.core.runs import Problem, Selection
from depone.deep.collect.edits import PER_LINE, Edit, edit_of
from depone.deep.collect.engine_job import PROBES
from depone.languages.job import last_words, read_report
from depone.languages.suites import Suite
from depone.testrun.collect.executor import SuiteExecutor

# Boundaries first, as for Python. Texts come last, since most are messages.
_ORDER = ("EqualityOperator", "ArithmeticOperator", "LogicalOperator", "BooleanLiteral", "ConditionalExpression")
_LAST = ("StringLiteral", "BlockStatement")


@dataclass(frozen=True)
class Reach:
    """A coverage report says whether a line runs, and not in which test, so every mutant meets the whole suite."""

    uncovered: Collection[int]

    def runs(self, line: int) -> bool:
        return line not in self.uncovered

    def selection(self, line: int) -> Selection:
        return None


def find(folder: Path) -> Path | None:
    """pnpm keeps the instrumenter beside the real folder of `core`."""
    for parent in (folder, *folder.parents):
        core = parent / "node_modules/@stryker-mutator/core"
        for home in (core, core.resolve().parent.parent.parent):
            if (entry := home / "node_modules/@stryker-mutator/instrumenter/dist/src/index.js").is_file():
                return entry
    return None


def of_lines(
    suite_executor: SuiteExecutor,
    suite: Suite,
    tree: str,
    entry: Path,
    sources: Mapping[str, str],
    lines: Mapping[str, Collection[int]],
) -> dict[str, list[Edit]] | Problem:
    """A file that Stryker cannot parse is left out. A `Stryker disable` comment excuses nothing."""
    tools = suite_executor.toolchain(suite)
    if isinstance(tools, Problem):
        return tools
    with suite_executor.job(suite, tools, tree, None, limits.SCANNER_SECONDS) as job:
        order, answer = job.out / "order.json", job.out / "answer.json"
        order.write_text(json.dumps({"instrumenter": str(entry), "sources": sources}), encoding="utf-8")
        finished = job.start([tools.program, str(PROBES / "depone_stryker.mjs"), str(order), str(answer)], {})
        found = json.loads(read_report(answer) or "null")
    if found is None:
        detail = f"Stryker did not run: {last_words(finished.output)[:200]}"
        return Problem(kind="unavailable", detail=detail, remedy="Use a Node that this version of Stryker supports.")
    return {path: _edits(path, sources[path], mutants, lines[path]) for path, mutants in found.items()}


def _edits(path: str, source: str, mutants: list[dict[str, Any]], lines: Collection[int]) -> list[Edit]:
    rows = re.split(r"(?<=[\n\r\u2028\u2029])", source)
    starts = [0, *accumulate(map(len, rows))]

    def offset(at: dict[str, int]) -> int:
        """Stryker counts columns in UTF-16."""
        return starts[at["line"]] + len(rows[at["line"]].encode("utf-16-le")[: 2 * at["column"]].decode("utf-16-le"))

    def turn(mutant: dict[str, Any]) -> int:
        name = mutant["mutatorName"]
        return _ORDER.index(name) if name in _ORDER else len(_ORDER) + (name in _LAST)

    found = defaultdict(list)
    for mutant in sorted(mutants, key=turn):
        start, end, text = offset(mutant["location"]["start"]), offset(mutant["location"]["end"]), mutant["replacement"]
        if mutant["mutatorName"] == "LogicalOperator":  # `a && b && c` with `a || b` inside it would regroup.
            text = f"({text})"
        edit = edit_of(path, source, start, end, text, mutant["mutatorName"])
        if edit and edit.mutant.line in lines:
            found[edit.mutant.line].append(edit)
    return [replace(edit, rank=rank) for line in sorted(found) for rank, edit in enumerate(found[line][:PER_LINE])]
