"""JavaScript and TypeScript, as a `Dialect`: how values, calls and tests are written."""

import json
import re

from depone.languages.javascript import routines
from depone.languages.routines import Dialect, Encoded, Expectation, Listing, Routine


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
        has_expect = runner in ("jest", "vitest", "bun")
        if expected.raised and expected.is_awaited:
            check = f"await expect({call}).rejects.toThrow()" if has_expect else f"await assert.rejects({call})"
        elif expected.raised:
            check = f"expect(() => {call}).toThrow()" if has_expect else f"assert.throws(() => {call})"
        else:
            answer = f"await {call}" if expected.is_awaited else call
            check = (
                f"expect({answer}).toEqual({result})" if has_expect else f"assert.deepStrictEqual({answer}, {result})"
            )
        opening = "it" if runner == "mocha" else "test"
        function = "async () =>" if expected.is_awaited else "() =>"
        return f"{opening}({json.dumps(call[:60], ensure_ascii=False)}, {function} {{ {check}; }});"


def _key(name: str) -> str:
    return name if re.fullmatch(r"[A-Za-z_$][\w$]*", name) else json.dumps(name, ensure_ascii=False)


DIALECT = JavaScriptDialect()
