"""Finds the calls of a test runner in the shell lines of a Makefile or a package.json script."""

import posixpath
import re
import shlex
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

_WRAPPERS = re.compile(r"env|cross-env|time|uv|poetry|pipenv|pdm|hatch|coverage|python[\d.]*|npx|pnpm|yarn|c8|nyc|node")
_SEPARATORS = frozenset({"&&", "||", ";", "|", "&", "(", ")"})


@dataclass(frozen=True)
class Call:
    """One call of a runner. `before` holds options for Node itself."""

    runner: str
    args: tuple[str, ...] = ()
    env: tuple[tuple[str, str], ...] = ()
    before: tuple[str, ...] = ()

    def __str__(self) -> str:
        program = {"unittest": "python -m unittest", "node": "node --test", "go": "go test", "cargo": "cargo test"}
        return f"{program.get(self.runner, self.runner)} {shlex.join(self.args)}".strip()


def steps(line: str, scripts: Mapping[str, str] | None = None, depth: int = 0) -> Iterator[list[str]]:
    """The simple commands of a shell line, with `npm run NAME` replaced by that script's own."""
    lexer = shlex.shlex(re.sub(r"\s\d?>[>&]?\s*\S+", " ", line), posix=True, punctuation_chars=True)
    lexer.whitespace_split = True
    try:
        words = list(lexer)
    except ValueError:
        return
    step: list[str] = []
    for word in [*words, ";"]:
        if word not in _SEPARATORS:
            step.append(word)
            continue
        rest = [part for part in step[1:] if part not in ("run", "run-script", "-s", "--silent", "--")]
        if step[:1] in (["npm"], ["pnpm"], ["yarn"]) and scripts and rest and rest[0] in scripts and depth < 4:
            yield from steps(f"{scripts[rest[0]]} {shlex.join(rest[1:])}", scripts, depth + 1)
        elif step[:1] == ["cd"]:
            return  # What follows is about another folder.
        elif step:
            yield step
        step = []


# Is given the words from some point of a command to its end, and returns the call that begins there, if one does.
CallReader = Callable[[Sequence[str]], Call | None]


def call_in(step: list[str], read_call: CallReader, exported: Mapping[str, str] | None = None) -> Call | None:
    """Return the call of a runner in a simple command, which may stand behind variables and wrappers."""
    env = dict(exported or {})
    is_wrapped = False
    for index, word in enumerate(step):
        assignment = re.fullmatch(r"([A-Za-z_]\w*)=(.*)", word)
        if assignment:
            env[assignment[1]] = assignment[2]
            continue
        # In `uv run --with pytest`, the word names a package.
        is_a_package = step[index - 1 : index] == ["--with"]
        call = None if is_a_package else read_call([posixpath.basename(word), *step[index + 1 :]])
        if call:
            return _completed(call, env, step[:index])
        is_wrapped = is_wrapped or bool(_WRAPPERS.fullmatch(posixpath.basename(word)))
        if not is_wrapped or word in ("install", "add", "pip"):
            return None
    return None


def _completed(call: Call, env: Mapping[str, str], wrappers: list[str]) -> Call | None:
    """Return a call with its variables and Node's own options, or None if only a shell could say what it means."""
    if any(re.search(r"\$[\w({@]|^\$$|`", word) for word in call.args):
        return None
    known = tuple(sorted((name, value) for name, value in env.items() if "$" not in value and name != "PATH"))
    for_node = wrappers[wrappers.index("node") + 1 :] if "node" in wrappers else []
    return replace(call, env=known, before=tuple(for_node))
