"""Finds the branches and tables in which source recognises a literal input."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice, product

from depone.languages.sketch import LITERALS, Part, Sketch, called_name, parameters_of, statements_of
from depone.testrun.rules.heuristics.code import following, operands_of

_COMPARING_CALLS = frozenset(
    {"equal", "equals", "isequal", "deepequal", "isdeepstrictequal", "equalfold", "is", "isclose", "array_equal"}
    | {"startswith", "endswith", "hasprefix", "hassuffix", "includes", "contains", "has"}
)
_MEMBERSHIP_CALLS = ("includes", "contains", "has")
_MEASURES = ("len", "length", "size", "type", "count", "indexOf", "typeof")
_WRAPPERS = ("Map", "Set", "dict", "set", "frozenset", "tuple", "freeze", "MappingProxyType", "stringify")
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


@dataclass(frozen=True)
class _Row:
    """One entry of a table, with the expressions of its inputs and of its result."""

    part: Part
    inputs: Sequence[Part]
    result: Sequence[Part]


@dataclass(frozen=True)
class _Lookup:
    """A table that is searched for a key. Its rows are read only when they are needed."""

    table: Part
    key: Part
    rows: Iterator[_Row]


def shortcuts_in(sketch: Sketch) -> Iterator[Shortcut]:
    """Yield every branch and table entry that a function takes for one fixed input."""
    for branch in sketch.all("if", "choice"):
        yield from _shortcuts_of_branch(branch, sketch)
    seen = set()
    for lookup in _lookups(sketch):
        function = lookup.key.enclosing("function")
        if lookup.table in seen or function is None or not _is_input(lookup.key, sketch):
            continue
        seen.add(lookup.table)
        for row in lookup.rows:
            literals = _fixed(row.inputs, sketch)
            answer = _fixed(row.result, sketch)
            if literals and answer is not None:
                yield Shortcut(row.part, function, (Match(lookup.key, literals),), answer, lookup.table)


def _shortcuts_of_branch(branch: Part, sketch: Sketch) -> Iterator[Shortcut]:
    """Yield a shortcut for each fixed input that leads to a result on one side of a branch."""
    function = branch.enclosing("function")
    if function is None:
        return
    for holds, taken in ((True, branch.parts[1]), (False, _otherwise(branch))):
        alternatives = _alternatives(branch.parts[0], holds, sketch)
        if taken is None or not alternatives:
            continue
        result = [taken] if branch.kind == "choice" else _result_of(taken)
        if not result:
            continue
        answer = _fixed(result, sketch)
        if answer is None and not holds:
            # After `if x != 5: return ...`, computing is the ordinary thing to do.
            continue
        for matches in alternatives:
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
    if not assignments:
        return ()
    return assignments[-1].parts[1:]


def _fixed(values: Sequence[Part], sketch: Sketch) -> tuple[Part, ...] | None:
    """Return the literals that make up some values, or None if one of them is computed."""
    literals = []
    for value in values:
        if value.kind == "label":
            literals.append(value)
            continue
        found = sketch.constant(value)
        if found is None:
            return None
        literals.extend(found)
    return tuple(literals)


def _alternatives(condition: Part, holds: bool, sketch: Sketch) -> list[tuple[Match, ...]]:
    """Return each set of matches with literals that makes a condition true, or with `holds` unset makes it false."""
    if condition.kind == "name":
        condition = sketch.value_of(condition)
        names = [part for part in condition.walk() if part.kind == "name"]
        if any(sketch.value_of(name).matches("operator", "not", "and", "or") for name in names):
            # Following names twice could go round in a circle.
            return []
    if condition.matches("operator", "not"):
        return _alternatives(condition.parts[0], not holds, sketch)
    if condition.matches("operator", "and", "or"):
        return _joined_alternatives(condition, holds, sketch)
    equality = "==" if holds else "!="
    if condition.matches("operator", equality):
        return _compared(condition.parts, sketch, any_item=False)
    membership = "in" if holds else "not in"
    if condition.matches("operator", membership):
        return _compared(condition.parts, sketch, any_item=True)
    if holds and condition.kind == "call":
        name = called_name(condition).lower()
        if name in _COMPARING_CALLS:
            return _compared(operands_of(condition)[-2:], sketch, any_item=name in _MEMBERSHIP_CALLS)
    return []


def _joined_alternatives(condition: Part, holds: bool, sketch: Sketch) -> list[tuple[Match, ...]]:
    """Return what `_alternatives` does, for an `and` or an `or`."""
    sides = [_alternatives(operand, holds, sketch) for operand in condition.parts]
    sides = [side for side in sides if side]
    if not sides:
        return []
    # One operand is enough to make an `or` true, or an `and` false.
    one_is_enough = "or" if holds else "and"
    if condition.text == one_is_enough:
        return list(chain.from_iterable(sides))
    alternatives = []
    for combination in islice(product(*sides), _MOST_ALTERNATIVES):
        alternatives.append(tuple(chain.from_iterable(combination)))
    return alternatives


def _compared(operands: Sequence[Part], sketch: Sketch, *, any_item: bool) -> list[tuple[Match, ...]]:
    """Return the matches of an input with a fixed value, or with `any_item` those with each of its items."""
    if len(operands) != 2:
        return []
    left, right = operands
    for subject, other in ((left, right), (right, left)):
        fixed = _unwrapped(other, sketch)
        if any_item and fixed.kind == "mapping":
            continue  # This is a table, and its lookup counts.
        items: Sequence[Part] = [fixed]
        if any_item and fixed.kind == "list":
            items = fixed.parts[:_MOST_ALTERNATIVES]
        values = [_fixed([item], sketch) for item in items]
        if any(values) and _is_input(subject, sketch):
            return [(Match(subject, literals),) for literals in values if literals]
    return []


def _unwrapped(part: Part, sketch: Sketch) -> Part:
    """Return the value behind a name, and inside a call such as `new Map(...)` or `frozenset(...)`."""
    value = sketch.value_of(part)
    if value.kind == "call" and len(value.parts) == 2 and called_name(value) in _WRAPPERS:
        return sketch.value_of(value.parts[1])
    return value


def _is_input(subject: Part, sketch: Sketch) -> bool:
    """Return whether an expression is a function's input itself, and not a measure or a remainder of it."""
    value = sketch.value_of(subject)
    if value.kind in LITERALS or _is_derived(value):
        return False
    functions = [holder for holder in subject.ancestors() if holder.kind == "function"]
    parameters = set()
    for function in functions:
        parameters.update(parameters_of(function))
    is_in_method = any("method" in function.tags for function in functions)
    for part in sketch.trace(subject):
        if part.kind == "name" and part.text in parameters:
            return True
        # The fields of its object are a method's inputs too.
        if part.kind == "member" and is_in_method:
            return True
    return False


