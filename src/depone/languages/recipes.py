"""Finds the calls of a test runner in the shell lines of a Makefile or a package.json script."""

import posixpath
import re
import shlex
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

_WRAPPERS = re.compile(r"env|cross-env|time|uv|poetry|pipenv|pdm|hatch|coverage|python[\d.]*|npx|pnpm|yarn|c8|nyc|node")
_PROGRAMS = {
    "pytest": "pytest",
    "py.test": "pytest",
    "unittest": "unittest",
    "vitest": "vitest",
    "jest": "jest",
    "jest.js": "jest",
}
_BUILDS = re.compile(r"tsc|tsup|tshy|rollup|babel|esbuild|unbuild|swc|webpack")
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


def call_in(step: list[str], exported: Mapping[str, str] | None = None) -> Call | None:
    env = dict(exported or {})
    for index, word in enumerate(step):
        name, rest = posixpath.basename(word), step[index + 1 :]
        if assignment := re.fullmatch(r"([A-Za-z_]\w*)=(.*)", word):
            env[assignment[1]] = assignment[2]
        elif name in ("go", "cargo") and rest[:1] == ["test"]:
            return _call(name, rest[1:], env)
        elif name == "node" and "--test" in rest:
            return _call("node", [part for part in rest if part != "--test"], env)
        elif name in _PROGRAMS and step[max(index - 1, 0)] != "--with":
            for_node = step[step.index("node") + 1 : index] if "node" in step[:index] else []
            return _call(_PROGRAMS[name], rest, env, tuple(for_node))
        elif word in ("install", "add", "pip") or (
            not _WRAPPERS.fullmatch(name) and not any(_WRAPPERS.fullmatch(posixpath.basename(w)) for w in step[:index])
        ):
            return None
    return None


def is_build(step: list[str]) -> bool:
    return bool(_BUILDS.fullmatch(step[0])) and "--noEmit" not in step


def _call(runner: str, args: list[str], env: dict[str, str], before: tuple[str, ...] = ()) -> Call | None:
    if any(re.search(r"\$[\w({@]|^\$$|`", word) for word in args):
        return None  # Only a shell or make could say what this means.
    known = tuple(sorted((name, value) for name, value in env.items() if "$" not in value and name != "PATH"))
    return Call(runner, tuple(args), known, before)
