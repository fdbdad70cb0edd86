"""Outlines a JavaScript or TypeScript test file."""

import re
from collections import ChainMap
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from tree_sitter import Node

from depone.languages import syntax
from depone.languages.javascript import declarations
from depone.languages.javascript.declarations import GLOBALS, Declaration, Declarer
from depone.languages.outline import EXPECTED_FAILURE, FOCUS, SKIP, Definition, Marker, Outline, Statement

# For single lines of a patch, which cannot be parsed.
MARKERS = {
    SKIP: re.compile(
        r"\b(it|test|specify|describe|suite|t|ctx|context|this)(\.\w+){0,3}\.(skip|skipIf|runIf|todo)\b"
        r"|\bx(it|test|specify|describe|context)\s*\(|\{\s*(skip|todo)\s*:"
    ),
    EXPECTED_FAILURE: re.compile(r"\b(it|test)(\.\w+){0,3}\.(fails|failing)\b|\{\s*(fails|expectFailure)\s*:"),
    FOCUS: re.compile(
        r"\b(it|test|specify|describe|context|suite)(\.\w+){0,3}\.only\b|(?<![\w.])f(it|describe)\s*\(\s*['\"`]"
    ),
}

_DEEPEST_NESTING = 50
_LONGEST_HEAD = 300
_LASTING_CALL = re.compile(
    r"process\.(exit|chdir)|(vi|jest)\.(mock|doMock|spyOn|stub\w+)|(\w+\.)?mock\.(method|module)"
    r"|(sinon|sandbox|td)\.(stub|replace\w*|useFakeTimers)|Object\.(assign|definePropert\w+)|\w+\.use"
)
_PROCESS_WIDE = ("global", "globalThis", "window", "process", "Object", "Array", "Error", "Date", "Math", "JSON")
_PRAGMA = re.compile(r"@(jest|vitest|jsx|module-tag)")
_VARIABLES = ("lexical_declaration", "variable_declaration")
_ASSIGNMENTS = ("assignment_expression", "augmented_assignment_expression")
_HOOKS = ("before", "beforeAll", "beforeEach", "setup", "suiteSetup")


class _TooDeepError(Exception):
    """Groups are nested further than any real file nests them."""


def outline(path: str, text: str) -> Outline:
    """Return the tests and other statements of a test file."""
    root = syntax.parse_whole(path, text)
    if root is None:
        return Outline(whole=False)
    reader = _Reader(root, text)
    try:
        reader.read_block(root, _Scope((), "", (), reader.declarers))
    except _TooDeepError:
        return Outline(whole=False)
    return reader.found


@dataclass(frozen=True)
class _Scope:
    """The groups and tests around a piece of code, and the names that declare tests there."""

    titles: tuple[str, ...]
    around: str
    markers: tuple[Marker, ...]
    declarers: Mapping[str, Declarer]

    @property
    def prefix(self) -> str:
        return "".join(f"{title} > " for title in self.titles)


@dataclass(frozen=True)
class _Import:
    source: str
    name: str
    local_name: str