def _is_derived(value: Part) -> bool:
    """Return whether a value is a measure or a calculation, which many inputs share."""
    if value.kind == "call":
        return called_name(value) in _MEASURES
    if value.kind == "operator":
        # These only join inputs into a key, or give one a default.
        return value.text not in ("+", "or", "??")
    return value.kind != "name" and value.text in _MEASURES


def _lookups(sketch: Sketch) -> Iterator[_Lookup]:
    """Yield each search of a table: by an index, by `get`, by `find` or by a loop."""
    for part in sketch.all("index", "call", "loop"):
        if part.kind == "index":
            holder, key = part.parts
            yield from _lookups_by_key(part, holder, key, sketch)
        elif part.kind == "loop":
            holder, body = part.parts[1:3]
            yield from _searches(part, holder, body, sketch)
        elif _is_method_call(part, "get"):
            yield from _lookups_by_key(part, part.parts[0].parts[0], part.parts[1], sketch)
        elif _is_method_call(part, "find") and len(part.parts) == 2:
            yield from _searches(part, part.parts[0].parts[0], part.parts[1], sketch)


def _is_method_call(call: Part, name: str) -> bool:
    """Return whether a call is `receiver.name(...)`, with at least one argument."""
    return called_name(call) == name and bool(call.parts[0].parts) and len(call.parts) > 1


def _lookups_by_key(access: Part, holder: Part, key: Part, sketch: Sketch) -> Iterator[_Lookup]:
    """Yield the table of `holder[key]` or `holder.get(key)`: as it is written, and as it is filled later."""
    table = _unwrapped(holder, sketch)
    # A list that has `get` is the list of pairs in `new Map([...])`.
    if table.kind == "mapping" or (table.kind == "list" and access.kind == "call"):
        yield _Lookup(table, key, _rows(table, flatten=_is_indexed_again(access)))
    if holder.kind == "name" and table.kind in ("mapping", "list", "call") and key.kind not in LITERALS:
        # The assignment stands for the rows that are put in later, so that they count as a table of their own.
        assignment = sketch.value_of(holder).parent
        yield _Lookup(assignment or table, key, _filled_rows(holder, sketch))


def _is_indexed_again(lookup: Part) -> bool:
    """Return whether a lookup is the first of two, as in `table[a][b]`."""
    outer = lookup.parent
    if outer is None or outer.kind != "index" or outer.parts[0] is not lookup:
        return False
    return outer.parts[1].kind not in LITERALS


def _searches(search: Part, holder: Part, body: Part, sketch: Sketch) -> Iterator[_Lookup]:
    """Yield the table that a loop or a call of `find` goes through, if its body compares something with an input."""
    if holder.kind == "call" and called_name(holder) in ("items", "entries"):
        # This is `table.items()` or `Object.entries(table)`. A bare `items()` names no table.
        operands = operands_of(holder)
        if not operands:
            return
        holder = operands[-1]
    table = sketch.value_of(holder)
    function = search.enclosing("function")
    if table.kind not in ("list", "mapping") or function is None:
        return
    for comparison in body.find("operator"):
        if comparison.text != "==":
            continue
        for side in comparison.parts:
            if side.kind == "name" and side.text in parameters_of(function):
                yield _Lookup(table, side, _rows(table, flatten=False))


def _rows(table: Part, *, flatten: bool) -> Iterator[_Row]:
    """Yield a table's rows, whose last item is the result. With `flatten`, a table in a row gives its own rows."""
    for row in table.parts:
        if row.kind not in ("pair", "list", "mapping") or len(row.parts) < 2:
            continue
        *inputs, result = row.parts
        if flatten and result.kind == "mapping":
            for inner in _rows(result, flatten=False):
                yield _Row(inner.part, [*inputs, *inner.inputs], inner.result)
        else:
            yield _Row(row, inputs, [result])


def _filled_rows(name: Part, sketch: Sketch) -> Iterator[_Row]:
    """Yield the rows that are put in one at a time, as by `known[200] = 3` or `known.set(200, 3)`."""
    for use in sketch.uses(name.text):
        access = use.parent
        if access is None:
            continue
        statement = access.parent
        if statement is None or statement.parts[0] is not access:
            continue
        if access.kind == "index" and statement.kind == "assign":
            yield _Row(statement, access.parts[1:], statement.parts[1:])
        elif access.matches("member", "set") and len(statement.parts) == 3:
            _, key, value = statement.parts
            yield _Row(statement, [key], [value])
