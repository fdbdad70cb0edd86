"""Takes a Rust file's tests apart from its code: the items that only tests compile, and the examples in its docs."""

import posixpath
import re
from collections import Counter, defaultdict
from dataclasses import dataclass, field, replace

from tree_sitter import Node

from depone.languages import syntax
from depone.languages.outline import EXPECTED_FAILURE, SKIP, Definition, Outline
from depone.languages.rust import outline
from depone.languages.splicing import Splice, spliced

# rustdoc reports an example under this word and the name of its item.
DOCTEST = "doctest "

_DOC_COMMENT = re.compile(r"///(?!/)|/\*\*(?![*/])")
_INNER_DOC_COMMENT = re.compile(r"//!|/\*!")
_EXAMPLE = re.compile(r"^[ \t*]*(```+|~~~+)(?P<flags>.*)\n(?P<code>(?s:.*?))^[ \t*]*\1", re.MULTILINE)
_RUST_FLAGS = re.compile(r"(rust|ignore\S*|no_run|should_panic|compile_fail|edition\d+|E\d+|[,\s])*")
_DEEPEST_NESTING = 50

# The heads of the modules and `impl` blocks around an item, and then its own.
_Address = tuple[str, ...]


@dataclass(frozen=True)
class _Docs:
    """The doc comments of one item. `place` is where they begin, or would."""

    name: str
    place: int
    comments: tuple[Node, ...]
    prefix: str

    @property
    def text(self) -> str:
        return "".join(syntax.text_of(comment).rstrip("\r\n") + "\n" for comment in self.comments)

    @property
    def examples(self) -> list[re.Match[str]]:
        """The fenced blocks that are Rust."""
        prose = re.sub(r"^//[/!]", "", self.text, flags=re.MULTILINE)
        return [block for block in _EXAMPLE.finditer(prose) if _RUST_FLAGS.fullmatch(block["flags"])]

    @property
    def code(self) -> str:
        return "\n".join(example[0] for example in self.examples)


@dataclass
class _File:
    """Where a file has its tests and its docs. Offsets count bytes."""

    source: syntax.Source
    # The items that only tests compile, each from its first attribute to its end.
    tests: dict[_Address, list[tuple[int, int]]] = field(default_factory=lambda: defaultdict(list))
    docs: dict[_Address, _Docs] = field(default_factory=dict)
    # Where an item can be added to the file itself, to a module or to an `impl` block.
    ends: dict[_Address, int] = field(default_factory=dict)

    def text_of_tests(self, address: _Address) -> str:
        return "\n".join(self.source.between(start, end) for start, end in self.tests.get(address, ()))


def blend(path: str, code: str, tests: str) -> str | None:
    """Return a file with the code of one version and the tests of another, or None if either does not parse.

    A test is left out if the module, `impl` block or documented item that holds it is not in `code`.
    """
    of_code = _read(path, code)
    of_tests = _read(path, tests)
    if of_code is None or of_tests is None:
        return None
    return spliced(code, [*_swapped_items(of_code, of_tests), *_swapped_docs(of_code, of_tests)])


def test_code(path: str, text: str) -> str:
    """Return the items of a file that only tests compile."""
    file = _read(path, text)
    if file is None:
        return ""
    return "\n".join(file.text_of_tests(address) for address in file.tests)


def tests_in(path: str, text: str) -> Outline:
    """Return the tests of a source file, with their helpers. All examples of one name count as one test."""
    file = _read(path, text)
    if file is None:
        return Outline(whole=False)
    found = outline.outline(path, text, only_tests=True)
    by_name: dict[str, Definition] = {}
    for docs in file.docs.values():
        if not docs.examples:
            continue
        test = _doctest(docs)
        namesake = by_name.get(test.name)
        if namesake:
            joined = f"{namesake.text}\n{test.text}"
            test = replace(namesake, text=joined, body=joined, markers=namesake.markers + test.markers)
        by_name[test.name] = test
    found.definitions.extend(by_name.values())
    return found


def _doctest(docs: _Docs) -> Definition:
    flags = " ".join(example["flags"] for example in docs.examples)
    skips = [SKIP for _ in re.finditer("ignore|no_run", flags)]
    failures = [EXPECTED_FAILURE for _ in re.finditer("should_panic|compile_fail", flags)]
    code = "\n".join(f"{example['flags']}\n{example['code']}".strip() for example in docs.examples)
    name = DOCTEST + docs.name
    line = syntax.line_of(docs.comments[0])
    return Definition(name, name, line, code, code, is_test=True, markers=(*skips, *failures))


