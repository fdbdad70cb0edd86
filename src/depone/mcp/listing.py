"""The text of `tools.json`: every tool with its schemas, kept short."""

import json
from collections.abc import Collection
from typing import Any

from depone.mcp.tools import TOOLS, Tool

Schema = dict[str, Any]
_OWNER = "With repo. By default they come from the server's environment or Git remote."
# Parts that agentic-sdlc-mcp's results lack, and that would make the list long. docs/json.md gives their fields.
_NOT_SPELT_OUT = ("Gate", "Readiness", "Finding", "Task", "Undo", "Assessment")
# Only these tools spell out the fields of an injection warning.
_WITH_WARNINGS = ("repo_context", "agent_handoff_packet")
_NOT_IDEMPOTENT = ("task_start", "task_step")


def text() -> str:
    """Return a JSON list with one tool on each line."""
    lines = [json.dumps(_entry(name, tool), separators=(",", ":")) for name, tool in TOOLS.items()]
    return "[\n" + ",\n".join(lines) + "\n]\n"


def _entry(name: str, tool: Tool) -> dict[str, Any]:
    """Return a tool as `tools/list` describes it."""
    input_schema = _Compactor(tool.arguments.model_json_schema(), is_input=True).compact()
    if "owner" in input_schema["properties"]:
        input_schema["properties"]["owner"]["description"] = _OWNER
    opaque = set(_NOT_SPELT_OUT)
    if name not in _WITH_WARNINGS:
        opaque.add("InjectionWarning")
    output_schema = _Compactor(tool.output.model_json_schema(), is_input=False, opaque=opaque).compact()
    return {
        "name": name,
        "description": tool.description,
        "annotations": {
            "readOnlyHint": not tool.writes,
            "destructiveHint": False,
            "idempotentHint": name not in _NOT_IDEMPOTENT,
            "openWorldHint": True,
        },
        "inputSchema": input_schema,
        "outputSchema": output_schema,
    }


class _Compactor:
    """Shortens the JSON Schema of a model. The models that are named in `opaque` become plain objects.

    An input is closed, and has no $ref, which some clients cannot follow. An output is open to new fields.
    """

    def __init__(self, root: Schema, *, is_input: bool, opaque: Collection[str] = ()) -> None:
        self._root = root
        self._is_input = is_input
        self._opaque = opaque
        self._shared_definitions: Schema = {}

    def compact(self) -> Schema:
        schema = self._compact_part(self._root)
        if self._shared_definitions:
            schema["$defs"] = self._shared_definitions
        return schema

    def _compact_part(self, schema: Schema) -> Schema:
        """Return the short form of a schema that lies anywhere within the root."""
        if "$ref" in schema:
            return self._compact_reference(schema["$ref"])
        choices = [choice for choice in schema.get("anyOf", ()) if choice != {"type": "null"}]
        if self._is_input and len(choices) == 1:
            # An optional argument can be left out, so its null need not be offered.
            other_keywords = {key: value for key, value in schema.items() if key != "anyOf"}
            return self._compact_part(choices[0] | other_keywords)
        result: Schema = {}
        for key, value in schema.items():
            if key == "properties":
                result[key] = {name: self._compact_part(part) for name, part in value.items()}
            elif key in ("anyOf", "oneOf"):
                result["anyOf"] = [self._compact_part(part) for part in value]
            elif key in ("items", "additionalProperties") and isinstance(value, dict):
                result[key] = self._compact_part(value)
            elif self._keeps(key, schema):
                result[key] = value
        return result

    def _keeps(self, key: str, schema: Schema) -> bool:
        """Return whether a keyword that holds no further schema is worth its length."""
        if key in ("title", "discriminator", "propertyNames", "$defs"):
            return False
        if key == "description" and "properties" in schema:
            # This is a model's docstring, not an argument's description.
            return False
        if key in ("default", "description", "additionalProperties"):
            return self._is_input and schema[key] not in (None, [])
        return True

    def _compact_reference(self, reference: str) -> Schema:
        """Return the definition that a $ref points at, or the $ref itself if an output uses it more than once."""
        name = reference.rpartition("/")[2]
        if name in self._opaque:
            return {"type": "object"}
        definition = self._compact_part(self._root["$defs"][name])
        uses = json.dumps(self._root).count(f'"{reference}"')
        if self._is_input or uses == 1:
            return definition
        self._shared_definitions[name] = definition
        return {"$ref": reference}