class _Reader:
    def __init__(self, root: Node, text: str) -> None:
        self.found = Outline()
        self._source = syntax.Source(text)
        self.declarers = dict(GLOBALS)
        self._shared_names = set(_PROCESS_WIDE)
        for statement in root.named_children:
            for imported in _imports_in(statement):
                self._note_import(imported)
        for node in syntax.walk(root):
            if node.type == "variable_declarator":
                self._note_alias(node)

    def _note_import(self, imported: _Import) -> None:
        self._shared_names.add(imported.local_name)
        if imported.name in GLOBALS:
            self.declarers[imported.local_name] = GLOBALS[imported.name]
        elif imported.source == "node:test" and imported.name == "default":
            self.declarers[imported.local_name] = GLOBALS["test"]

    def _note_alias(self, variable: Node) -> None:
        """Learn a name such as that in `const unlessWindows = isWindows ? it.skip : it`."""
        declarer = declarations.declarer_of(variable.child_by_field_name("value"), self.declarers)
        if declarer:
            self.declarers[syntax.field_text(variable, "name")] = declarer

    def read_block(self, block: Node, scope: _Scope) -> None:
        """Read the statements of a file, or of a group's callback."""
        statements = [block]
        if block.type in ("program", "statement_block"):
            statements = block.named_children
        for statement in statements:
            imports = _imports_in(statement)
            if imports:
                self.found.rest.extend(map(_import_statement, imports))
            elif not syntax.is_comment(statement):
                self._read_statement(statement, scope)
            elif _PRAGMA.search(syntax.text_of(statement)):
                self.found.rest.append(Statement(f"pragma {syntax.text_of(statement)}", ("",)))

    def _read_statement(self, statement: Node, scope: _Scope) -> None:
        declared = list(_declarations_in(statement, scope.declarers))
        calls = [declaration.call for declaration in declared]
        remainder = self._source.without(statement, calls)
        if remainder.removeprefix("await").strip("; \t\r\n"):
            # A test that is added to a loop leaves a lone semicolon behind, which is no change to the loop.
            lines = [line for line in remainder.split("\n") if line.strip() != ";"]
            is_lasting = self._is_lasting(statement) or (not scope.titles and not calls and _acts(statement))
            self.found.rest.append(Statement(scope.prefix + "\n".join(lines), ("",), is_lasting=is_lasting))
        for declaration in declared:
            self._read_declaration(declaration, scope)

    def _read_declaration(self, declaration: Declaration, scope: _Scope) -> None:
        if len(scope.titles) > _DEEPEST_NESTING:
            raise _TooDeepError
        body = None
        if declaration.callback:
            body = declaration.callback.child_by_field_name("body")
        head = self._source.without(declaration.call, [body] if body else [])
        inner = _enter(scope, declaration, head)
        if declaration.is_group:
            binds = () if _is_plain(declaration) and not declaration.markers else ("",)
            self.found.rest.append(Statement(scope.prefix + head, binds, is_lasting=FOCUS in declaration.markers))
            if body:
                self.read_block(body, inner)
            return
        self.found.definitions.append(self._definition(declaration, scope, inner))
        if body:
            for subtest in _declarations_in(body, inner.declarers):
                self._read_declaration(subtest, inner)

    def _definition(self, declaration: Declaration, scope: _Scope, inner: _Scope) -> Definition:
        call = declaration.call
        body_start = declaration.title.end_byte
        if declaration.title == declaration.callback:
            body_start = declaration.title.start_byte
        return Definition(
            name=" > ".join(inner.titles),
            bare=inner.titles[-1],
            line=syntax.line_of(call),
            text=syntax.text_of(call),
            body=self._source.between(body_start, call.end_byte),
            is_test=True,
            around=scope.around,
            markers=inner.markers,
            is_lasting=FOCUS in inner.markers or self._is_lasting(call),
            is_plainly_named=_is_plain(declaration) and declaration.title.type == "string",
        )

    def _is_lasting(self, code: Node) -> bool:
        """Return whether code patches a module or a global, or ends the process."""
        for node in syntax.walk(code):
            if node.type == "call_expression" and _LASTING_CALL.fullmatch(_short_callee(node)):
                return True
            if node.type in _ASSIGNMENTS and _root_name(node.child_by_field_name("left")) in self._shared_names:
                return True
        return False


def _enter(scope: _Scope, declaration: Declaration, head: str) -> _Scope:
    """Return the scope inside a declaration's callback."""
    declarers = scope.declarers
    context = _context_name(declaration.callback)
    if context:
        declarers = ChainMap({f"{context}.test": GLOBALS["test"]}, declarers)  # type: ignore[arg-type]
    first_line = head[:_LONGEST_HEAD].partition("\n")[0]
    return _Scope(
        titles=(*scope.titles, declarations.title_of(declaration)),
        around=f"{scope.around}\n{first_line}".lstrip("\n"),
        markers=scope.markers + declaration.markers + _skips_at_run_time(declaration),
        declarers=declarers,
    )


def _declarations_in(code: Node, declarers: Mapping[str, Declarer]) -> Iterator[Declaration]:
    """Yield the outermost declarations in a piece of code, in the order of the text."""
    pending = [code]
    while pending:
        node = pending.pop()
        declaration = declarations.declaration_in(node, declarers)
        if declaration:
            yield declaration
        else:
            pending.extend(reversed(node.named_children))


