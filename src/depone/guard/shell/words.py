"""From a word as it is typed to the words that the shell would make of it."""

import os
import re
from collections.abc import Callable, Mapping

from tree_sitter import Node

from depone.guard.effects import UNSEEN, Unreadable
from depone.guard.shell.syntax import text_of

MOST_WORDS = 20_000
_ACTIVE = "*?[{},~ \t\n"
# Quoted characters that would otherwise expand are moved out of the way, to a plane that no name uses.
_QUOTE = {ord(char): 0x10FF00 + ord(char) for char in _ACTIVE}
_UNQUOTE = {moved: char for char, moved in _QUOTE.items()}
_SUBSTITUTIONS = ("command_substitution", "process_substitution")


class Expander:
    """`substitute` follows a substitution, and gives what it prints."""

    def __init__(self, variables: Mapping[str, str], cwd: str, substitute: Callable[[Node], str]) -> None:
        self._variables, self._cwd, self._substitute = variables, cwd, substitute

    def words(self, nodes: list[Node]) -> list[str]:
        """Each item of `nodes` is one word, unless only a continued line parts it from the one before."""
        marked: list[str] = []
        for before, node in zip([None, *nodes], nodes, strict=False):
            joined = before is not None and _touching(before, node)
            marked.append((marked.pop() if joined else "") + self._marked(node))
        found: list[str] = []
        for word in marked:
            for field in word.split() or [""]:
                found += [name for choice in _braces(field) for name in self._matches(self._tilde(choice))]
            if len(found) > MOST_WORDS:
                raise Unreadable(f"This command has more than {MOST_WORDS:,} words.")
        return found

    def text(self, node: Node) -> str:
        """As in an assignment, where nothing is split or matched."""
        return self._tilde(self._marked(node)).translate(_UNQUOTE)

    def _marked(self, node: Node) -> str:
        kind = node.type
        if kind == "raw_string":
            return text_of(node)[1:-1].translate(_QUOTE)
        if kind == "ansi_c_string":
            return escapes(text_of(node)[2:-1]).translate(_QUOTE)
        if kind == "string":
            return self.spliced(node)[1:-1].translate(_QUOTE)
        if kind in _SUBSTITUTIONS:
            return self._substitute(node)
        if kind in ("simple_expansion", "expansion"):
            return self._value(node)
        if kind in ("concatenation", "command_name", "translated_string"):
            return "".join(map(self._marked, node.children))
        if kind in ("arithmetic_expansion", "array", "subscript"):
            self._follow(node)
            return UNSEEN
        text = text_of(node)
        return re.sub(r"\\(.)", lambda m: m[1].translate(_QUOTE), text) if "\\" in text else text

    def spliced(self, node: Node) -> str:
        """A text in double quotes, or a here-document, with its expansions made."""
        data, at, parts = node.text or b"", 0, []
        for child in node.named_children:
            if child.type not in ("string_content", "heredoc_content"):
                own = child.text or b""
                start = child.start_byte - node.start_byte + len(own) - len(own.lstrip())
                parts += [_literal(data[at:start]), self._marked(child).translate(_UNQUOTE)]
                at = child.end_byte - node.start_byte
        return "".join([*parts, _literal(data[at:])])

    def _value(self, node: Node) -> str:
        name = text_of(node).strip().removeprefix("$").removeprefix("{").removesuffix("}")
        self._follow(node)
        for operator in (":-", ":?", ":="):
            name = name.partition(operator)[0]
        return self._variables.get(name, UNSEEN)

    def _follow(self, node: Node) -> None:
        for child in node.named_children:
            self._substitute(child) if child.type in _SUBSTITUTIONS else self._follow(child)

    def _tilde(self, word: str) -> str:
        head, slash, rest = word.partition("/")
        if not head.startswith("~"):
            return word
        return (UNSEEN if UNSEEN in head else os.path.expanduser(head).translate(_QUOTE)) + slash + rest

    def _matches(self, word: str) -> list[str]:
        plain = word.translate(_UNQUOTE)
        wild = "*" in word or "?" in word or ("[" in word and "]" in word)
        if not wild or UNSEEN in word or (UNSEEN in self._cwd and not os.path.isabs(plain)):
            return [plain]
        import glob

        pattern = "".join(glob.escape(chr(_UNQUOTE[ord(c)])) if ord(c) in _UNQUOTE else c for c in word)
        found = zip(glob.iglob(pattern, root_dir=self._cwd.replace(UNSEEN, "")), range(MOST_WORDS + 1), strict=False)
        return sorted(name for name, _ in found) or [plain]


def escapes(text: str) -> str:
    """Backslash escapes, as in $'…' and printf."""
    if "\\" not in text:
        return text
    named = {"n": "\n", "t": "\t"}
    text = re.sub(
        r"\\(?:x([0-9a-fA-F]{1,2})|u([0-9a-fA-F]{4})|([0-7]{1,3})|(.))",
        lambda m: named.get(m[4], m[4]) if m[4] else chr(int(m[3], 8) if m[3] else int(m[1] or m[2], 16)),
        text,
    )
    return text.encode("utf-8", "replace").decode()  # Half of a surrogate pair can be in no name.


def _literal(data: bytes) -> str:
    text = data.decode("utf-8", "replace")
    return re.sub(r'\\([$`"\\])|\\\n', lambda m: m[1] or "", text) if "\\" in text else text


def _touching(before: Node, node: Node) -> bool:
    parent, gap = node.parent, node.start_byte - before.end_byte
    if gap != 2 or parent is None:
        return gap == 0
    at = before.end_byte - parent.start_byte
    return (parent.text or b"")[at : at + 2] == b"\\\n"


def _braces(word: str) -> list[str]:
    done: list[str] = []
    waiting = [word]
    while waiting:
        word = waiting.pop()
        if "{" in word and (match := re.search(r"\{([^{},]*+,[^{}]*+)\}", word)):
            waiting += [word[: match.start()] + part + word[match.end() :] for part in match[1].split(",")[::-1]]
        else:
            done.append(word)
        if len(done) + len(waiting) > MOST_WORDS:
            raise Unreadable(f"This command has more than {MOST_WORDS:,} words.")
    return done
