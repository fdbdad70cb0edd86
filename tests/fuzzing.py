"""The parsers that .depone/verify.yml fuzzes. Each target also holds its parser to something that must be true."""

import ast
import difflib
import re
import tempfile
import unicodedata
from contextlib import suppress

from depone.github.patch import Patch
from depone.guard import patches
from depone.guard.effects import Unreadable
from depone.guard.paths import Glob, normalise
from depone.guard.shell import script
from depone.policy.codeowners import Codeowners
from depone.specs.rules import expressions

EMPTY = tempfile.TemporaryDirectory()


def paths(text: str):
    """A pattern and a path, on two lines. A short pattern is compared with its regular expression."""
    pattern, _, path = unicodedata.normalize("NFC", text[:300]).partition("\n")
    found = Glob(pattern).matches(path)
    if pattern.count("*") <= 3:
        meaning = {"*": "[^/]*", "?": "[^/]", "**": ".*", "***": ".*", "**/": "(.*/)?", "***/": "(.*/)?"}
        parts = re.split(r"(\*\*+/|\*+|\?)", pattern + "**" * pattern.endswith("/"))
        assert found == bool(re.fullmatch("".join(meaning.get(part, re.escape(part)) for part in parts), path, re.S))
    with suppress(ValueError):
        kept = normalise(pattern)
        assert (kept[0] != "/", ".." not in kept.split("/"), normalise(kept)) == (True, True, kept)


def codeowners(text: str):
    """A path, then the file. Whatever comes before it, a last line for everything decides."""
    path, _, rest = text[:2000].partition("\n")
    assert all("@" in owner for owner in Codeowners(rest).owners(path[:200]))
    assert Codeowners(f"{rest}\n* @last").owners(f"a/{path[:200]}x") == ("@last",)


def diffs(text: str):
    """Any text as a patch, and a true patch between its two halves."""
    patch = Patch.parse(text)
    patch.added(), patch.removed(), patch.undo(patch.excerpt("-"))
    assert all(patches.paths_in(text))
    halves = re.sub("[\r\ufeff]", "", text[:600]).partition("\0")
    old, new = ([f"{line}\n" for line in half.split("\n")] for half in (halves[0], halves[2]))
    if old != new:
        assert Patch.parse("".join(list(difflib.unified_diff(old, new))[2:])).undo("".join(new)) == "".join(old)


def shell(text: str):
    """The line is only read, never run."""
    with suppress(Unreadable):
        assert all(isinstance(effect.target, str) for effect in script.of_line(text[:1000], EMPTY.name))


def spec_expressions(text: str):
    """What is admitted compiles as a test has it, and reaches no internals."""
    with suppress(expressions.Invalid):
        expressions.claim(text[:2000], ("x", "result"))
        tree = ast.parse(f"assert {expressions.spelt(text[:2000])}\n")
        assert len(tree.body) == 1
        names = (getattr(node, "attr", None) or getattr(node, "id", "") for node in ast.walk(tree))
        assert not any(name.startswith("_") for name in names)