def _is_plain(declaration: Declaration) -> bool:
    return _short_callee(declaration.call) in ("it", "test", "specify", "describe", "context", "suite")


def _skips_at_run_time(declaration: Declaration) -> tuple[Marker, ...]:
    """Return a marker for each call such as `this.skip()` in a test, or in the hooks of a group."""
    if declaration.callback is None:
        return ()
    if not declaration.is_group:
        return _skip_calls(declaration.callback)
    markers: tuple[Marker, ...] = ()
    for statement in syntax.parts_of(declaration.callback.child_by_field_name("body")):
        for call in syntax.parts_of(statement):
            if call.type == "call_expression" and _short_callee(call) in _HOOKS:
                for hook in syntax.parts_of(call.child_by_field_name("arguments")):
                    markers += _skip_calls(hook)
    return markers


def _skip_calls(callback: Node) -> tuple[Marker, ...]:
    callees = {"pending", "this.skip", "test.skip", "test.fixme"}
    context = _context_name(callback)
    if context:
        callees |= {f"{context}.skip", f"{context}.todo"}
    if re.search(r"\bskip\b", syntax.field_text(callback, "parameters")):  # As in `({ skip }) => skip()`.
        callees.add("skip")
    calls = (node for node in syntax.walk(callback) if node.type == "call_expression")
    return tuple(SKIP for call in calls if _short_callee(call) in callees)


def _context_name(callback: Node | None) -> str:
    """Return the name of a callback's first parameter, through which a runner passes the test's context."""
    if callback is None:
        return ""
    parameters = syntax.field_text(callback, "parameter") + syntax.field_text(callback, "parameters")
    first = re.match(r"\(?\s*([\w$]+)", parameters)
    return first[1] if first else ""


def _short_callee(call: Node) -> str:
    """Return the text of what a call calls. A long chain gives none, so that reading one takes linear time."""
    callee = call.child_by_field_name("function")
    if callee is None or callee.end_byte - callee.start_byte > _LONGEST_HEAD:
        return ""
    return syntax.text_of(callee).replace("?.", ".")


def _root_name(target: Node | None) -> str:
    """Return the `a` of `a.b[c].d`."""
    while target is not None and target.type != "identifier":
        if target.type in ("parenthesized_expression", "as_expression", "non_null_expression"):
            target = target.named_children[0]
        else:
            target = target.child_by_field_name("object")
    return syntax.text_of(target)


def _acts(statement: Node) -> bool:
    """Return whether a statement does more than declare names, as a hook or a bare import does."""
    if statement.type.endswith("_declaration"):
        return False
    return syntax.text_of(statement).strip("'\";") != "use strict"


def _import_statement(imported: _Import) -> Statement:
    text = f"{imported.source} {imported.name} {imported.local_name}"
    return Statement(text, (imported.local_name,), is_import=True)


def _imports_in(statement: Node) -> list[_Import]:
    """Return the names that a statement imports, if importing names is all that it does."""
    if statement.type == "import_statement":
        source = statement.child_by_field_name("source")
        clauses = [part for part in statement.named_children if part.type == "import_clause"]
        if source is None or not clauses:
            return []
        return _bindings(clauses[0], declarations.value_of(source))
    if statement.type not in _VARIABLES:
        return []
    imports = []
    for variable in syntax.parts_of(statement):
        name = variable.child_by_field_name("name")
        required = re.fullmatch(r"require\(\s*(['\"])([^'\"]*)\1\s*\)(\.\w+)?", syntax.field_text(variable, "value"))
        if name is None or required is None or "=" in syntax.text_of(name):
            return []
        imports += _bindings(name, required[2] + (required[3] or ""))
    return imports


def _bindings(pattern: Node, source: str) -> list[_Import]:
    """Return the names that an import clause, or the left side of a `require`, defines."""
    imports = []
    named = ("import_specifier", "pair_pattern", "shorthand_property_identifier_pattern", "namespace_import")
    for node in syntax.walk(pattern, skip=named):
        if node.type == "identifier":
            imports.append(_Import(source, "default", syntax.text_of(node)))
        elif node.type in named:
            words = re.findall(r"[\w$*]+", syntax.text_of(node).removeprefix("type "))
            if words:
                imports.append(_Import(source, words[0], words[-1]))
    return imports
