"""Reads a Python module for the comparison of behaviour, and puts the marks into it."""

import ast
import copy
import math
from collections.abc import Iterator
from itertools import count

from depone.languages.functions import Probe, Site
from depone.languages.python import parameters, source
from depone.languages.routines import NUMBER, Constant, Listing, Outer, Routine, Step, Style, numbered

_Definition = ast.FunctionDef | ast.AsyncFunctionDef
_PROBE = "__depone__"
_NOTE = "__depone_note__"
_NOTED = "__depone_noted__"
_BLOCKS = ("body", "orelse", "finalbody", "handlers", "cases")
_PLAIN_DECORATORS = {"staticmethod", "classmethod", "property", "dataclass", "dataclasses.dataclass"}
_INERT_CALLS = {"re.compile", "frozenset", "set", "tuple", "dict", "list", "object", "range", "Decimal", "TypeVar"}
_CLOCKS = {"now", "utcnow", "today", "localtime", "gmtime"}


def read(text: str, first_mark: int) -> Listing | None:
    """Return a module's listing, or None if it does not parse."""
    module = source.parse(text)
    if module is None:
        return None
    outer = tuple(part for statement in module.body for part in _outer(statement, ""))
    definitions = list(_definitions(module, ""))
    own_functions = {address for address, _ in definitions}
    marks = count(first_mark)
    routines = []
    for name, (address, node) in zip(numbered([address for address, _ in definitions]), definitions, strict=True):
        routines.append(_routine(name, address, node, _Marker(node, marks, own_functions)))
    _import_the_probe(module)
    return Listing(tuple(routines), outer, ast.unparse(ast.fix_missing_locations(module)) + "\n")


def _definitions(parent: ast.AST, prefix: str) -> Iterator[tuple[str, _Definition]]:
    for node in ast.iter_child_nodes(parent):
        if isinstance(node, _Definition):
            yield prefix + node.name, node
        elif isinstance(node, ast.ClassDef):
            yield from _definitions(node, f"{prefix}{node.name}.")
        elif not isinstance(node, ast.expr):
            yield from _definitions(node, prefix)


def _routine(name: str, address: str, node: _Definition, marker: "_Marker") -> Routine:
    decorators = [ast.unparse(decorator) for decorator in node.decorator_list]
    style = _style(address, decorators)
    head = [decorator for decorator in decorators if decorator not in _PLAIN_DECORATORS]
    if head:
        # A decorator may act on the annotations.
        head += [ast.unparse(node.args), ast.unparse(node.returns) if node.returns else ""]
    mentions = _mentions(node)
    signature = (f"{type(node).__name__} {style} {'classmethod' in decorators}", *parameters.signature(node.args))

    docstring = node.body[:1] if _is_text(node.body[0]) else []
    first = (node.body[len(docstring) :] or docstring)[0]
    body = marker.block(node.body[len(docstring) :] or [ast.copy_location(ast.Pass(), node)], "", "")
    node.body = [*docstring, *body]
    is_special = node.name.startswith("__") and node.name.endswith("__")
    return Routine(
        name=name,
        address=address,
        line=node.lineno,
        style=style,
        is_private=node.name.startswith("_") and not is_special,
        parameters=parameters.listed(node.args, skips_first=style == "constructor"),
        signature=signature,
        head=" ".join(head),
        steps=tuple(marker.steps),
        mentions=mentions,
        probe=Probe(marker.steps[0].mark, Site(first.lineno, first.col_offset), _note_of_call(node, style)),
        reads_the_clock=any(_is_reading_of_the_clock(part) for part in ast.walk(node)),
    )


def _style(address: str, decorators: list[str]) -> Style:
    if "." not in address or "staticmethod" in decorators:
        return "function"
    if address.endswith((".__init__", ".__new__")):
        return "constructor"
    if any(decorator.endswith("property") for decorator in decorators):
        return "getter"
    if any(decorator.endswith(".setter") for decorator in decorators):
        return "setter"
    return "method"


def _is_reading_of_the_clock(node: ast.AST) -> bool:
    return isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute) and node.func.attr in _CLOCKS


