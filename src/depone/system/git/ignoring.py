"""Freezes a work tree's ignore rules, so that they still apply after its .gitignore files have been rewritten."""

import os
import posixpath
import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from depone.core import limits
from depone.system.git.repository import LINK, Repository


def rules_now(repo: Repository, tree: str) -> bytes:
    """Return all the rules in force, as the text of one file at the root. `tree` has the .gitignore files."""
    files = [entry for entry in repo.entries(tree) if posixpath.basename(entry.path) == b".gitignore"]
    # Git does not follow a .gitignore that is a link. A deeper file overrules those above it, and so comes later.
    files = sorted((entry for entry in files if entry.mode != LINK), key=lambda entry: entry.path.count(b"/"))
    lines = []
    for outer in (_users_own_file(repo), repo.common_dir / "info/exclude"):
        if outer.is_file():
            lines += _from_the_root(b"", outer.read_bytes())
    for entry, (data, _) in zip(files, repo.blobs([entry.sha for entry in files], limits.SCANNED_BYTES), strict=True):
        lines += _from_the_root(posixpath.dirname(entry.path), data)
    return b"".join(line + b"\n" for line in lines)


def rule_for(path: str) -> bytes:
    """Return the rule that ignores one path, and all below it."""
    return b"/" + _escaped(os.fsencode(path)) + b"\n"


@contextmanager
def as_option(rules: bytes) -> Iterator[str]:
    """Yield the option with which `git ls-files` applies some rules."""
    with tempfile.TemporaryDirectory(prefix="depone-") as folder:
        file = Path(folder, "rules")
        file.write_bytes(rules)
        yield f"--exclude-from={file}"


def _users_own_file(repo: Repository) -> Path:
    named = os.fsdecode(repo.run("config", "--path", "core.excludesFile", ok=(0, 1))).removesuffix("\n")
    if named:
        return repo.root / named
    return Path(os.environ.get("XDG_CONFIG_HOME") or os.path.expanduser("~/.config"), "git/ignore")


def _from_the_root(folder: bytes, text: bytes) -> list[bytes]:
    """Return the rules of a folder's .gitignore as they would be written at the root."""
    lines = text.removeprefix(b"\xef\xbb\xbf").replace(b"\r\n", b"\n").split(b"\n")
    patterns = [line for line in lines if line.strip() and not line.startswith(b"#")]
    if not folder:
        return patterns
    rules = []
    for pattern in patterns:
        negation = b"!" if pattern.startswith(b"!") else b""
        pattern = pattern.removeprefix(b"!")
        # A pattern with no slash before its end matches at any depth.
        depth = b"/" if b"/" in pattern.rstrip(b" ").removesuffix(b"/") else b"/**/"
        rules.append(negation + b"/" + _escaped(folder) + depth + pattern.removeprefix(b"/"))
    return rules


def _escaped(path: bytes) -> bytes:
    # No pattern can hold a line break, so any character stands in for one.
    return re.sub(rb"[\r\n]", b"?", re.sub(rb"[\\*?\[ ]", rb"\\\g<0>", path))
