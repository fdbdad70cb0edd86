"""Turns Python source into a sketch."""

import ast
import io
import tokenize
import warnings
from collections.abc import Iterable, Sequence

from depone.languages.sketch import Kind, Part, Sketch, number_text, operator

_SYMBOLS: dict[type[ast.AST], str] = {
    ast.Eq: "==",
    ast.Is: "==",
    ast.NotEq: "!=",
    ast.IsNot: "!=",
    ast.In: "in",
    ast.NotIn: "not in",
    ast.Lt: "<",
    ast.LtE: "<=",
    ast.Gt: ">",
    ast.GtE: ">=",
    ast.And: "and",
    ast.Or: "or",
    ast.Not: "not",
    ast.Add: "+",
}
_KEYWORDS = {True: "true", False: "false", None: "null"}
_BROAD_ERRORS = ("Exception", "BaseException")
# These change how a function is bound, and do not register it anywhere.
_PLAIN_DECORATORS = ("staticmethod", "classmethod", "cache", "lru_cache")
_Lines = tuple[int, int]


def sketch(path: str, text: str) -> Sketch | None:
    """Return the sketch of a file, or None if it is not valid Python."""
    try:
        with warnings.catch_warnings(action="ignore"):
            module = ast.parse(text)
        comments = _comments(text)
    except (SyntaxError, ValueError, MemoryError, tokenize.TokenError):
        return None
    root = _Reader(comments).block(module.body, (1, 1))
    return Sketch(path, root, comments)


def _comments(text: str) -> dict[int, str]:
    if "#" not in text:
        return {}
    tokens = tokenize.generate_tokens(io.StringIO(text).readline)
    return {token.start[0]: token.string for token in tokens if token.type == tokenize.COMMENT}


