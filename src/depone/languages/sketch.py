"""A syntax tree with the same few shapes in every language, so that a heuristic is written once.

| Kind | `text` | `parts` |
|---|---|---|
| string, number, keyword | The value. Keywords are `true`, `false` and `null`. | |
| name, label | The identifier. A label is the name of a field or of a keyword argument. | |
| member | The member's name | The object |
| index | | The object, the key |
| call | A test's title, if the call declares one | What is called, then the arguments |
| list, mapping | | The items, or the pairs |
| pair | | The key, the value |
| operator | Python's spelling: `==`, `in`, `and`, `not` | The operands |
| function | Its name, or the name that it is assigned to | A list of parameters, the body, any decorators |
| class | Its name | A list of bases, the body |
| if, choice | | The condition, then one or two branches. A choice is an expression. |
| assign | | The target, the value |
| loop | | The target, what it runs over, the body |
| try | | The body, the handlers, any other blocks |
| handler | The name given to the error | The body |
| import | The name that it binds | A string: what is imported |
| block, return, raise, assert, export, other | | Whatever lies inside |

A `switch` or `match` becomes a block of `if` parts, one for each case.
"""

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator
from functools import cached_property
from itertools import pairwise
from typing import Literal

Kind = Literal[
    "string", "number", "keyword", "name", "label", "member", "index", "call", "list", "mapping", "pair", "operator",
    "function", "class", "if", "choice", "assign", "loop", "try", "handler", "import",
    "block", "return", "raise", "assert", "export", "other",
]  # fmt: skip
# A broad handler catches every error. A group holds tests. A decorated function may be called without being named.
Tag = Literal["method", "private", "decorated", "broad", "test", "group"]

LITERALS = ("string", "number", "keyword")
# Following names further than this finds little, and the bound keeps the work linear.
_MOST_TRACED_PARTS = 200


class Part:
    """One node of a sketch."""

    __slots__ = ("kind", "last_line", "line", "next", "parent", "parts", "previous", "tags", "text")

    def __init__(self, kind: Kind, lines: tuple[int, int], parts: Iterable["Part"] = (), text: str = "") -> None:
        self.kind = kind
        self.line, self.last_line = lines
        self.parts = tuple(parts)
        self.text = text
        self.tags: tuple[Tag, ...] = ()
        self.parent: Part | None = None
        # The statements before and after this one, in the same block.
        self.previous: Part | None = None
        self.next: Part | None = None
        if kind == "block":
            for earlier, later in pairwise(self.parts):
                earlier.next = later
                later.previous = earlier
        for part in self.parts:
            # A part that is shared, such as the subject of a switch, keeps its first parent.
            if part.parent is None:
                part.parent = self

    def matches(self, kind: Kind, *texts: str) -> bool:
        """Return whether the part is of a kind, and has one of the texts."""
        return self.kind == kind and self.text in texts

    def walk(self, *, skip: Collection[str] = ()) -> Iterator["Part"]:
        """Yield this part and all below it, in order. What lies inside a descendant of a skipped kind is left out."""
        yield self
        pending = list(reversed(self.parts))
        while pending:
            part = pending.pop()
            yield part
            if part.parts and part.kind not in skip:
                pending.extend(reversed(part.parts))

    def find(self, *kinds: Kind) -> list["Part"]:
        """Return the parts of some kinds in this one, without looking into nested functions."""
        return [part for part in self.walk(skip=("function",)) if part.kind in kinds]

    def ancestors(self) -> Iterator["Part"]:
        """Yield the enclosing parts, nearest first."""
        part = self.parent
        while part is not None:
            yield part
            part = part.parent

    def enclosing(self, kind: Kind) -> "Part | None":
        """Return the nearest enclosing part of a kind."""
        return next((part for part in self.ancestors() if part.kind == kind), None)

    def spelling(self) -> str:
        """Return a text that is the same for the same code, however it is laid out."""
        return " ".join(part.text or part.kind for part in self.walk())


def number_text(value: float) -> str:
    """Return one spelling for a number, so that 2, 2.0 and 0x2 are alike."""
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    if isinstance(value, int) and value.bit_length() > 4096:
        # Python refuses to write very long integers in decimal.
        return hex(value)
    return repr(value)


def dotted(part: Part) -> str:
    """Return `a.b.c` for a chain of members. Calls in the chain are passed through, and any other start is empty."""
    names = []
    while part.kind in ("member", "call"):
        if part.kind == "member":
            names.append(part.text)
        part = part.parts[0]
    names.append(part.text if part.kind == "name" else "")
    return ".".join(reversed(names))


def called_name(call: Part) -> str:
    """Return the last name of what a call calls: `c` for `a.b.c()`."""
    callee = call.parts[0]
    return callee.text if callee.kind in ("name", "member") else ""


def statements_of(block: Part) -> list[Part]:
    """Return the statements of a block, with those of plain blocks inside it."""
    if block.kind != "block":
        return [block]
    return [statement for part in block.parts for statement in statements_of(part)]


def parameters_of(function: Part) -> list[str]:
    """Return the names of a function's parameters, without the receiver of a method."""
    return [part.text for part in function.parts[0].parts]


def body_of(definition: Part) -> Part:
    """Return the block of a function or a class."""
    return definition.parts[1]


