"""Reads a Makefile's test targets without running make."""

import re
from dataclasses import dataclass, field

NAMES = ("GNUmakefile", "makefile", "Makefile")

_ASSIGNMENT = re.compile(r"(export\s+|override\s+)?([\w.-]+)\s*([:?+!]{0,2})=\s*(.*)")
_TARGET = re.compile(r"([^\s:=#][^:=#]*)::?(?!=)([^;#]*)(?:;(.*))?")
_REFERENCE = re.compile(r"\$\$|\$[({]([\w.-]+)[)}]")
_ABOUT_TESTS = re.compile(r"(?<!la)test|^check$", re.I)


@dataclass
class Block:
    """A rule with its recipe, an assignment, or any other line."""

    text: str
    names: tuple[str, ...] = ()
    needs: tuple[str, ...] = ()
    recipe: list[str] = field(default_factory=list)


class Makefile:
    def __init__(self, text: str) -> None:
        self.blocks: list[Block] = []
        self._variables = {"MAKE": "make", "CURDIR": ".", "PWD": "."}
        self._exported: list[str] = []
        rule = None
        for line in re.sub(r"\\\n\s*", " ", text).split("\n"):
            if line.startswith("\t") and rule:
                rule.text += f"\n{line}"
                rule.recipe.append(line)
            elif not line.strip() or line.lstrip().startswith("#"):
                continue
            elif assignment := _ASSIGNMENT.fullmatch(line.strip()):
                self._assign(*assignment.groups(""))
                self.blocks.append(Block(line, (assignment[2],)))
                rule = None
            elif target := _TARGET.match(line):
                rule = Block(line, tuple(target[1].split()), tuple(target[2].split()), [target[3] or ""])
                self.blocks.append(rule)
            else:
                self._exported += line.split()[1:] if line.startswith("export ") else []
                self.blocks.append(Block(line))
                rule = None

    def _assign(self, prefix: str, name: str, operator: str, value: str) -> None:
        value = value.partition(" #")[0].strip()
        if operator == "+":
            value = f"{self._variables.get(name, '')} {value}"
        if operator != "?" or name not in self._variables:
            self._variables[name] = value
        if prefix.startswith("export"):
            self._exported.append(name)

    def expand(self, text: str) -> str:
        """Fills in plain variables. Functions such as $(shell …) stay as they are."""
        for _ in range(8):
            filled = _REFERENCE.sub(lambda match: self._variables.get(match[1], "") if match[1] else "$$", text)
            if filled == text or len(filled) > 20_000:
                break
            text = filled
        return text.replace("$$", "$")

    def exports(self) -> dict[str, str]:
        return {name: self.expand(self._variables[name]) for name in self._exported if name in self._variables}

    def commands(self, target: str, seen: set[str] | None = None) -> list[str]:
        """The shell lines that `make TARGET` would run, prerequisites first."""
        seen = set() if seen is None else seen
        if target in seen or len(seen) > 200:
            return []
        seen.add(target)
        rules = [block for block in self.blocks if block.recipe and target in block.names]
        lines = [line for rule in rules for need in rule.needs for line in self.commands(need, seen)]
        recipe = next((rule.recipe for rule in reversed(rules) if any(rule.recipe)), [])
        for line in recipe:
            line = self.expand(line).strip().lstrip("@-+ ")
            again = re.fullmatch(r"make\s+([\w.-]+)", line)
            lines += self.commands(again[1], seen) if again else [line]
        return [line for line in lines if line]

    def test_names(self) -> set[str]:
        """The targets and variables that are about tests, and the variables that those use."""
        names = {name for block in self.blocks for name in block.names if _ABOUT_TESTS.search(name)}
        for _ in range(8):
            texts = [block.text for block in self.blocks if names.intersection(block.names)]
            names |= {name for text in texts for name in _REFERENCE.findall(text) if name}
        return names