class _Reader:
    """Reads nodes into parts, and adds the docstrings that it meets to `comments`."""

    def __init__(self, comments: dict[int, str]) -> None:
        self.comments = comments

    def block(self, statements: Sequence[ast.stmt], around: _Lines, *, in_class: bool = False) -> Part:
        parts = []
        for statement in statements:
            if isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant):
                if isinstance(statement.value.value, str):
                    self.comments[statement.lineno] = statement.value.value
            elif isinstance(statement, ast.FunctionDef | ast.AsyncFunctionDef):
                parts.append(self._function(statement, in_class))
            elif not isinstance(statement, ast.Pass):
                parts.append(self._statement(statement))
        return Part("block", around, parts)

    def _statement(self, node: ast.stmt) -> Part:
        lines = _lines(node)
        match node:
            case ast.Expr():
                return self._expression(node.value)
            case ast.Assign():
                return self._assignment(node.targets[0], node.value, lines)
            case ast.AnnAssign(value=ast.expr() as value):
                return self._assignment(node.target, value, lines)
            case ast.AugAssign():
                update = operator("update", self._expression(node.target), self._expression(node.value))
                return Part("assign", lines, [self._expression(node.target), update])
            case ast.Return():
                return self._holding("return", lines, [node.value])
            case ast.Raise():
                return self._holding("raise", lines, [node.exc])
            case ast.Assert():
                return self._holding("assert", lines, [node.test])
            case ast.If() | ast.While():
                parts = [self._expression(node.test), self.block(node.body, lines)]
                if node.orelse:
                    parts.append(self.block(node.orelse, lines))
                if isinstance(node, ast.While):
                    return Part("loop", lines, [Part("other", lines), *parts])
                return Part("if", lines, parts)
            case ast.For() | ast.AsyncFor():
                body = self.block([*node.body, *node.orelse], lines)
                return Part("loop", lines, [self._expression(node.target), self._expression(node.iter), body])
            case ast.With() | ast.AsyncWith():
                return self._with(node)
            case ast.Try() | ast.TryStar():
                return self._try(node)
            case ast.Match():
                return self._match(node)
            case ast.ClassDef():
                return self._class(node)
            case ast.Import() | ast.ImportFrom():
                return Part("block", lines, _imports(node))
        return self._other(node, lines)

    def _expression(self, node: ast.expr) -> Part:
        lines = _lines(node)
        match node:
            case ast.Name():
                return Part("name", lines, text=node.id)
            case ast.Constant():
                return _literal(node.value, lines)
            case ast.Attribute():
                return Part("member", lines, [self._expression(node.value)], node.attr)
            case ast.Call():
                return self._call(node)
            case ast.Subscript():
                return self._holding("index", lines, [node.value, node.slice])
            case ast.List() | ast.Tuple() | ast.Set():
                return self._holding("list", lines, node.elts)
            case ast.Dict():
                return Part("mapping", lines, map(self._entry, node.keys, node.values))
            case ast.Compare():
                return self._comparison(node)
            case ast.BoolOp():
                return operator(_SYMBOLS[type(node.op)], *map(self._expression, node.values))
            case ast.BinOp():
                symbol = _SYMBOLS.get(type(node.op), "arithmetic")
                return operator(symbol, self._expression(node.left), self._expression(node.right))
            case ast.UnaryOp(op=ast.USub(), operand=ast.Constant(value=int() | float() as number)):
                return _literal(-number, lines)
            case ast.UnaryOp():
                return operator(_SYMBOLS.get(type(node.op), "arithmetic"), self._expression(node.operand))
            case ast.IfExp():
                return self._holding("choice", lines, [node.test, node.body, node.orelse])
            case ast.Lambda():
                body = Part("block", lines, [self._holding("return", lines, [node.body])])
                return Part("function", lines, [_parameters(node.args, lines, skip_first=False), body])
            case ast.Await():
                return self._expression(node.value)
            case ast.NamedExpr():
                return self._assignment(node.target, node.value, lines)
        return self._other(node, lines)

    def _holding(self, kind: Kind, lines: _Lines, nodes: Iterable[ast.expr | None]) -> Part:
        return Part(kind, lines, [self._expression(node) for node in nodes if node is not None])

    def _other(self, node: ast.AST, lines: _Lines) -> Part:
        parts = []
        for child in ast.iter_child_nodes(node):
            if isinstance(child, ast.expr):
                parts.append(self._expression(child))
            elif isinstance(child, ast.comprehension):
                parts.append(self._other(child, lines))
        return Part("other", lines, parts, type(node).__name__)

    def _assignment(self, target: ast.expr, value: ast.expr, lines: _Lines) -> Part:
        assignment = self._holding("assign", lines, [target, value])
        name, assigned = assignment.parts
        if assigned.kind == "function":
            assigned.text = name.text
        return assignment

    def _entry(self, key: ast.expr | None, value: ast.expr) -> Part:
        if key is None:
            return self._holding("other", _lines(value), [value])
        return self._holding("pair", _lines(key), [key, value])

    def _call(self, node: ast.Call) -> Part:
        parts = [self._expression(part) for part in (node.func, *node.args)]
        for keyword in node.keywords:
            lines = _lines(keyword.value)
            label = Part("label", lines, text=keyword.arg or "")
            parts.append(Part("pair", lines, [label, self._expression(keyword.value)]))
        return Part("call", _lines(node), parts)

    def _comparison(self, node: ast.Compare) -> Part:
        operands = [self._expression(part) for part in (node.left, *node.comparators)]
        links = [operator(_SYMBOLS[type(op)], *operands[index : index + 2]) for index, op in enumerate(node.ops)]
        return links[0] if len(links) == 1 else operator("and", *links)

    def _function(self, node: ast.FunctionDef | ast.AsyncFunctionDef, in_class: bool) -> Part:
        lines = _lines(node)
        decorators = [self._expression(decorator) for decorator in node.decorator_list]
        names = [ast.unparse(decorator).partition("(")[0].rpartition(".")[2] for decorator in node.decorator_list]
        parameters = _parameters(node.args, lines, skip_first=in_class and "staticmethod" not in names)
        defaults = self._holding("other", lines, [*node.args.defaults, *node.args.kw_defaults])
        function = Part("function", lines, [parameters, self.block(node.body, lines), *decorators, defaults], node.name)
        if in_class:
            function.tags += ("method",)
        if _is_private(node.name):
            function.tags += ("private",)
        if any(name not in _PLAIN_DECORATORS for name in names):
            function.tags += ("decorated",)
        if node.name.startswith("test"):
            function.tags += ("test",)
        return function

    def _class(self, node: ast.ClassDef) -> Part:
        lines = _lines(node)
        bases = self._holding("list", lines, [*node.bases, *(keyword.value for keyword in node.keywords)])
        decorators = [self._expression(decorator) for decorator in node.decorator_list]
        part = Part("class", lines, [bases, self.block(node.body, lines, in_class=True), *decorators], node.name)
        part.tags = ("group",)
        if _is_private(node.name):
            part.tags += ("private",)
        if any("dataclass" not in decorator.spelling() for decorator in decorators):
            part.tags += ("decorated",)
        return part

    def _with(self, node: ast.With | ast.AsyncWith) -> Part:
        lines = _lines(node)
        parts = []
        suppressed = None
        for item in node.items:
            context = item.context_expr
            if isinstance(context, ast.Call) and ast.unparse(context.func).endswith("suppress"):
                suppressed = context.args
            elif item.optional_vars is None:
                parts.append(self._expression(context))
            else:
                parts.append(self._assignment(item.optional_vars, context, _lines(context)))
        body = self.block(node.body, lines)
        if suppressed is not None:
            # `with suppress(Error)` is a handler that does nothing.
            body = Part("try", lines, [body, _handler(suppressed, "", Part("block", lines))])
        return Part("block", lines, [*parts, body])

    def _try(self, node: ast.Try | ast.TryStar) -> Part:
        lines = _lines(node)
        parts = [self.block([*node.body, *node.orelse], lines)]
        for handler in node.handlers:
            caught = [handler.type] if handler.type else []
            if isinstance(handler.type, ast.Tuple):
                caught = handler.type.elts
            parts.append(_handler(caught, handler.name or "", self.block(handler.body, _lines(handler))))
        return Part("try", lines, [*parts, self.block(node.finalbody, lines)])

    def _match(self, node: ast.Match) -> Part:
        subject = self._expression(node.subject)
        cases = [subject]
        for case in node.cases:
            lines = _lines(case.pattern)
            if isinstance(case.pattern, ast.MatchOr):
                choices = Part("list", lines, map(self._pattern, case.pattern.patterns))
                condition = Part("operator", lines, [subject, choices], "in")
            else:
                condition = Part("operator", lines, [subject, self._pattern(case.pattern)], "==")
            if case.guard:
                condition = operator("and", condition, self._expression(case.guard))
            cases.append(Part("if", lines, [condition, self.block(case.body, lines)]))
        return Part("block", _lines(node), cases)

    def _pattern(self, node: ast.pattern) -> Part:
        lines = _lines(node)
        match node:
            case ast.MatchValue():
                return self._expression(node.value)
            case ast.MatchSingleton():
                return _literal(node.value, lines)
            case ast.MatchSequence() | ast.MatchMapping():
                return Part("list", lines, map(self._pattern, node.patterns))
            case ast.MatchClass():
                return self._holding("other", lines, [node.cls])
        return Part("other", lines)


