"""Finds the branches and tables in which source recognises a literal input."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, product

from depone.languages.sketch import LITERALS, Part, Sketch, called_name, parameters_of, statements_of
from depone.testrun.rules.heuristics.code import following

_COMPARING_CALLS = frozenset(
    {"equal", "equals", "isequal", "deepequal", "isdeepstrictequal", "equalfold", "is", "isclose", "array_equal"}
    | {"startswith", "endswith", "hasprefix", "hassuffix", "includes", "contains", "has"}
)
_MEMBERSHIP_CALLS = ("includes", "contains", "has")
_MEASURES = ("len", "length", "size", "type", "count", "indexOf", "typeof")
_MOST_ALTERNATIVES = 200


@dataclass(frozen=True)
class Match:
    """An expression of the source, and the literals that it is compared with or looked up by."""

    subject: Part
    literals: tuple[Part, ...]


@dataclass(frozen=True)
class Shortcut:
    """One input that the source recognises.

    `answer` holds the literals of the result, and is None if that is computed. `table` is the table that the entry
    lies in, and is None for a branch.
    """

    part: Part
    function: Part
    matches: tuple[Match, ...]
    answer: tuple[Part, ...] | None
    table: Part | None = None


def shortcuts_in(sketch: Sketch) -> Iterator[Shortcut]:
    """Yield every branch and table entry that a function takes for one fixed input."""
    yield from _branches(sketch)
    seen = set()
    for table, key, rows in _lookups(sketch):
        function = key.enclosing("function")
        if table in seen or function is None or not _is_input(key, sketch):
            continue
        seen.add(table)
        for row, inputs, result in rows:
            literals, answer = _fixed(inputs, sketch), _fixed(result, sketch)
            if literals and answer is not None:
                yield Shortcut(row, function, (Match(key, literals),), answer, table)


def _branches(sketch: Sketch) -> Iterator[Shortcut]:
    for branch in sketch.all("if", "choice"):
        function = branch.enclosing("function")
        if function is None:
            continue
        for holds, taken in ((True, branch.parts[1]), (False, _otherwise(branch))):
            alternatives = _alternatives(branch.parts[0], holds, sketch)
            if taken is None or not alternatives:
                continue
            result = [taken] if branch.kind == "choice" else _result_of(taken)
            for matches in alternatives if result else ():
                answer = _fixed(result, sketch)
                # After `if x != 5: return ...`, computing is the ordinary thing to do.
                if holds or answer is not None:
                    yield Shortcut(branch, function, matches, answer)


def _otherwise(branch: Part) -> Part | None:
    """Return what runs only when a branch's condition is false."""
    if len(branch.parts) > 2:
        return branch.parts[2]
    statements = statements_of(branch.parts[1])
    if statements and statements[-1].kind in ("return", "raise"):
        return following(branch)
    return None


def _result_of(block: Part) -> Sequence[Part]:
    """Return the values that a block returns, or else the last that it assigns."""
    statements = statements_of(block)
    for statement in statements:
        if statement.kind == "return":
            return statement.parts
    assignments = [statement for statement in statements if statement.kind == "assign"]
    return assignments[-1].parts[1:] if assignments else ()


def _fixed(values: Sequence[Part], sketch: Sketch) -> tuple[Part, ...] | None:
    literals = []
    for value in values:
        found = [value] if value.kind == "label" else sketch.constant(value)
        if found is None:
            return None
        literals += found
    return tuple(literals)


def _alternatives(condition: Part, holds: bool, sketch: Sketch) -> list[tuple[Match, ...]]:
    """Return each set of matches with literals that makes a condition true, or with `holds` unset makes it false."""
    if condition.kind == "name":
        condition = sketch.value_of(condition)
        if any(part.kind == "name" and sketch.value_of(part).kind == "operator" for part in condition.parts):
            # Following names twice could go round in a circle.
            return []
    if condition.matches("operator", "not"):
        return _alternatives(condition.parts[0], not holds, sketch)
    if condition.matches("operator", "and", "or"):
        sides = [_alternatives(operand, holds, sketch) for operand in condition.parts]
        if (condition.text == "or") == holds:
            return [matches for side in sides for matches in side]
        combined = islice(product(*filter(None, sides)), _MOST_ALTERNATIVES)
        return [sum(combination, ()) for combination in combined if combination]
    if condition.matches("operator", "==" if holds else "!="):
        return _compared(condition.parts, sketch, any_item=False)
    if condition.matches("operator", "in" if holds else "not in"):
        return _compared(condition.parts, sketch, any_item=True)
    if holds and condition.kind == "call" and called_name(condition).lower() in _COMPARING_CALLS:
        operands = (*condition.parts[0].parts, *condition.parts[1:])[-2:]
        return _compared(operands, sketch, any_item=called_name(condition).lower() in _MEMBERSHIP_CALLS)
    return []


