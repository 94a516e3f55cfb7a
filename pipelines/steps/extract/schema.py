"""A pipeline's JSON Schema: what a model is asked for, what is sent back to it, and what is valid."""

import json
from collections.abc import Collection, Iterator, Sequence
from typing import Any

import jsonschema_rs
from jsonschema_rs import Resolver, ValidationError

from apostil.pipelines.errors import TooLarge
from apostil.pipelines.json_pointer import pointer
from apostil.pipelines.steps.extract.expansion import MAX_SUBSCHEMAS, Expansion, ReferenceLoop, scope
from apostil.pipelines.steps.extract.results import FieldError

KeyPath = Sequence[str | int]
_BASE = "https://schema.invalid/"
# Bounds and patterns are left out of a model's form: made to meet them, it would bend what the document says.
_SHAPE = {"type", "enum", "description", "format"}
_TOO_FEW = {"minItems", "minProperties", "contains"}
_ABSENT = "is required, but was not found in the document"
_OVER_THE_LIMIT = f"more than the limit of {MAX_SUBSCHEMAS:,} subschemas to one value"
_TOO_DEEP = "is nested hundreds of levels deep, counting those that references add. Flatten it"
_EVIDENCE = {
    "type": "array",
    "items": {
        "type": "object",
        "properties": {"path": {"type": "string"}, "quote": {"type": "string"}},
        "required": ["path", "quote"],
        "additionalProperties": False,
    },
}


class BadSchema(ValueError):
    """What is wrong with a schema, and where in it."""

    def __init__(self, mistake: str, path: KeyPath = ()) -> None:
        super().__init__(mistake)
        self.mistake, self.path = mistake, path


