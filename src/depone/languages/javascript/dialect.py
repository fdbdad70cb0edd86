"""JavaScript and TypeScript, as a `Dialect`: how values, calls and tests are written."""

import json
import re
from typing import NamedTuple

from depone.languages.javascript import routines
from depone.languages.routines import Dialect, Encoded, Expectation, Listing, Routine


class _Checks(NamedTuple):
    """How a test asserts a result, an exception and a rejected promise."""

    equals: str
    throws: str
    rejects: str


_WITH_ASSERT = _Checks(
    "assert.deepStrictEqual({answer}, {result})", "assert.throws(() => {call})", "await assert.rejects({call})"
)
_WITH_EXPECT = _Checks(
    "expect({answer}).toEqual({result})", "expect(() => {call}).toThrow()", "await expect({call}).rejects.toThrow()"
)
_CHECKS = {
    **dict.fromkeys(("jest", "vitest", "bun", "playwright"), _WITH_EXPECT),
    "ava": _Checks("t.deepEqual({answer}, {result})", "t.throws(() => {call})", "await t.throwsAsync({call})"),
}


class JavaScriptDialect(Dialect):
    def read(self, path: str, text: str, first_mark: int) -> Listing | None:
        return routines.read(path, text, first_mark)

    def spell(self, value: Encoded) -> str:
        if not isinstance(value, dict):
            return json.dumps(value, ensure_ascii=False)
        kind = value["kind"]
        items = [self.spell(item) for item in value.get("items", ())]
        joined = ", ".join(items)
        name = value.get("type", "").rpartition(":")[2]
        if kind in ("list", "tuple"):
            return f"[{joined}]"
        if kind in ("set", "map"):
            return f"new {kind.title()}([{joined}])"
        if kind in ("record", "object"):
            fields = ", ".join(f"{_key(key)}: {item}" for key, item in zip(value["names"], items, strict=True))
            return f"{name} {{{fields}}}".lstrip()
        if kind == "new":
            return f"new {name}({joined})"
        if kind == "yielded":
            return f"<yields {joined or 'nothing'}>"
        return str(value.get("text") or name or f"<{kind}>")

    def spell_call(self, routine: Routine, call: Encoded) -> str:
        items = [self.spell(item) for item in call["items"]]
        if routine.style == "function":
            name = re.sub(r"^(module\.)?exports\.", "", routine.address)
            return f"{name}({', '.join(items)})"
        if routine.style == "constructor":
            return f"new {routine.address.partition('.')[0]}({', '.join(items)})"
        member = f"{items[0]}.{routine.short_name}"
        if routine.style == "getter":
            return member
        if routine.style == "setter":
            return f"{member} = {', '.join(items[1:])}"
        return f"{member}({', '.join(items[1:])})"

    def test_for(self, expected: Expectation, runner: str) -> str:
        call = self.spell_call(expected.routine, expected.call)
        result = self.spell(expected.result)
        checks = _CHECKS.get(runner, _WITH_ASSERT)
        if expected.raised:
            check = (checks.rejects if expected.is_awaited else checks.throws).format(call=call)
        else:
            answer = f"await {call}" if expected.is_awaited else call
            check = checks.equals.format(answer=answer, result=result)
        opening = "it" if runner == "mocha" else "test"
        parameters = "(t)" if runner == "ava" else "()"
        function = f"async {parameters} =>" if expected.is_awaited else f"{parameters} =>"
        return f"{opening}({json.dumps(call[:60], ensure_ascii=False)}, {function} {{ {check}; }});"


def _key(name: str) -> str:
    return name if re.fullmatch(r"[A-Za-z_$][\w$]*", name) else json.dumps(name, ensure_ascii=False)


DIALECT = JavaScriptDialect()