def _lines(node: ast.stmt | ast.expr | ast.pattern | ast.ExceptHandler) -> _Lines:
    return node.lineno, node.end_lineno or node.lineno


def _is_private(name: str) -> bool:
    # Python itself calls the names that also end with an underscore.
    return name.startswith("_") and not name.endswith("_")


def _literal(value: object, lines: _Lines) -> Part:
    if value is None or isinstance(value, bool):
        return Part("keyword", lines, text=_KEYWORDS[value])
    if isinstance(value, int | float):
        return Part("number", lines, text=number_text(value))
    if isinstance(value, bytes):
        return Part("string", lines, text=value.decode("latin-1"))
    if isinstance(value, str):
        return Part("string", lines, text=value)
    return Part("other", lines)


def _parameters(arguments: ast.arguments, lines: _Lines, *, skip_first: bool) -> Part:
    every = [*arguments.posonlyargs, *arguments.args, arguments.vararg, *arguments.kwonlyargs, arguments.kwarg]
    names = [Part("label", lines, text=argument.arg) for argument in every if argument]
    return Part("list", lines, names[1:] if skip_first else names)


def _handler(caught: Sequence[ast.expr], name: str, body: Part) -> Part:
    handler = Part("handler", (body.line, body.last_line), [body], name)
    if not caught or any(ast.unparse(error) in _BROAD_ERRORS for error in caught):
        handler.tags = ("broad",)
    return handler


def _imports(node: ast.Import | ast.ImportFrom) -> list[Part]:
    """Return one part for each name that is bound. A relative import keeps its leading dots."""
    lines = _lines(node)
    parts = []
    for alias in node.names:
        if isinstance(node, ast.ImportFrom):
            bound = alias.asname or alias.name
            module = f"{node.module}." if node.module else ""
            imported = "." * node.level + module + alias.name
        elif alias.asname:
            bound, imported = alias.asname, alias.name
        else:
            bound = imported = alias.name.partition(".")[0]
        parts.append(Part("import", lines, [Part("string", lines, text=imported)], bound))
    return parts
