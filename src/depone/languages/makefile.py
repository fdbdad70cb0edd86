"""Reads a Makefile's test targets without running make."""

import posixpath
import re
from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from fnmatch import fnmatchcase

from depone.languages.formats import Parts

NAMES = ("GNUmakefile", "makefile", "Makefile")
# The endings of the files that Makefiles usually include.
PART_SUFFIXES = (".mk", ".make", ".mak")

_ASSIGNMENT = re.compile(r"(export\s+|override\s+)?([\w.-]+)\s*([:?+!]{0,2})=\s*(.*)")
_TARGET = re.compile(r"(?P<names>[^\s:=#][^:=#]*)::?(?!=)(?P<needs>[^;#]*)(?:;(?P<recipe>.*))?")
_REFERENCE = re.compile(r"\$\$|\$[({]([\w.-]+)[)}]")
_INCLUDE = re.compile(r"^[-s]?include[ \t]+([^#\n]*)", re.MULTILINE)
_WILDCARD = re.compile(r"\$[({]wildcard ([^(){}]*)[)}]")
_OPENS_A_CONDITION = re.compile(r" *ifn?(eq|def)\b")
_ABOUT_TESTS = re.compile(r"(?<!la)test|^check$", re.I)

# Variables and targets can refer to each other without end, so each search has a bound.
_MOST_ROUNDS = 8
_MOST_TARGETS = 200
_MOST_INCLUDED = 100
_LONGEST_LINE = 20_000


@dataclass
class Block:
    """A rule with its recipe, an assignment, or any other line."""

    text: str
    names: tuple[str, ...] = ()
    needs: tuple[str, ...] = ()
    recipe: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class TestTarget:
    """`command` runs `lines`, which get `variables`. It `is_plain` if it adds nothing to them."""

    name: str
    command: str
    lines: tuple[str, ...]
    variables: dict[str, str]
    is_plain: bool


class Makefile:
    """The rules and variables of a Makefile."""

    def __init__(self, text: str) -> None:
        self.blocks: list[Block] = []
        self._variables = {"MAKE": "make", "CURDIR": ".", "PWD": "."}
        self._exported: list[str] = []
        for line in re.sub(r"\\\n\s*", " ", text).split("\n"):
            if line.startswith("\t") and self.blocks and self.blocks[-1].recipe:
                self.blocks[-1].text += f"\n{line}"
                self.blocks[-1].recipe.append(line)
            elif line.strip() and not line.lstrip().startswith("#"):
                self.blocks.append(self._read_block(line))

    def _read_block(self, line: str) -> Block:
        assignment = _ASSIGNMENT.fullmatch(line.strip())
        if assignment:
            prefix, name, operator, value = assignment.groups("")
            self._assign(name, operator, value)
            if prefix.startswith("export"):
                self._exported.append(name)
            return Block(line, (name,))
        target = _TARGET.match(line)
        if target:
            parts = target.groupdict("")
            # A rule's recipe always has a first line, though it may be empty. That tells a rule from other blocks.
            return Block(line, tuple(parts["names"].split()), tuple(parts["needs"].split()), [parts["recipe"]])
        if line.startswith("export "):
            self._exported += line.split()[1:]
        return Block(line)

    def _assign(self, name: str, operator: str, value: str) -> None:
        value = value.partition(" #")[0].strip()
        if operator == "+":
            value = f"{self._variables.get(name, '')} {value}"
        if operator != "?" or name not in self._variables:
            self._variables[name] = value

    def expand(self, text: str) -> str:
        """Fill in plain variables. Functions such as $(shell …) stay as they are."""
        for _ in range(_MOST_ROUNDS):
            filled = _REFERENCE.sub(self._value_of, text)
            if filled == text or len(filled) > _LONGEST_LINE:
                break
            text = filled
        return text.replace("$$", "$")

    def _value_of(self, reference: re.Match[str]) -> str:
        if reference[0] == "$$":
            return "$$"
        return self._variables.get(reference[1], "")

    def exports(self) -> dict[str, str]:
        """Return the variables that recipes find in their environment."""
        return {name: self.expand(self._variables[name]) for name in self._exported if name in self._variables}

    def targets(self) -> list[str]:
        """Return the names of the rules."""
        names: list[str] = []
        for block in self.blocks:
            if block.recipe:
                names += block.names
        return names

    def test_target(self) -> TestTarget | None:
        """Return the target that runs the tests, if there is one."""
        targets = self.targets()
        for name in ("test", "tests", "check"):
            lines = self.commands(name)
            if name in targets and (lines or self._includes_others()):
                return TestTarget(name, f"make {name}", tuple(lines), self.exports(), self._is_plain(name))
        return None

    def _includes_others(self) -> bool:
        return any(re.match(r"[-s]?include\b", block.text) for block in self.blocks)

    def _is_plain(self, target: str) -> bool:
        """Return whether a target has one rule, no prerequisite and no variable, in a file of nothing but rules."""
        if not all(block.recipe for block in self.blocks):
            return False
        rules = [block for block in self.blocks if target in block.names]
        return len(rules) == 1 and not rules[0].needs and "$" not in rules[0].text

    def commands(self, target: str) -> list[str]:
        """Return the shell lines that `make TARGET` would run, prerequisites first."""
        return self._commands(target, set())

    def _commands(self, target: str, seen: set[str]) -> list[str]:
        if target in seen or len(seen) > _MOST_TARGETS:
            return []
        seen.add(target)
        lines = []
        recipe: list[str] = []
        for rule in self.blocks:
            if not rule.recipe or target not in rule.names:
                continue
            for needed in rule.needs:
                lines += self._commands(needed, seen)
            if any(rule.recipe):
                recipe = rule.recipe  # Of several recipes for one target, make runs the last.
        for written in recipe:
            line = self.expand(written).strip().lstrip("@-+ ")
            make_again = re.fullmatch(r"make\s+([\w.-]+)", line)
            if make_again:
                lines += self._commands(make_again[1], seen)
            elif line:
                lines.append(line)
        return lines

    def test_names(self) -> set[str]:
        """Return the targets and variables that are about tests, and the variables that those use."""
        names: set[str] = set()
        for block in self.blocks:
            names.update(filter(_ABOUT_TESTS.search, block.names))
        for _ in range(_MOST_ROUNDS):
            text = "\n".join(block.text for block in self.blocks if names.intersection(block.names))
            names.update(filter(None, _REFERENCE.findall(text)))
        return names