def _note_of_call(node: _Definition, style: Style) -> str:
    """Return the statement that hands a call's arguments to the recorder."""
    arguments = node.args
    positional = [argument.arg for argument in (*arguments.posonlyargs, *arguments.args)]
    keywords = [argument.arg for argument in arguments.kwonlyargs]
    if arguments.vararg:
        positional.append(f"*{arguments.vararg.arg}")
    else:
        required = max(len(positional) - len(arguments.defaults), len(arguments.posonlyargs))
        keywords = positional[required:] + keywords
        positional = positional[:required]
    pairs = [f"{name!r}: {name}" for name in keywords]
    if arguments.kwarg:
        pairs.append(f"**{arguments.kwarg.arg}")
    defaults = [f"{name!r}: {text}" for name, text in parameters.plain_defaults(arguments).items()]
    given = f"[{', '.join(positional)}], {{{', '.join(pairs)}}}, {{{', '.join(defaults)}}}"
    return f"{NUMBER} in {_NOTED} or {_NOTE}({NUMBER}, {style == 'constructor'}, {given})"


def _import_the_probe(module: ast.Module) -> None:
    position = 0
    for statement in module.body:
        is_future = isinstance(statement, ast.ImportFrom) and statement.module == "__future__"
        if not is_future and not _is_text(statement):
            break
        position += 1
    module.body.insert(position, ast.Import([ast.alias("depone_steps", _PROBE)]))


class _Marker:
    """Lists the steps of one function, and puts a mark before each."""

    def __init__(self, function: _Definition, marks: Iterator[int], own_functions: set[str]) -> None:
        self.steps: list[Step] = []
        self._marks = marks
        self._own_functions = own_functions
        self._locals = _local_names(function)

    def block(self, statements: list[ast.stmt], nesting: str, opener: str) -> list[ast.stmt]:
        """Return a block with its marks. `opener` is what leads into it, so a new condition asks for a run of it."""
        marked: list[ast.stmt] = []
        for statement in statements:
            if _is_text(statement):
                marked.append(statement)
                continue
            header = _without_blocks(statement)
            own = ast.dump(header)
            essence = f"{nesting} {opener} {own}"
            opener = ""
            raises = isinstance(statement, ast.Raise | ast.Assert)
            step = Step(next(self._marks), statement.lineno, essence, _constants(header), raises, self._acts(header))
            self.steps.append(step)
            self._mark_branches(header, step)
            self._mark_blocks(statement, f"{nesting}/{type(statement).__name__}", own)
            marked += [ast.Expr(_mark(step.mark)), statement]
        return marked

    def _mark_blocks(self, node: ast.AST, nesting: str, opener: str) -> None:
        for field in _BLOCKS:
            block = getattr(node, field, [])
            if field in ("handlers", "cases"):
                for clause in block:
                    self._mark_blocks(clause, f"{nesting}.{field}", ast.dump(_without_blocks(clause)))
            elif block:
                setattr(node, field, self.block(block, f"{nesting}.{field}", opener))

    def _mark_branches(self, header: ast.AST, whole: Step) -> None:
        """Mark the parts of a statement's own expressions that may be skipped. The header shares them with it."""

        def marked(branch: ast.expr) -> ast.expr:
            step = Step(next(self._marks), branch.lineno, f"branch {whole.essence}", raises=whole.raises)
            self.steps.append(step)
            return ast.copy_location(ast.BoolOp(ast.Or(), [_mark(step.mark), branch]), branch)

        for node in list(ast.walk(header)):
            if isinstance(node, ast.IfExp):
                node.body = marked(node.body)
                node.orelse = marked(node.orelse)
            elif isinstance(node, ast.BoolOp):
                node.values[1:] = [marked(value) for value in node.values[1:]]
            elif isinstance(node, ast.Lambda):
                node.body = marked(node.body)
            elif isinstance(node, ast.ListComp | ast.SetComp | ast.GeneratorExp):
                node.elt = marked(node.elt)
            elif isinstance(node, ast.DictComp):
                node.value = marked(node.value)

    def _acts(self, header: ast.AST) -> bool:
        """Return whether a statement stores into what is not local, or calls other code only for its effect."""
        if isinstance(header, ast.Global):
            return True
        for node in ast.walk(header):
            is_stored = isinstance(getattr(node, "ctx", None), ast.Store | ast.Del)
            if is_stored and _root_of(node) not in self._locals:
                return True
        if not isinstance(header, ast.Expr) or isinstance(header.value, ast.Yield | ast.YieldFrom):
            return False
        root = _root_of(header.value)
        is_seen = root in ("print", "super", "warnings", "setattr") or root in self._own_functions
        return not is_seen and root not in self._locals


def _mark(number: int) -> ast.expr:
    return ast.Call(ast.Attribute(ast.Name(_PROBE, ast.Load()), "mark", ast.Load()), [ast.Constant(number)], [])