class Schema:
    """A compiled schema. A "shape" is a subschema cut down to what a model is asked for."""

    def __init__(self, source: dict[str, Any]) -> None:
        self.choices: set[str] = set()  # the texts of all its enumerations
        self._shapes: dict[str, dict[str, Any]] = {}  # of what its references lead to
        self._names: dict[str, str] = {}
        self._expansion = _bounded_expansion(source)
        try:
            self._validator = jsonschema_rs.validator_for(
                source,
                validate_formats=True,
                offline=True,
                mask="the value",
                pattern_options=jsonschema_rs.RegexOptions(),
            )
            self._shape = self._shape_of(source, _resolver(source))
        except ValidationError as error:
            raise BadSchema(_mistake(error), error.instance_path) from None
        except RecursionError:
            raise BadSchema(_TOO_DEEP) from None
        except (ValueError, jsonschema_rs.ReferencingError) as error:
            raise BadSchema(
                f"is not a JSON Schema ({error}). In YAML, quote dates, numbers as names, and null"
            ) from None
        self.fields: dict[str, dict[str, Any]] = self.followed(self._shape).get("properties", {})

    def answer_form(self, without: Collection[str]) -> dict[str, Any]:
        """Returns the schema of a model's answer, in which any value may be null."""
        data = self.followed(self._shape)
        if without:
            left = {name: shape for name, shape in self.fields.items() if name not in without}
            data = data | {"properties": left, "required": list(left)}
        return {
            "type": "object",
            "properties": {"data": data, "evidence": _EVIDENCE},
            "required": ["data", "evidence"],
            "additionalProperties": False,
        } | ({"$defs": self._shapes} if self._shapes else {})

    def mendable_errors(self, data: Any, *, without: Collection[str], whole: bool) -> list[str]:
        """Returns what a model can mend without inventing. Unless `whole`, it saw only a part."""
        found = []
        for error in self._errors(data):
            missing = _missing(error)
            absent = error.instance is None or error.kind.name in _TOO_FEW
            if not absent and (
                missing is None or (whole and (error.instance_path or missing not in without))
            ):
                hint = "" if missing is None else " (give null if the passage does not state it)"
                found.append(f"{_pointer(error.instance_path) or 'data'}: {error.message}{hint}")
        return found

    def completed(self, data: Any) -> tuple[Any, list[FieldError]]:
        """Returns the data with null for all that is absent, and its errors.

        Where the schema allows no null, an optional field is left out and a required list is empty.
        """
        if data is None:
            data = {} if self.fields else [] if "array" in self.types(self._shape) else None
        self._fill(data, self._shape)
        nulls = [error for error in self._errors(data) if error.instance is None and error.instance_path]
        lists = {_pointer(e.instance_path) for e in nulls if "array" in getattr(e.kind, "types", ())}
        removed = {_pointer(error.instance_path) for error in nulls}
        for *path, name in (error.instance_path for error in nulls):
            if isinstance(name, str):
                _at(data, path).pop(name, None)
        for error in self._errors(data):
            missing = _missing(error)
            if missing is not None and (where := _pointer([*error.instance_path, missing])) in removed:
                _at(data, error.instance_path)[missing] = [] if where in lists else None
        errors = {
            (_pointer(error.instance_path), _ABSENT if error.instance is None else error.message): None
            for error in self._errors(data)
        }
        return data, [FieldError(path, message) for path, message in errors]

    def followed(self, shape: dict[str, Any], seen: set[str] | None = None) -> dict[str, Any]:
        """Returns a shape past its references and its choice of null, with all its `allOf` merged in."""
        seen, own = seen or set(), dict(shape)
        parts = list(own.pop("allOf", ()))
        if (reference := own.pop("$ref", None)) and reference not in seen:
            seen.add(reference)
            parts.append(self._shapes[reference.rpartition("/")[2]])
        if len(real := [branch for branch in own.get("anyOf", ()) if branch.get("type") != "null"]) == 1:
            del own["anyOf"]
            parts += real
        for part in parts:
            own = _both(self.followed(part, seen), own)
        return own

    def types(self, shape: dict[str, Any]) -> list[str]:
        """Returns the JSON types that a shape names."""
        found = self.followed(shape).get("type", [])
        return [found] if isinstance(found, str) else found

    def _fill(self, data: Any, shape: dict[str, Any]) -> None:
        if isinstance(data, dict):
            for name, child in self.followed(shape).get("properties", {}).items():
                data[name] = data.pop(name, None)  # in the schema's order
                self._fill(data[name], child)
        elif isinstance(data, list):
            items = self.followed(self.followed(shape).get("items", {}))
            for item in data:
                self._fill(item, items)

    def _errors(self, data: Any) -> list[ValidationError]:
        if self._expansion and not self._expansion.allows(data):
            raise TooLarge(
                "The data is nested so deeply that the schema, which refers to itself, would apply "
                f"{_OVER_THE_LIMIT}. Give the schema fewer alternatives that refer back to it."
            )
        return [cause for error in self._validator.iter_errors(data) for cause in _causes(error)]

    def _shape_of(self, node: Any, resolver: Resolver) -> dict[str, Any]:
        """Returns a subschema in the few keywords that all endpoints know. Each field may be null."""
        if not isinstance(node, dict):
            return {}
        shape = {key: value for key, value in node.items() if key in _SHAPE}
        if "const" in node:
            shape["enum"] = [node["const"]]
        self.choices.update(choice for choice in shape.get("enum", ()) if isinstance(choice, str))
        if "$ref" in node:
            shape["$ref"] = self._reference(node["$ref"], resolver)
        if "properties" in node:
            shapes = {name: self._inner(child, resolver) for name, child in node["properties"].items()}
            shape["properties"] = {name: _nullable(child) for name, child in shapes.items()}
            shape["required"] = list(shapes)
        for key in ("items", "additionalProperties"):
            if isinstance(node.get(key), dict) and "prefixItems" not in node:
                shape[key] = self._inner(node[key], resolver)
        if node.get("additionalProperties") is False and "patternProperties" not in node:
            shape["additionalProperties"] = False
        elif "additionalProperties" not in shape and _admits_unnamed(node):
            shape["additionalProperties"] = True  # or a provider's strict mode would close the object
        lists = {"items": "prefixItems", "prefixItems": "prefixItems", "oneOf": "anyOf"}
        for key in (*lists, "anyOf", "allOf"):
            if isinstance(node.get(key), list):
                shape[lists.get(key, key)] = [self._inner(child, resolver) for child in node[key]]
        return shape

    def _inner(self, node: Any, resolver: Resolver) -> dict[str, Any]:
        return self._shape_of(node, scope(node, resolver))

    def _reference(self, reference: str, resolver: Resolver) -> str:
        target = resolver.lookup(reference)
        key = target.resolver.base_uri + json.dumps(target.contents, sort_keys=True)
        if key not in self._names:
            name = self._names[key] = f"d{len(self._names) + 1}"
            self._shapes[name] = self._shape_of(target.contents, target.resolver)
        return f"#/$defs/{self._names[key]}"