def with_includes(path: str, paths: Collection[str], text_of: Callable[[str], str]) -> str:
    """Return a Makefile's text, with that of each file which it includes from among `paths` behind that line."""
    text = text_of(path).replace("\r\n", "\n")
    seen = {path}
    line = _INCLUDE.search(text)
    while line and len(seen) < _MOST_INCLUDED:
        names = _WILDCARD.sub(r"\1", Makefile(text[: line.start()]).expand(line[1]))
        files = []
        for name in names.split():
            # Make looks from the folder in which it runs, whichever file has the line.
            pattern = posixpath.normpath(posixpath.join(posixpath.dirname(path), name))
            files += sorted(file for file in paths if file not in seen and fnmatchcase(file, pattern))
            seen.update(files)
        included = "".join(f"\n{text_of(file)}" for file in files).replace("\r\n", "\n")
        text = text[: line.end()] + included + text[line.end() :]
        line = _INCLUDE.search(text, line.end())
    return text


class MakefileFormat:
    """Takes a Makefile apart into the blocks that are about tests and the others."""

    def split(self, text: str) -> Parts:
        parsed = Makefile(text)
        names = parsed.test_names()
        build = []
        tests = []
        for passage in _passages(parsed):
            if names.intersection(passage.names):
                tests += [line.strip() for line in passage.text.split("\n")]
            else:
                build += passage.text.split()
        commands = [line for line in tests if line and not line.startswith("#")]
        return Parts(build=" ".join(build), tests="\n".join(commands))

    def blend(self, code: str, tests: str) -> str:
        """Put each passage about tests in the place of its namesake, since make reads a file from the top down."""
        of_code = Makefile(code)
        of_tests = Makefile(tests)
        names = of_code.test_names() | of_tests.test_names()
        waiting = [passage for passage in _passages(of_tests) if names.intersection(passage.names)]

        blended = []
        for passage in _passages(of_code):
            if not names.intersection(passage.names):
                blended.append(passage)
                continue
            namesakes = [index for index, other in enumerate(waiting) if set(other.names) & set(passage.names)]
            if namesakes:
                # Passages that `code` lacks come along with the next one that it has.
                blended += waiting[: namesakes[0] + 1]
                waiting = waiting[namesakes[0] + 1 :]
        return "".join(f"{passage.text}\n" for passage in [*blended, *waiting])


def _passages(parsed: Makefile) -> list[Block]:
    """Return the parts of a Makefile that can be moved whole: a block, or a condition with all that it holds."""
    passages: list[Block] = []
    depth = 0
    for index, block in enumerate(parsed.blocks):
        opens = _OPENS_A_CONDITION.match(block.text) is not None
        # A condition may also stand between the lines of a recipe.
        following = parsed.blocks[index + 1 : index + 2] if opens else [block]
        continues_a_recipe = any(one.text.startswith("\t") for one in following)
        if passages and (depth or continues_a_recipe):
            passages[-1].text += f"\n{block.text}"
            passages[-1].names += block.names
        else:
            passages.append(Block(block.text, block.names))
        if opens:
            depth += 1
        elif depth and block.text.split()[0] == "endif":
            depth -= 1
    return passages
