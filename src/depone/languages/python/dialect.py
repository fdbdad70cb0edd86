"""Python, as a `Dialect`: how values, calls and tests are written."""

import re
from collections.abc import Iterator

from depone.languages.python import routines
from depone.languages.routines import Dialect, Encoded, Expectation, Listing, Routine


class PythonDialect(Dialect):
    def read(self, path: str, text: str, first_mark: int) -> Listing | None:
        try:
            return routines.read(text, first_mark)
        except (RecursionError, ValueError):
            # The code is nested too deeply, or cannot be written out again.
            return None

    def spell(self, value: Encoded) -> str:
        if not isinstance(value, dict):
            return repr(value)
        kind = value["kind"]
        items = [self.spell(item) for item in value.get("items", ())]
        joined = ", ".join(items)
        name = value.get("type", "").rpartition(":")[2]
        if kind == "list":
            return f"[{joined}]"
        if kind == "tuple":
            return f"({joined},)" if len(items) == 1 else f"({joined})"
        if kind == "set":
            return f"{{{joined}}}" if items else "set()"
        if kind == "record":
            return "{" + ", ".join(f"{key!r}: {item}" for key, item in zip(value["names"], items, strict=True)) + "}"
        if kind == "map":
            return "{" + ", ".join(": ".join(map(self.spell, pair["items"])) for pair in value["items"]) + "}"
        if kind == "new":
            return f"{name}({self._arguments(value)})"
        if kind == "object":
            return f"<{name} {self._arguments(value)}>"
        if kind == "yielded":
            return f"<yields {joined or 'nothing'}>"
        return str(value.get("text") or name or f"<{kind}>")

    def _arguments(self, call: Encoded, start: int = 0) -> str:
        words = []
        for name, item in list(zip(call["names"], call["items"], strict=True))[start:]:
            words.append(f"{name}={self.spell(item)}" if name else self.spell(item))
        return ", ".join(words)

    def spell_call(self, routine: Routine, call: Encoded) -> str:
        if routine.style == "function":
            return f"{routine.address}({self._arguments(call)})"
        if routine.style == "constructor":
            return f"{routine.address.rpartition('.')[0]}({self._arguments(call)})"
        member = f"{self.spell(call['items'][0])}.{routine.short_name}"
        if routine.style == "getter":
            return member
        if routine.style == "setter":
            return f"{member} = {self._arguments(call, 1)}"
        return f"{member}({self._arguments(call, 1)})"

    def test_for(self, expected: Expectation, runner: str) -> str:
        routine = expected.routine
        types = [f"{expected.module}:{routine.address}", expected.raised, *_types([expected.call, expected.result])]
        imports = []
        for module, _, name in (named.partition(":") for named in types if named):
            if module != "builtins":
                imports.append(f"from {module} import {name.partition('.')[0]}")
        call = self.spell_call(routine, expected.call)
        if expected.is_awaited:
            imports.append("import asyncio")
            call = f"asyncio.run({call})"

        raised = expected.raised.rpartition(":")[2]
        if not raised:
            check = f"assert {call} == {self.spell(expected.result)}"
        elif runner == "pytest":
            check = f"import pytest; pytest.raises({raised}, lambda: {call})"
        else:
            check = f"self.assertRaises({raised}, lambda: {call})"
        title = "_".join(re.findall(r"[A-Za-z0-9]+", call))[:40]
        receiver = "" if runner == "pytest" else "self"
        return f"def test_{title}({receiver}): " + "; ".join([*dict.fromkeys(imports), check])


def _types(values: list[Encoded]) -> Iterator[str]:
    for value in values:
        if isinstance(value, dict):
            yield value.get("type", "")
            yield from _types(value.get("items", []))


DIALECT = PythonDialect()