def operator(symbol: str, *operands: Part) -> Part:
    """Return an operator that spans its operands."""
    return Part("operator", (operands[0].line, operands[-1].last_line), operands, symbol)


class Sketch:
    """One parsed file. `comments` holds each comment or docstring under every line that it spans."""

    def __init__(self, path: str, root: Part, comments: dict[int, str]) -> None:
        self.path = path
        self.root = root
        self.comments = comments

    def all(self, *kinds: Kind) -> list[Part]:
        """Return every part of some kinds, kind by kind."""
        return [part for kind in kinds for part in self._by_kind.get(kind, ())]

    @cached_property
    def words(self) -> frozenset[str]:
        """Every name and string in the code."""
        return frozenset(part.text for part in self.root.walk())

    def uses(self, name: str) -> list[Part]:
        """Return the names, members, labels and strings that have a text."""
        return self._by_text.get(name, [])

    def value_of(self, part: Part) -> Part:
        """Return the value of a name that is assigned just once. Any other part stands for itself."""
        for _ in range(3):
            values = self._assigned_to(part)
            if len(values) != 1 or values[0].kind == "loop":
                break
            target, value = values[0].parts
            if target.kind == "list":
                break
            part = value
        return part

    def trace(self, part: Part) -> Iterator[Part]:
        """Yield the parts of an expression, and of the values that were assigned to the names in it."""
        pending = [part]
        seen: set[Part] = set()
        while pending and len(seen) < _MOST_TRACED_PARTS:
            current = pending.pop()
            if current in seen:
                continue
            seen.add(current)
            yield current
            if current.kind != "function":
                pending.extend(current.parts[:_MOST_TRACED_PARTS])
            if current.kind == "name":
                pending.extend(binding.parts[1] for binding in self._nearest_bindings(current))

    def constant(self, part: Part, *, echoing: Collection[str] = ()) -> list[Part] | None:
        """Return the literals of a value that is fixed in the text, or None if any of it is computed.

        A constructor's call with fixed arguments is fixed too. The names in `echoing` may appear in the value.
        """
        literals: list[Part] = []
        pending = [part]
        for _ in range(10 * _MOST_TRACED_PARTS):
            if not pending:
                return literals
            current = self.value_of(pending.pop())
            if current.kind in LITERALS:
                literals.append(current)
            elif current.kind in ("list", "mapping", "pair"):
                pending.extend(current.parts)
            elif current.kind == "call" and _builds_a_value(current):
                pending.extend(current.parts[1:])
            elif current.kind != "label" and not (current.kind == "name" and current.text in echoing):
                return None
        return None

    def _nearest_bindings(self, name: Part) -> list[Part]:
        """Return the assignment that a name most likely refers to: the last one before it."""
        bindings = self._assigned_to(name)
        if len(bindings) <= 1:
            return bindings
        position = bisect_right(bindings, name.line, key=lambda binding: binding.line)
        return bindings[max(position - 1, 0) : position]

    def _assigned_to(self, part: Part) -> list[Part]:
        """Return the assignments and loops that bind a name, in the nearest scope that has any."""
        if part.kind == "member" and part.text.lstrip("_").isupper():
            # A constant of a class, such as `self.RATES`.
            return self._bindings.get((None, part.text), [])
        if part.kind != "name" or part.text not in self._times_assigned:
            return []
        for scope in part.ancestors():
            if scope.kind == "function":
                if part.text in parameters_of(scope):
                    return []
                if (scope, part.text) in self._bindings:
                    return self._bindings[scope, part.text]
        shared = self._bindings.get((None, part.text), [])
        # A variable of the file that some function assigns too is no constant.
        return shared if len(shared) == self._times_assigned[part.text] else []

    @cached_property
    def _by_kind(self) -> dict[Kind, list[Part]]:
        parts = defaultdict(list)
        for part in self.root.walk():
            parts[part.kind].append(part)
        return parts

    @cached_property
    def _by_text(self) -> dict[str, list[Part]]:
        parts = defaultdict(list)
        for part in self.all("name", "member", "label", "string"):
            parts[part.text].append(part)
        return parts

    @cached_property
    def _bindings(self) -> dict[tuple[Part | None, str], list[Part]]:
        bindings = defaultdict(list)
        for binding in sorted(self.all("assign", "loop"), key=lambda part: part.line):
            target = binding.parts[0]
            names = target.parts if target.kind == "list" else (target,)
            for name in names:
                if name.kind == "name":
                    bindings[binding.enclosing("function"), name.text].append(binding)
        return dict(bindings)

    @cached_property
    def _times_assigned(self) -> Counter[str]:
        times: Counter[str] = Counter()
        for (_, name), bindings in self._bindings.items():
            times[name] += len(bindings)
        return times


_CONVERSIONS = frozenset(
    {"dict", "list", "tuple", "set", "frozenset", "float", "int", "str", "int64", "float64", "resolve", "freeze"}
)


def _builds_a_value(call: Part) -> bool:
    """Return whether a call only wraps its arguments, as `Price(3)` and `Promise.resolve(3)` do."""
    if len(call.parts) == 1:
        return False
    name = called_name(call)
    return name in _CONVERSIONS or (call.parts[0].kind == "name" and name[:1].isupper())
