"""From a word as it is typed to the words that the shell would make of it."""

import os
import re
from collections.abc import Callable, Mapping

from tree_sitter import Node

from depone.guard.effects import UNSEEN, Unreadable
from depone.guard.shell.syntax import text_of

MOST_WORDS = 20_000
# The characters that split or expand a word, unless they are quoted.
_ACTIVE = "*?[{},~ \t\n"
# To mask a quoted one is to move it out of the way, to a plane that no name uses.
_MASK = {ord(char): 0x10FF00 + ord(char) for char in _ACTIVE}
_UNMASK = {masked: char for char, masked in _MASK.items()}
_SUBSTITUTIONS = ("command_substitution", "process_substitution")
# These patterns are compiled on first use, which most commands never come to.
_BACKSLASH_ESCAPE = r"\\(?:x(?P<hex>[0-9a-fA-F]{1,2})|u(?P<code>[0-9a-fA-F]{4})|(?P<octal>[0-7]{1,3})|(?P<other>.))"
_ESCAPE_IN_DOUBLE_QUOTES = r'\\([$`"\\])|\\\n'
_INNERMOST_BRACES = r"\{([^{},]*+,[^{}]*+)\}"
_NAMED_ESCAPES = {"n": "\n", "t": "\t"}


class Expander:
    """Expands words as a shell does. `substitute` follows a substitution, and returns what it prints."""

    def __init__(self, variables: Mapping[str, str], cwd: str, substitute: Callable[[Node], str]) -> None:
        self._variables = variables
        self._cwd = cwd
        self._substitute = substitute

    def words(self, nodes: list[Node]) -> list[str]:
        """Return the words that nodes expand to. Raises Unreadable if there are too many."""
        words: list[str] = []
        for masked_word in self._masked_words(nodes):
            # An empty word, such as `''`, is still a word.
            for field in masked_word.split() or [""]:
                for alternative in _expand_braces(field):
                    words += self._expand_glob(_expand_tilde(alternative))
            _refuse_too_many(len(words))
        return words

    def text(self, node: Node) -> str:
        """Return what a node expands to in an assignment, where nothing is split or matched."""
        return _expand_tilde(self._masked(node)).translate(_UNMASK)

    def quoted_text(self, node: Node) -> str:
        """Return a text in double quotes, or a here-document, with its expansions made."""
        source = node.text or b""
        position = 0
        parts = []
        for child in node.named_children:
            if child.type in ("string_content", "heredoc_content"):
                continue
            # The grammar counts the blanks before an expansion as a part of it.
            child_source = child.text or b""
            leading_blanks = len(child_source) - len(child_source.lstrip())
            start = child.start_byte - node.start_byte + leading_blanks
            parts.append(_quoted_literal(source[position:start]))
            parts.append(self._masked(child).translate(_UNMASK))
            position = child.end_byte - node.start_byte
        parts.append(_quoted_literal(source[position:]))
        return "".join(parts)

    def _masked_words(self, nodes: list[Node]) -> list[str]:
        """Return each node as one masked word, unless it only continues the one before."""
        words: list[str] = []
        previous = None
        for node in nodes:
            if previous is not None and _are_one_word(previous, node):
                words[-1] += self._masked(node)
            else:
                words.append(self._masked(node))
            previous = node
        return words

    def _masked(self, node: Node) -> str:
        """Return a node's text with variables and substitutions expanded, quotes removed and what they held masked."""
        kind = node.type
        if kind == "raw_string":  # '…'
            return text_of(node)[1:-1].translate(_MASK)
        if kind == "ansi_c_string":  # $'…'
            return expand_escapes(text_of(node)[2:-1]).translate(_MASK)
        if kind == "string":  # "…"
            return self.quoted_text(node)[1:-1].translate(_MASK)
        if kind in _SUBSTITUTIONS:
            return self._substitute(node)
        if kind in ("simple_expansion", "expansion"):
            return self._variable_value(node)
        if kind in ("concatenation", "command_name", "translated_string"):
            return "".join(map(self._masked, node.children))
        if kind in ("arithmetic_expansion", "array", "subscript"):
            self._follow_substitutions_in(node)
            return UNSEEN
        text = text_of(node)
        if "\\" in text:
            return re.sub(r"\\(.)", _masked_escape, text)
        return text

    def _variable_value(self, node: Node) -> str:
        """Return the value of `$NAME` or `${NAME}`, or UNSEEN. A default, as in `${NAME:-other}`, is left aside."""
        name = text_of(node).strip().removeprefix("$").removeprefix("{").removesuffix("}")
        self._follow_substitutions_in(node)
        for operator in (":-", ":?", ":="):
            name = name.partition(operator)[0]
        return self._variables.get(name, UNSEEN)

    def _follow_substitutions_in(self, node: Node) -> None:
        """Follow the commands inside a node for their effects, though what they print is not used."""
        for child in node.named_children:
            if child.type in _SUBSTITUTIONS:
                self._substitute(child)
            else:
                self._follow_substitutions_in(child)

    def _expand_glob(self, masked_word: str) -> list[str]:
        """Return the files that a word matches, or else the word itself, unmasked."""
        word = masked_word.translate(_UNMASK)
        if not _has_wildcard(masked_word) or UNSEEN in masked_word:
            return [word]
        if UNSEEN in self._cwd and not os.path.isabs(word):
            return [word]
        import glob  # Only a word with a wildcard pays for loading this.

        pattern = ""
        for char in masked_word:
            if ord(char) in _UNMASK:
                pattern += glob.escape(char.translate(_UNMASK))
            else:
                pattern += char
        matches = []
        # To zsh, which is the shell of macOS, `**/` stands for any number of folders.
        is_recursive = "**/" in pattern and os.environ.get("SHELL", "").endswith("zsh")
        for name in glob.iglob(pattern, root_dir=self._cwd.replace(UNSEEN, ""), recursive=is_recursive):
            matches.append(name)
            if len(matches) > MOST_WORDS:
                break  # This is enough for `words` to refuse the command.
        return sorted(matches) or [word]


