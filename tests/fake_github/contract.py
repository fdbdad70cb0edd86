"""GitHub's OpenAPI description: it completes the fake's replies, and judges them and the requests they answer."""

import json
import re
from functools import cache
from pathlib import Path

from jsonschema import Draft4Validator

OCTOKIT = Path(__file__).parent.parent / "toolchains/node_modules/@octokit"
SCHEMAS_INSTALLED = (OCTOKIT / "openapi").exists()


def _with_null(node):
    """OpenAPI's `nullable`, as JSON Schema."""
    if node.get("nullable") is True:
        return {"anyOf": [{key: value for key, value in node.items() if key != "nullable"}, {"type": "null"}]}
    return node


@cache
def description():
    return json.loads((OCTOKIT / "openapi/generated/api.github.com.json").read_bytes(), object_hook=_with_null)


def _resolved(node):
    while "$ref" in node:
        _, _, section, name = node["$ref"].split("/")
        node = description()["components"][section][name]
    return node


def _errors(value, schema):
    validator = Draft4Validator({"components": description()["components"], "allOf": [schema]})
    return [f"{error.json_path}: {error.message[:200]}" for error in validator.iter_errors(value)]


def _shape(schema, value):
    """The alternative that `value` is meant as, with the parts of an allOf joined."""
    schema = _resolved(schema)
    if "allOf" in schema:
        parts = [_shape(part, value) for part in schema["allOf"]]
        properties = {name: held for part in parts for name, held in part.get("properties", {}).items()}
        return {
            "type": "object",
            "properties": properties,
            "required": [n for p in parts for n in p.get("required", ())],
        }
    choices = [_shape(choice, value) for choice in (*schema.get("anyOf", ()), *schema.get("oneOf", ()))]
    if not choices:
        return schema

    def fit(choice):
        if not isinstance(value, dict):
            return choice.get("type") == {list: "array", type(None): "null"}.get(type(value))
        tags = choice.get("properties", {}).get("type", {}).get("enum", ())
        return (value.get("type") in tags) * 100 + len(value.keys() & choice.get("properties", {}).keys())

    return max(choices, key=fit)


def _complete(value, schema, strays):
    """`value` with every required field that it lacks. Fields that GitHub does not have go to `strays`."""
    shape = _shape(schema, value)
    if isinstance(value, list):
        return [_complete(item, shape.get("items", {}), strays) for item in value]
    if not isinstance(value, dict) or "properties" not in shape:
        return value
    known = shape["properties"]
    strays += [f"no such field: {name}" for name in value if name not in known]
    filler = {name: _least(known.get(name, {})) for name in shape.get("required", ()) if name not in value}
    return filler | {name: _complete(held, known.get(name, {}), strays) for name, held in value.items()}


def _least(schema):
    shape = _shape(schema, None)
    if "enum" in shape:
        return shape["enum"][0]
    if shape.get("type") == "object":
        return _complete({}, shape, [])
    if shape.get("format") == "date-time":
        return "2026-01-01T00:00:00Z"
    return {"string": "", "integer": 0, "number": 0, "boolean": False, "array": []}.get(shape.get("type"))


class Operation:
    def __init__(self, method, template):
        self._described = description()["paths"][template][method.lower()]

    def request_errors(self, query, body):
        parameters = {p["name"]: p for p in map(_resolved, self._described.get("parameters", ())) if p["in"] == "query"}
        errors = [f"no such parameter: {name}" for name in query if name not in parameters]
        for name in query.keys() & parameters.keys():
            schema = _resolved(parameters[name]["schema"])
            typed = schema.get("type") in ("integer", "boolean") and re.fullmatch(r"\d+|true|false", query[name])
            errors += _errors(json.loads(query[name]) if typed else query[name], schema)
        if body is not None:
            schema = self._described["requestBody"]["content"]["application/json"]["schema"]
            errors += _errors(body, schema)
            _complete(body, schema, errors)
        return errors

    def reply(self, status, value, *, validate):
        """The whole reply, and what is wrong with it."""
        schema = _resolved(self._described["responses"][str(status)])["content"]["application/json"]["schema"]
        errors = []
        whole = _complete(value, schema, errors)
        return whole, errors + (_errors(whole, _shape(schema, whole)) if validate else [])