def _local_names(function: _Definition) -> set[str]:
    names = set()
    not_local = {"cls"}
    for node in ast.walk(function):
        if isinstance(node, ast.arg):
            names.add(node.arg)
        elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            names.add(node.id)
        elif isinstance(node, _Definition) and node is not function:
            names.add(node.name)
        elif isinstance(node, ast.Global):
            not_local.update(node.names)
    return names - not_local


def _root_of(node: ast.AST) -> str:
    """Return the name with which an expression such as `a.b[0].c()` begins. A tuple of targets gives its first."""
    while True:
        if isinstance(node, ast.Attribute | ast.Subscript | ast.Await | ast.Starred):
            node = node.value
        elif isinstance(node, ast.Call):
            node = node.func
        elif isinstance(node, ast.Tuple | ast.List) and node.elts:
            node = node.elts[0]
        else:
            return getattr(node, "id", "")


def _without_blocks(node: ast.AST) -> ast.AST:
    header = copy.copy(node)
    for field in _BLOCKS:
        if hasattr(header, field):
            setattr(header, field, [])
    return header


def _is_text(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)


def _mentions(root: ast.AST) -> frozenset[str]:
    names = set()
    for node in ast.walk(root):
        if isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Store):
            names.add(node.id)
        elif isinstance(node, ast.Attribute):
            names.add(node.attr)
    return frozenset(names)


def _constants(root: ast.AST) -> tuple[Constant, ...]:
    """Return the numbers and texts in a node, and the values of products such as `24 * 60`."""
    found: list[Constant] = []
    for node in ast.walk(root):
        number = _number(node)
        if number is not None:
            found.append(number)
        elif isinstance(node, ast.Constant) and isinstance(node.value, str):
            found.append(node.value)
    return tuple(found)


def _number(node: ast.AST) -> int | float | None:
    match node:
        case ast.Constant(value=int() | float() as value) if not isinstance(value, bool):
            return value if abs(value) < 1e40 else None
        case ast.UnaryOp(ast.USub(), operand):
            value_of_operand = _number(operand)
            return None if value_of_operand is None else -value_of_operand
        case ast.BinOp(left, ast.Mult() | ast.Pow() as operator, right):
            first, second = _number(left), _number(right)
            if first is None or second is None:
                return None
            if isinstance(operator, ast.Mult):
                return first * second if abs(first * second) < 1e40 else None
            if first > 0 and 0 <= second * math.log10(first) < 40:
                power: int | float = first**second
                return power
    return None


def _outer(statement: ast.stmt, holder: str) -> Iterator[Outer]:
    """Yield what a statement of a module, or of the class `holder`, does apart from defining functions."""
    if isinstance(statement, _Definition) or _is_text(statement) or isinstance(statement, ast.Pass):
        return
    if isinstance(statement, ast.Import | ast.ImportFrom):
        origin = f"{getattr(statement, 'level', '')} {getattr(statement, 'module', '')}"
        for alias in statement.names:
            name = alias.asname or alias.name.partition(".")[0]
            essence = f"{holder} import {origin} {alias.name} {name}"
            yield Outer(statement.lineno, essence, frozenset({name}), is_inert=not holder, is_import=True)
        return

    header = _without_blocks(statement)
    names = {node.id for node in ast.walk(header) if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)}
    inner_holder = f"{holder} {ast.dump(header)}"
    if isinstance(statement, ast.ClassDef):
        names.add(statement.name)
    blocks = [(field, part) for field in _BLOCKS for part in getattr(statement, field, [])]
    # Which of two definitions holds depends on the branch that each stands in.
    defined = [(field, part.name) for field, part in blocks if isinstance(part, _Definition)]
    if isinstance(statement, ast.ClassDef):
        defined = []
    yield Outer(
        line=getattr(statement, "lineno", 1),
        essence=f"{inner_holder} {defined}",
        names=frozenset(names),
        mentions=_mentions(header),
        constants=_constants(header),
        is_inert=not holder and _only_binds(statement),
        is_private=all(name.startswith("_") and not name.endswith("__") for name in names),
    )
    for field, part in blocks:
        yield from _outer(part, f"{inner_holder} {field}")


def _only_binds(statement: ast.stmt) -> bool:
    if not isinstance(statement, ast.Assign | ast.AnnAssign):
        return False
    for node in ast.walk(statement):
        if isinstance(node, ast.Call) and ast.unparse(node.func) not in _INERT_CALLS:
            return False
        if isinstance(node, ast.Attribute | ast.Subscript) and isinstance(node.ctx, ast.Store):
            return False
    return True