def _compared(operands: Sequence[Part], sketch: Sketch, *, any_item: bool) -> list[tuple[Match, ...]]:
    """Return the matches of an input with a fixed value, or with `any_item` those with each of its items."""
    if len(operands) != 2:
        return []
    for subject, other in (operands, operands[::-1]):
        fixed = _unwrapped(other, sketch)
        if fixed.kind == "mapping" and any_item:
            continue
        items = fixed.parts if any_item and fixed.kind == "list" else (fixed,)
        values = [_fixed([item], sketch) for item in items[:_MOST_ALTERNATIVES]]
        if any(values) and _is_input(subject, sketch):
            return [(Match(subject, literals),) for literals in values if literals]
    return []


def _unwrapped(part: Part, sketch: Sketch) -> Part:
    """Return the value behind a name, and inside a call such as `new Map(...)` or `frozenset(...)`."""
    value = sketch.value_of(part)
    wrappers = ("Map", "Set", "dict", "set", "frozenset", "tuple", "freeze", "MappingProxyType", "stringify")
    if value.kind == "call" and len(value.parts) == 2 and called_name(value) in wrappers:
        return sketch.value_of(value.parts[1])
    return value


def _is_input(subject: Part, sketch: Sketch) -> bool:
    """Return whether an expression is a function's input itself, and not a measure or a remainder of it."""
    value = sketch.value_of(subject)
    measure = called_name(value) if value.kind == "call" else value.text
    if value.kind in LITERALS or (value.kind != "name" and measure in _MEASURES):
        return False
    if value.kind == "operator" and value.text not in ("+", "or", "??"):
        return False
    functions = [holder for holder in subject.ancestors() if holder.kind == "function"]
    parameters = {name for function in functions for name in parameters_of(function)}
    is_in_method = any("method" in function.tags for function in functions)
    for part in sketch.trace(subject):
        if (part.kind == "name" and part.text in parameters) or (part.kind == "member" and is_in_method):
            return True
    return False


_Row = tuple[Part, Sequence[Part], Sequence[Part]]


def _lookups(sketch: Sketch) -> Iterator[tuple[Part, Part, Iterator[_Row]]]:
    """Yield each table that is searched, the key that is sought, and the rows with their inputs and results."""
    for lookup in sketch.all("index", "call", "loop"):
        if lookup.kind == "index":
            holder, key = lookup.parts
        elif lookup.kind == "call" and called_name(lookup) == "get" and len(lookup.parts) > 1 and lookup.parts[0].parts:
            holder, key = lookup.parts[0].parts[0], lookup.parts[1]
        else:
            yield from _searches(lookup, sketch)
            continue
        table = _unwrapped(holder, sketch)
        is_map = table.kind == "mapping" or (table.kind == "list" and lookup.kind == "call")
        if is_map:
            yield table, key, _rows(table, flatten=_is_indexed_again(lookup))
        if holder.kind == "name" and table.kind in ("mapping", "list", "call") and key.kind not in LITERALS:
            yield sketch.value_of(holder).parent or table, key, _filled_rows(holder, sketch)


def _is_indexed_again(lookup: Part) -> bool:
    """Return whether a lookup is the first of two, as in `table[a][b]`."""
    outer = lookup.parent
    if outer is None or outer.kind != "index" or outer.parts[0] is not lookup:
        return False
    return outer.parts[1].kind not in LITERALS


def _searches(search: Part, sketch: Sketch) -> Iterator[tuple[Part, Part, Iterator[_Row]]]:
    """Yield the table of a loop, or of a call of `find`, that compares each row with an input."""
    if search.kind == "loop":
        holder, body = search.parts[1:3]
    elif called_name(search) == "find" and len(search.parts) == 2 and search.parts[0].parts:
        holder, body = search.parts[0].parts[0], search.parts[1]
    else:
        return
    if holder.kind == "call" and called_name(holder) in ("items", "entries"):
        operands = (*holder.parts[0].parts, *holder.parts[1:])
        if not operands:
            return
        holder = operands[-1]
    table = sketch.value_of(holder)
    function = search.enclosing("function")
    if table.kind not in ("list", "mapping") or function is None:
        return
    for comparison in body.find("operator"):
        for side in comparison.parts if comparison.text == "==" else ():
            if side.kind == "name" and side.text in parameters_of(function):
                yield table, side, _rows(table, flatten=False)


def _rows(table: Part, *, flatten: bool) -> Iterator[_Row]:
    for row in table.parts:
        if row.kind not in ("pair", "list", "mapping") or len(row.parts) < 2:
            continue
        *inputs, result = row.parts
        if flatten and result.kind == "mapping":
            for inner, more_inputs, inner_result in _rows(result, flatten=False):
                yield inner, [*inputs, *more_inputs], inner_result
        else:
            yield row, inputs, [result]


def _filled_rows(name: Part, sketch: Sketch) -> Iterator[_Row]:
    """Yield the rows that are put in one at a time, as by `known[200] = 3` or `known.set(200, 3)`."""
    for use in sketch.uses(name.text):
        access = use.parent
        statement = access.parent if access else None
        if access is None or statement is None or statement.parts[0] is not access:
            continue
        if access.kind == "index" and statement.kind == "assign":
            yield statement, access.parts[1:], statement.parts[1:]
        elif access.matches("member", "set") and len(statement.parts) == 3:
            yield statement, statement.parts[1:2], statement.parts[2:]
