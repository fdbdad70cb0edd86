"""The text of `tools.json`: every tool with its schemas, kept short."""

import json
from dataclasses import dataclass
from typing import Any

from depone.mcp.tools import TOOLS

Schema = dict[str, Any]
_OWNER = "With repo. By default they come from the server's environment or Git remote."
# Parts that agentic-sdlc-mcp's results lack, and that would make the list long. docs/json.md gives their fields.
_NOT_SPELT_OUT = ("Gate", "Readiness", "Finding", "Task", "Undo", "Assessment")
_WITH_WARNINGS = ("repo_context", "agent_handoff_packet")


def text() -> str:
    rows = []
    for name, tool in TOOLS.items():
        arguments = _Compactor(tool.arguments.model_json_schema(), is_input=True).whole()
        if "owner" in arguments["properties"]:
            arguments["properties"]["owner"]["description"] = _OWNER
        unspelt = _NOT_SPELT_OUT + ("InjectionWarning",) * (name not in _WITH_WARNINGS)
        row = {
            "name": name,
            "description": tool.description,
            "annotations": {
                "readOnlyHint": not tool.writes,
                "destructiveHint": False,
                "idempotentHint": name not in ("task_start", "task_step"),
                "openWorldHint": True,
            },
            "inputSchema": arguments,
            "outputSchema": _Compactor(tool.output.model_json_schema(), is_input=False, unspelt=unspelt).whole(),
        }
        rows.append(json.dumps(row, separators=(",", ":")))
    return "[\n" + ",\n".join(rows) + "\n]\n"


@dataclass
class _Compactor:
    """An input is closed, and has no $ref, which some clients cannot follow. An output is open to new fields."""

    root: Schema
    is_input: bool
    unspelt: tuple[str, ...] = ()

    def whole(self) -> Schema:
        self._shared: Schema = {}
        return self._part(self.root) | ({"$defs": self._shared} if self._shared else {})

    def _part(self, schema: Schema) -> Schema:
        if "$ref" in schema:
            return self._referred(schema["$ref"])
        choices = [choice for choice in schema.get("anyOf", ()) if choice != {"type": "null"}]
        if self.is_input and len(choices) == 1:
            return self._part(choices[0] | {key: value for key, value in schema.items() if key != "anyOf"})
        result: Schema = {}
        for key, value in schema.items():
            if key == "properties":
                result[key] = {name: self._part(part) for name, part in value.items()}
            elif key in ("anyOf", "oneOf"):
                result["anyOf"] = list(map(self._part, value))
            elif key in ("items", "additionalProperties") and isinstance(value, dict):
                result[key] = self._part(value)
            elif key in ("default", "description", "additionalProperties"):
                if self.is_input and value not in (None, []) and not (key == "description" and "properties" in schema):
                    result[key] = value
            elif key not in ("title", "discriminator", "propertyNames", "$defs"):
                result[key] = value
        return result

    def _referred(self, reference: str) -> Schema:
        name = reference.rpartition("/")[2]
        if name in self.unspelt:
            return {"type": "object"}
        spelt = self._part(self.root["$defs"][name])
        if self.is_input or json.dumps(self.root).count(f'"{reference}"') == 1:
            return spelt
        self._shared[name] = spelt
        return {"$ref": reference}
