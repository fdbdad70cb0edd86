"""Mutants of Python source, made by cosmic-ray's operators on parso's trees. Depone only chooses among them."""

import copy
from collections import defaultdict
from collections.abc import Collection, Iterator
from itertools import accumulate
from typing import Any, NamedTuple

from cosmic_ray.operators.provider import OperatorProvider
from parso.grammar import load_grammar
from parso.utils import split_lines

from depone.deep.collect.edits import Edit, best_of_each_line, edit_of

# Boundaries come first, since they are what tests most often miss.
# Each operator in the code gets only the one mutant that is nearest to it.
_OPERATORS = (
    "ReplaceComparisonOperator_Lt_LtE",
    "ReplaceComparisonOperator_LtE_Lt",
    "ReplaceComparisonOperator_Gt_GtE",
    "ReplaceComparisonOperator_GtE_Gt",
    "ReplaceComparisonOperator_Eq_NotEq",
    "ReplaceComparisonOperator_NotEq_Eq",
    "ReplaceComparisonOperator_Is_IsNot",
    "ReplaceComparisonOperator_IsNot_Is",
    "ReplaceBinaryOperator_Add_Sub",
    "ReplaceBinaryOperator_Sub_Add",
    "ReplaceBinaryOperator_Mul_Div",
    "ReplaceBinaryOperator_Div_Mul",
    "ReplaceBinaryOperator_FloorDiv_Div",
    "ReplaceBinaryOperator_Mod_FloorDiv",
    "ReplaceBinaryOperator_Pow_Mul",
    "ReplaceBinaryOperator_LShift_RShift",
    "ReplaceBinaryOperator_RShift_LShift",
    "ReplaceBinaryOperator_BitOr_BitAnd",
    "ReplaceBinaryOperator_BitAnd_BitOr",
    "ReplaceBinaryOperator_BitXor_BitAnd",
    "ReplaceUnaryOperator_Delete_Not",
    "ReplaceUnaryOperator_Delete_USub",
    "ReplaceUnaryOperator_Delete_Invert",
    "ReplaceAndWithOr",
    "ReplaceOrWithAnd",
    "ReplaceTrueWithFalse",
    "ReplaceFalseWithTrue",
    "NumberReplacer",
    "ReplaceBreakWithContinue",
    "ReplaceContinueWithBreak",
    "AddNot",
    "ZeroIterationForLoop",
    "ExceptionReplacer",
)
# An `if` whose condition ends so, or a definition whose decorator does, is never run by tests.
_NEVER_RUN_ENDINGS = ("TYPE_CHECKING", "overload", '"__main__"', "'__main__'")


class _Replacement(NamedTuple):
    """A span and its new text. A position is a line, counted from 1, and a column."""

    start: tuple[int, int]
    end: tuple[int, int]
    text: str


class _Proposal(NamedTuple):
    operator_index: int
    column: int
    edit: Edit


def of_lines(path: str, source: str, lines: Collection[int]) -> list[Edit]:
    """Return up to three mutants for each of the lines. Whether one compiles is for its run to find out."""
    provider = OperatorProvider()
    operators = [provider[name]() for name in _OPERATORS]
    line_lengths = [len(line) for line in split_lines(source, keepends=True)]
    line_starts = list(accumulate(line_lengths, initial=0))

    def offset_of(position: tuple[int, int]) -> int:
        line, column = position
        return line_starts[line - 1] + column

    proposals = []
    for node in _nodes_on(load_grammar().parse(source), set(lines)):
        for index, operator in enumerate(operators):
            for column, (start, end, text) in _mutations(operator, node):
                edit = edit_of(path, source, offset_of(start), offset_of(end), text, _OPERATORS[index])
                if edit and edit.mutant.line in lines:
                    proposals.append(_Proposal(index, column, edit))

    proposals.sort(key=lambda proposal: (proposal.operator_index, proposal.column))
    edits_by_line = defaultdict(list)
    for proposal in proposals:
        edits_by_line[proposal.edit.mutant.line].append(proposal.edit)
    return best_of_each_line(edits_by_line)


def _mutations(operator: Any, node: Any) -> Iterator[tuple[int, _Replacement]]:
    """Yield the column and the replacement of each mutation that an operator makes of a node."""
    for index, (position, _) in enumerate(operator.mutation_positions(node)):
        if node.type == "number" and index > 0:
            break  # One mutant of a number is enough.
        # An operator changes its node in place. The copy shares the parent, or the whole tree would be copied.
        node_copy = copy.deepcopy(node, {id(node.parent): node.parent})
        yield position[1], _replacement(node, operator.mutate(node_copy, index))


def _replacement(old: Any, new: Any) -> _Replacement:
    """Return the tokens that an operator replaced, and with what.

    The new node's own text cannot be used, since an operator also drops line breaks, which must stay.
    """
    old_tokens = list(_tokens(old))
    new_words = [token.value.strip() for token in _tokens(new)]
    # Drop what both begin with, but keep one old token to give the position.
    while len(old_tokens) > 1 and new_words and old_tokens[0].value == new_words[0]:
        del old_tokens[0]
        del new_words[0]
    # Drop what both end with.
    following = None
    while old_tokens and new_words and old_tokens[-1].value == new_words[-1]:
        following = old_tokens.pop()
        new_words.pop()

    text = " ".join(new_words)
    if not old_tokens and following:
        # Nothing is replaced: the text is inserted.
        return _Replacement(following.start_pos, following.start_pos, f"{text} ")
    end = old_tokens[-1].end_pos
    if not text and following and following.line == end[0]:
        # A deletion takes the space after it along.
        end = following.start_pos
    return _Replacement(old_tokens[0].start_pos, end, text)


def _tokens(node: Any) -> Iterator[Any]:
    """Yield the leaves of a node, except for blank ones."""
    if hasattr(node, "children"):
        for child in node.children:
            yield from _tokens(child)
    elif node.value.strip():
        yield node


def _nodes_on(root: Any, lines: set[int]) -> Iterator[Any]:
    """Yield the nodes that touch one of the lines, outside annotations and code that tests never run."""
    pending = [root]
    while pending:
        node = pending.pop()
        own_lines = range(node.start_pos[0], node.end_pos[0] + 1)
        if lines.isdisjoint(own_lines) or _is_annotation(node) or _is_never_run(node):
            continue
        yield node
        pending += getattr(node, "children", ())


def _is_annotation(node: Any) -> bool:
    if not node.parent:
        return False
    previous = node.get_previous_sibling()
    if previous == "->":
        return True
    # In parso's grammar, `tfpdef` is an annotated parameter and `annassign` an annotated assignment.
    return previous == ":" and node.parent.type in ("tfpdef", "annassign")


def _is_never_run(node: Any) -> bool:
    if node.type == "if_stmt":
        head = node.children[1]  # The condition.
    elif node.type == "decorated":
        head = node.children[0]  # The decorators.
    else:
        return False
    code: str = head.get_code()
    return code.strip().endswith(_NEVER_RUN_ENDINGS)
