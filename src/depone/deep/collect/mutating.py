"""Mutants of Python source, made by cosmic-ray's operators. Depone only chooses among them."""

import copy
from collections import defaultdict
from collections.abc import Collection, Iterator
from itertools import accumulate
from typing import Any

from cosmic_ray.operators.provider import OperatorProvider
from parso.grammar import load_grammar
from parso.utils import split_lines

from depone.deep.collect.edits import PER_LINE, Edit, edit_of

_SWAPS = {
    "Comparison": "Lt_LtE LtE_Lt Gt_GtE GtE_Gt Eq_NotEq NotEq_Eq Is_IsNot IsNot_Is",
    "Binary": "Add_Sub Sub_Add Mul_Div Div_Mul FloorDiv_Div Mod_FloorDiv Pow_Mul LShift_RShift RShift_LShift "
    "BitOr_BitAnd BitAnd_BitOr BitXor_BitAnd",
    "Unary": "Delete_Not Delete_USub Delete_Invert",
}
# Boundaries first, since they are what tests most often miss. Each site gets the one mutant nearest to the code.
_OPERATORS = (
    *(f"Replace{kind}Operator_{swap}" for kind, swaps in _SWAPS.items() for swap in swaps.split()),
    *("ReplaceAndWithOr", "ReplaceOrWithAnd", "ReplaceTrueWithFalse", "ReplaceFalseWithTrue", "NumberReplacer"),
    *("ReplaceBreakWithContinue", "ReplaceContinueWithBreak", "AddNot", "ZeroIterationForLoop", "ExceptionReplacer"),
)


def of_lines(path: str, source: str, lines: Collection[int]) -> list[Edit]:
    """Up to three for each line. Whether one compiles is for its run to find out."""
    provider = OperatorProvider()
    operators = [(name, provider[name]()) for name in _OPERATORS]
    starts = [0, *accumulate(map(len, split_lines(source, keepends=True)))]
    found: dict[int, list[tuple[int, int, Edit]]] = defaultdict(list)
    for node in _nodes(load_grammar().parse(source), set(lines)):
        for order, (name, operator) in enumerate(operators):
            for index, (position, _) in enumerate(operator.mutation_positions(node)):
                if node.type == "number" and index:
                    break
                twin = copy.deepcopy(node, {id(node.parent): node.parent})
                first, last, text = _difference(node, operator.mutate(twin, index))
                edit = edit_of(path, source, starts[first[0] - 1] + first[1], starts[last[0] - 1] + last[1], text, name)
                if edit and edit.mutant.line in lines:
                    found[edit.mutant.line].append((order, position[1], edit))
    return [
        Edit(edit.mutant, edit.start, edit.end, edit.text, rank)
        for line in sorted(found)
        for rank, (_, _, edit) in enumerate(sorted(found[line], key=lambda entry: entry[:2])[:PER_LINE])
    ]


def _difference(old: Any, new: Any) -> tuple[tuple[int, int], tuple[int, int], str]:
    """The tokens that an operator replaced, and with what. It also drops line breaks, which must stay."""
    before, after = list(_leaves(old)), [leaf.value.strip() for leaf in _leaves(new)]
    while before[1:] and after and before[0].value == after[0]:
        del before[0], after[0]
    following = None
    while before and after and before[-1].value == after[-1]:
        following = before.pop()
        after.pop()
    text = " ".join(after)
    if not before and following:
        return following.start_pos, following.start_pos, f"{text} "
    end = before[-1].end_pos
    return (
        before[0].start_pos,
        following.start_pos if following and not text and following.line == end[0] else end,
        text,
    )


def _leaves(node: Any) -> Iterator[Any]:
    for child in getattr(node, "children", ()):
        yield from _leaves(child)
    if not hasattr(node, "children") and node.value.strip():
        yield node


def _nodes(root: Any, lines: set[int]) -> Iterator[Any]:
    """Those that touch one of the lines, outside annotations, overloads and `if TYPE_CHECKING`."""
    pending = [root]
    while pending:
        node = pending.pop()
        if lines.isdisjoint(range(node.start_pos[0], node.end_pos[0] + 1)) or _only_for_types(node):
            continue
        yield node
        pending += getattr(node, "children", ())


def _only_for_types(node: Any) -> bool:
    before = node.get_previous_sibling() if node.parent else None
    if before is not None and (before == "->" or (before == ":" and node.parent.type in ("tfpdef", "annassign"))):
        return True
    head = node.children[node.type == "if_stmt"].get_code().strip() if node.type in ("if_stmt", "decorated") else ""
    return bool(head.endswith(("TYPE_CHECKING", "overload", '"__main__"', "'__main__'")))
