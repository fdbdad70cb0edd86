"""Compares two JSON Schemas, and names each change that a program written for the older one would notice."""

from dataclasses import dataclass
from math import inf

LOWER_LIMITS = ("minimum", "exclusiveMinimum", "minLength", "minItems")
UPPER_LIMITS = ("maximum", "exclusiveMaximum", "maxLength", "maxItems")


def breaks(old, new, *, is_input):
    """Return the breaking changes. An input may only accept more, and an output may only say more."""
    return Comparison(old, new, is_input).of_schemas(old, new, "")


@dataclass
class Comparison:
    old_root: dict
    new_root: dict
    is_input: bool

    def of_schemas(self, old, new, path):
        old_forms = _forms(old, self.old_root)
        new_forms = _forms(new, self.new_root)
        found = []
        if self.is_input:
            found += _default_breaks(old, new, path)
            # Whatever was accepted must still be accepted in some form.
            for old_form in old_forms:
                found += _closest([self.of_forms(old_form, new_form, path) for new_form in new_forms], path)
        else:
            # Whatever is given now must fit some form that the program knows.
            for new_form in new_forms:
                found += _closest([self.of_forms(old_form, new_form, path) for old_form in old_forms], path)
        return found

    def of_forms(self, old, new, path):
        if old.get("type") != new.get("type"):
            return [f"{path} has another type"]
        if self.is_input:
            found = _new_demands(old, new, path)
        else:
            found = [f"{path}.{name} may be missing" for name in _required(old) - _required(new)]
        for name, old_field in old.get("properties", {}).items():
            if name in new.get("properties", {}):
                found += self.of_schemas(old_field, new["properties"][name], f"{path}.{name}")
            else:
                found.append(f"{path}.{name} is gone")
        for part in ("items", "additionalProperties"):
            if isinstance(old.get(part), dict) and isinstance(new.get(part), dict):
                found += self.of_schemas(old[part], new[part], f"{path}[]")
        return found


def _forms(schema, root):
    """Return the alternatives that a schema allows, with references followed."""
    if "$ref" in schema:
        schema = root["$defs"][schema["$ref"].rpartition("/")[2]]
    alternatives = schema.get("anyOf", []) + schema.get("oneOf", [])
    if not alternatives:
        return [schema]
    forms = []
    for alternative in alternatives:
        forms += _forms(alternative, root)
    return forms


def _closest(candidates, path):
    """Return the shortest list of breaks, preferring a form of the same type."""
    return min(candidates, key=lambda found: (f"{path} has another type" in found, len(found)))


def _required(schema):
    return set(schema.get("required", ()))


def _choices(schema):
    """Return the only values that are allowed, or an empty set if any value of the type is."""
    if "const" in schema:
        return {schema["const"]}
    return set(schema.get("enum", ()))


def _default_breaks(old, new, path):
    if "default" in old and old["default"] != new.get("default"):
        return [f"{path} has another default"]
    return []


def _new_demands(old, new, path):
    found = [f"{path}.{name} is now required" for name in _required(new) - _required(old)]
    if _choices(new) and (not _choices(old) or _choices(old) - _choices(new)):
        found.append(f"{path} accepts fewer values")
    for limit in LOWER_LIMITS:
        if new.get(limit, -inf) > old.get(limit, -inf):
            found.append(f"{path} has a higher {limit}")
    for limit in UPPER_LIMITS:
        if new.get(limit, inf) < old.get(limit, inf):
            found.append(f"{path} has a lower {limit}")
    return found