def expand_escapes(text: str) -> str:
    """Return a text with its backslash escapes expanded, as in $'…' and printf."""
    if "\\" not in text:
        return text
    text = re.sub(_BACKSLASH_ESCAPE, _escaped_character, text)
    return text.encode("utf-8", "replace").decode()  # Half of a surrogate pair can be in no name.


def _escaped_character(escape: re.Match[str]) -> str:
    if escape["other"]:
        return _NAMED_ESCAPES.get(escape["other"], escape["other"])
    if escape["octal"]:
        return chr(int(escape["octal"], 8))
    return chr(int(escape["hex"] or escape["code"], 16))


def _masked_escape(escape: re.Match[str]) -> str:
    return escape[1].translate(_MASK)


def _quoted_literal(source: bytes) -> str:
    """Return a plain part of a text in double quotes, without the backslashes of escapes and without line joins."""
    text = source.decode("utf-8", "replace")
    if "\\" not in text:
        return text
    return re.sub(_ESCAPE_IN_DOUBLE_QUOTES, r"\1", text)


def _are_one_word(previous: Node, node: Node) -> bool:
    """Return whether nothing lies between two nodes, or only a backslash that continues the line."""
    gap = node.start_byte - previous.end_byte
    if gap == 0:
        return True
    parent = node.parent
    if gap != 2 or parent is None:
        return False
    gap_start = previous.end_byte - parent.start_byte
    return (parent.text or b"")[gap_start : gap_start + 2] == b"\\\n"


def _has_wildcard(word: str) -> bool:
    return "*" in word or "?" in word or ("[" in word and "]" in word)


def _expand_tilde(word: str) -> str:
    """Return a masked word with a leading `~` or `~user` replaced by that home folder."""
    head, slash, rest = word.partition("/")
    if not head.startswith("~"):
        return word
    if UNSEEN in head:
        return UNSEEN + slash + rest
    return os.path.expanduser(head).translate(_MASK) + slash + rest


def _expand_braces(word: str) -> list[str]:
    """Return the words that `a{b,c}` stands for, in order. Raises Unreadable if there are too many."""
    if "{" not in word:
        return [word]
    done: list[str] = []
    waiting = [word]
    while waiting:
        word = waiting.pop()
        braces = re.search(_INNERMOST_BRACES, word)
        if braces is None:
            done.append(word)
        else:
            # The last to be added is the first to be taken.
            for part in reversed(braces[1].split(",")):
                waiting.append(word[: braces.start()] + part + word[braces.end() :])
        _refuse_too_many(len(done) + len(waiting))
    return done


def _refuse_too_many(word_count: int) -> None:
    if word_count > MOST_WORDS:
        raise Unreadable(f"This command has more than {MOST_WORDS:,} words.")