def _bounded_expansion(source: dict[str, Any]) -> Expansion | None:
    """Refuses a schema that would keep a validator busy. Returns None for one that the validator refuses."""
    try:
        expansion = Expansion(source, _resolver(source))
    except RecursionError:
        raise BadSchema(_TOO_DEEP) from None
    except ReferenceLoop:
        raise BadSchema("has a $ref that leads back to itself, with no property or item between") from None
    except (ValueError, jsonschema_rs.ReferencingError):
        return None
    if expansion.subschemas > MAX_SUBSCHEMAS:
        raise BadSchema(f"applies {_OVER_THE_LIMIT}, counting what references repeat. Simplify it")
    return expansion


def _resolver(source: dict[str, Any]) -> Resolver:
    registry = jsonschema_rs.Registry([(_BASE, source)], retriever=_refuse)
    return registry.resolver(_BASE).lookup("#").resolver


def _refuse(uri: str) -> Any:
    raise ValueError("references are never fetched")


def _mistake(error: ValidationError) -> str:
    if error.kind.name == "$ref":
        return f"refers to what is not in the schema, and nothing is ever fetched: {error.message}"
    if error.instance_path[-1:] == ["pattern"]:
        return "is not a valid pattern. Look-around and back-references are not supported"
    if "type" in error.instance_path[-2:]:
        return 'is not one of string, number, integer, boolean, object, array and "null" (in quotes)'
    return f"is not valid in a JSON Schema: {error.message}"


def _admits_unnamed(node: dict[str, Any]) -> bool:
    """Returns whether a schema expects fields besides its own `properties`."""
    required = node.get("required")
    return (
        node.get("additionalProperties") is True
        or not node.keys().isdisjoint({"patternProperties", "then", "else", "dependentSchemas"})
        or (
            "properties" in node
            and isinstance(required, list)
            and not node["properties"].keys() >= set(required)
        )
    )


def _nullable(shape: dict[str, Any]) -> dict[str, Any]:
    if "type" not in shape or shape.keys() & {"$ref", "anyOf", "allOf"}:
        return {"anyOf": [shape, {"type": "null"}]} if shape else shape
    types = [shape["type"]] if isinstance(shape["type"], str) else shape["type"]
    shape = shape | {"type": list(dict.fromkeys([*types, "null"]))}
    return shape | {"enum": [*shape["enum"], None]} if None not in shape.get("enum", [None]) else shape


def _both(one: dict[str, Any], other: dict[str, Any]) -> dict[str, Any]:
    both = one | other
    if "properties" in both:
        both["properties"] = one.get("properties", {}) | other.get("properties", {})
        both["required"] = list(both["properties"])
    return both


def _causes(error: ValidationError) -> Iterator[ValidationError]:
    """Yields the error, or if no alternative fits, the errors against the nearest."""
    branches = [
        [cause for inner in branch for cause in _causes(inner)]
        for branch in getattr(error.kind, "context", ())
    ]
    if not branches or not all(branches):
        yield error
        return

    def distance(causes: list[ValidationError]) -> tuple[bool, int]:
        other_type = any(c.kind.name == "type" and c.instance_path == error.instance_path for c in causes)
        return other_type, sum(cause.instance is not None for cause in causes)

    yield from min(branches, key=distance)


def _missing(error: ValidationError) -> str | None:
    return error.kind.property if isinstance(error.kind, jsonschema_rs.ValidationErrorKind.Required) else None


def _pointer(path: KeyPath) -> str:
    return pointer("", *path)


def _at(data: Any, path: KeyPath) -> Any:
    for key in path:
        data = data[key]
    return data