def _swapped_items(code: _File, tests: _File) -> list[Splice]:
    """Put each test item in the place of its namesake, since a macro must be defined before it is used."""
    splices = []
    for address, spans in code.tests.items():
        splices.append(Splice(*spans[0], tests.text_of_tests(address)))
        splices.extend(Splice(start, end, "") for start, end in spans[1:])
    for address in tests.tests:
        end = code.ends.get(address[:-1])
        if address not in code.tests and end is not None:
            splices.append(Splice(end, end, f"\n{tests.text_of_tests(address)}\n"))
    return splices


def _swapped_docs(code: _File, tests: _File) -> list[Splice]:
    splices = []
    for address, docs in code.docs.items():
        other = tests.docs.get(address)
        wanted = other.code if other else ""
        if docs.code == wanted:
            continue
        # A crate may deny items without docs.
        text = other.text if other and wanted else f"{docs.prefix} No example.\n"
        splices.append(Splice(docs.place, docs.place, text))
        splices.extend(Splice(comment.start_byte, comment.end_byte, "") for comment in docs.comments)
    return splices


def _read(path: str, text: str) -> _File | None:
    root = syntax.parse_whole(path, text)
    if root is None:
        return None
    file = _File(syntax.Source(text))
    file.ends[()] = len(text.encode(errors="replace"))
    file.docs["//!",] = _inner_docs(root, _module_name(path), place=0)
    _read_block(file, root, ())
    return file


def _module_name(path: str) -> str:
    folder, name = posixpath.split(path.removesuffix(".rs"))
    if name in ("lib", "main"):
        return ""
    if name == "mod":
        return posixpath.basename(folder)
    return name


def _inner_docs(block: Node, name: str, place: int) -> _Docs:
    comments = [node for node in block.named_children if _is_comment_like(node, _INNER_DOC_COMMENT)]
    if comments:
        place = comments[0].start_byte
    return _Docs(name, place, tuple(comments), "//!")


def _is_comment_like(node: Node, start: re.Pattern[str]) -> bool:
    return syntax.is_comment(node) and bool(start.match(syntax.text_of(node)))


def _read_block(file: _File, block: Node, around: _Address) -> None:
    """Note the tests and docs of each item in a file, module or `impl` block."""
    seen: Counter[str] = Counter()
    leading: list[Node] = []
    for node in block.named_children:
        if node.type == "attribute_item" or _is_comment_like(node, _DOC_COMMENT):
            leading.append(node)
            continue
        if syntax.is_comment(node) or node.type in ("inner_attribute_item", "empty_statement"):
            continue

        head = _head(file, node)
        start = leading[0].start_byte if leading else node.start_byte
        if _is_for_tests(node, leading):
            file.tests[*around, head].append((start, _end_of(node)))
        else:
            # A type may have several `impl` blocks, and a function one version for each platform.
            seen[head] += 1
            address = (*around, f"{head} {seen[head]}")
            comments = tuple(one for one in leading if syntax.is_comment(one))
            name = syntax.field_text(node, "name") or syntax.field_text(node, "type").partition("<")[0]
            file.docs[address] = _Docs(name, start, comments, "///")
            _read_body(file, node, address)
        leading = []


def _read_body(file: _File, item: Node, address: _Address) -> None:
    body = item.child_by_field_name("body")
    if body is None or body.type != "declaration_list" or len(address) > _DEEPEST_NESTING:
        return
    file.ends[address] = body.end_byte - 1
    if item.type == "mod_item":
        file.docs[*address, "//!"] = _inner_docs(body, syntax.field_text(item, "name"), body.start_byte + 1)
    _read_block(file, body, address)


def _end_of(item: Node) -> int:
    """Return where an item ends. The semicolon after the call of a macro is a node of its own."""
    following = item.next_sibling
    if following is not None and following.type == "empty_statement":
        return following.end_byte
    return item.end_byte


def _head(file: _File, item: Node) -> str:
    """Return what tells an item from its neighbours, and stays the same when its body is edited."""
    name = syntax.field_text(item, "name")
    if name:
        return f"{item.type} {name}"
    body = item.child_by_field_name("body")
    end = body.start_byte if body else item.end_byte
    return "".join(file.source.between(item.start_byte, end).split())


def _is_for_tests(item: Node, leading: list[Node]) -> bool:
    attributes = [outline.compact(node) for node in leading if node.type == "attribute_item"]
    if any(outline.ONLY_FOR_TESTS.match(one) or outline.TEST.match(one) for one in attributes):
        return True
    if item.type == "mod_item":
        # It stays a module of tests when a change swaps its `cfg(test)` for a condition that never holds.
        return syntax.field_text(item, "name") in ("test", "tests") and "#[test]" in syntax.text_of(item)
    return item.type in ("macro_invocation", "expression_statement") and "#[test]" in syntax.text_of(item)
