"""Restates a JSON Schema in the subset that both Anthropic and OpenAI enforce as a model writes."""

from typing import Any

Schema = dict[str, Any]
_FORMATS = {"date-time", "time", "date", "duration", "email", "hostname", "ipv4", "ipv6", "uuid"}
_TYPES = {str: "string", bool: "boolean", int: "number", float: "number", type(None): "null"}
_CHOICES = ("$ref", "anyOf", "allOf")
_DEFINITIONS = "#/$defs/"


class _NotStrict(Exception):
    pass


def strict(schema: Schema) -> Schema | None:
    """Returns the schema for strict mode, or None if that would forbid values that it asks for.

    An object that is silent about further properties is closed. Bounds and patterns are left out.
    """
    references: list[str] = []
    definitions: dict[str, Schema] = {}
    try:
        root = _restated(schema, references)
        while references:
            if (name := references.pop()) not in definitions:
                definitions[name] = _restated(schema.get("$defs", {}).get(name, {}), references)
    except _NotStrict:
        return None
    return root | {"$defs": definitions} if definitions else root


def _restated(node: Schema, references: list[str]) -> Schema:
    """Adds the names of the definitions that it refers to to `references`."""
    described = {"description": node["description"]} if "description" in node else {}
    if not node.keys().isdisjoint(_CHOICES) and len(node) > len(described) + 1:
        raise _NotStrict  # these may have no other keyword beside them
    if "$ref" in node:
        references.append(node["$ref"].removeprefix(_DEFINITIONS))
        return {"$ref": node["$ref"]}  # nor, at OpenAI, a description
    if len(node.get("allOf", ())) == 1:
        return _restated(node["allOf"][0] | described, references)
    if "anyOf" in node:
        return {"anyOf": [_restated(branch, references) for branch in node["anyOf"]]} | described
    if "enum" in node:
        return _enumeration(node["enum"]) | described
    if "type" not in node:
        raise _NotStrict
    types = node["type"] if isinstance(node["type"], list) else [node["type"]]
    restated = {"type": node["type"]} | described
    if "string" in types and node.get("format") in _FORMATS:
        restated["format"] = node["format"]
    if "array" in types:
        restated["items"] = _restated(node.get("items", {}), references)
    if "object" in types:
        restated |= _closed(node, references)
    return restated


def _closed(node: Schema, references: list[str]) -> Schema:
    properties = node.get("properties", {})
    is_open = node.get("additionalProperties", not properties) is not False
    if is_open or set(node.get("required", ())) != properties.keys():
        raise _NotStrict
    return {
        "properties": {name: _restated(child, references) for name, child in properties.items()},
        "required": list(properties),
        "additionalProperties": False,
    }


def _enumeration(values: list[Any]) -> Schema:
    """Returns a branch for each type: OpenAI wants one beside `enum`, and Anthropic takes no list."""
    by_type: dict[str, list[Any]] = {}
    for value in values:
        if type(value) not in _TYPES:
            raise _NotStrict
        by_type.setdefault(_TYPES[type(value)], []).append(value)
    branches: list[Schema] = [
        {"type": name} if name == "null" else {"type": name, "enum": members}
        for name, members in by_type.items()
    ]
    return branches[0] if len(branches) == 1 else {"anyOf": branches}
