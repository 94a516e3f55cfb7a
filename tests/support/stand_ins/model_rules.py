"""The requests that Anthropic and OpenAI answer with HTTP 400, by their documentation."""

_FORMATS = {"date-time", "time", "date", "duration", "email", "hostname", "ipv4", "ipv6", "uuid"}
_ANNOTATIONS = {"description", "title"}
_KEYWORDS = _ANNOTATIONS | {
    "type",
    "properties",
    "required",
    "additionalProperties",
    "items",
    "enum",
    "format",
}
_MAX_UNIONS = 16


def complaint(body):
    """Returns why the request is refused, or None."""
    if body.get("tool_choice", {}).get("type") in {"tool", "any"}:
        return 'tool_choice: type "tool" and "any" are not supported for this model.'
    if "output_config" in body:
        return next(_anthropic(body["output_config"]["format"]["schema"]), None)
    answer = body.get("response_format", {}).get("json_schema", {})
    return next(_openai(answer["schema"]), None) if answer.get("strict") else None


def _anthropic(schema):
    yield from _both(schema)
    nodes, definitions = list(_nodes(schema)), schema.get("$defs", {})
    if any("enum" in node and isinstance(node.get("type"), list) for node in nodes):
        yield "Enum value does not match declared type."
    if any(
        node.get("$ref") == f"#/$defs/{name}" for name, inner in definitions.items() for node in _nodes(inner)
    ):
        yield "Recursive schemas are not supported."
    if sum("anyOf" in node or isinstance(node.get("type"), list) for node in nodes) > _MAX_UNIONS:
        yield "Schemas contains too many parameters with union types."


def _openai(schema):
    yield from _both(schema)
    for node in _nodes(schema):
        if "$ref" in node and len(node) > 1:
            yield "$ref cannot have keywords."
        if set(node.get("required", ())) != set(node.get("properties", ())):
            yield "'required' must include every key in properties."


def _both(schema):
    for node in _nodes(schema):
        types = node.get("type", ())
        if "anyOf" in node or "$ref" in node:
            if len(node.keys() - _ANNOTATIONS) > 1:
                yield "anyOf and $ref take no other keyword."
        elif not types or node.keys() - _KEYWORDS - {"$defs"} or node.get("format", "date") not in _FORMATS:
            yield "A schema needs a type, and supported keywords."
        elif "object" in types and node.get("additionalProperties") is not False:
            yield "'additionalProperties' must be false."
        elif "array" in types and "items" not in node:
            yield "An array needs items."


def _nodes(schema):
    yield schema
    for key in ("properties", "$defs"):
        for child in schema.get(key, {}).values():
            yield from _nodes(child)
    for child in [*schema.get("anyOf", ()), *([schema["items"]] if "items" in schema else ())]:
        yield from _nodes(child)
