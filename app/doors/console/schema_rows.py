"""An extraction schema as the rows of a form, and back. What a row does not show stays as it was."""

from collections.abc import Mapping, Sequence
from typing import Any

from pydantic import BaseModel

from apostil.app.errors import invalid
from apostil.app.operations.operation import Json

_SHAPES: dict[str, Json] = {
    "text": {"type": "string"},
    "number": {"type": "number"},
    "integer": {"type": "integer"},
    "date": {"type": "string", "format": "date"},
    "boolean": {"type": "boolean"},
    "list": {"type": "array", "items": {"type": "string"}},
    "table": {"type": "array", "items": {"type": "object", "properties": {}}},
}
_OTHER = "other"  # a shape that only the YAML can show


class FieldRow(BaseModel):
    """One field of the schema, or one column of a field that is a table."""

    was: str = ""  # its name in the schema that the form started from
    name: str = ""
    type: str = "text"
    description: str = ""
    required: bool = False
    pattern: str = ""
    columns: list["FieldRow"] = []


def rows(of: Json, patterns: Mapping[str, str], *, tables: bool = True) -> list[FieldRow]:
    """Returns a row for each property of an object's schema."""
    found = []
    for name, shape in of.get("properties", {}).items():
        row = FieldRow(was=name, name=name, type=_type_of(shape, tables), pattern=patterns.get(name, ""))
        if isinstance(shape, dict):
            row.description = shape.get("description", "")
            row.required = name in of.get("required", ()) and "null" not in _types(shape)
        if row.type == "table":
            row.columns = rows(shape["items"], {}, tables=False)
        found.append(row)
    return found


def schema(base: Json, edited: Sequence[FieldRow], control: str, *, tables: bool = True) -> Json:
    """Returns `base` with the edited rows as its properties. `control` names them in a refusal."""
    before = {row.name: row for row in rows(base, {}, tables=tables)}
    # The names that the schema requires stay in their order, with those that have no row.
    required = {name: name for name in base.get("required", ())}
    properties: Json = {}
    for index, row in enumerate(edited):
        name, earlier = row.name.strip(), before.get(row.was)
        if not name or name in properties:
            raise invalid((f"{control}.{index}.name", "give each field a name of its own"))
        shape = base["properties"][row.was] if earlier else {}
        properties[name] = _shape(shape, earlier, row, f"{control}.{index}")
        if row.required or (earlier and not earlier.required and row.was in required):
            required[row.was if earlier else f"{control}.{index}"] = name
    kept = {row.was for row in edited if row.required or (row.was in before and not before[row.was].required)}
    names = [name for was, name in required.items() if was in kept or was not in before]
    changed = {"properties": properties, "required": list(dict.fromkeys(names))}
    return base | {keyword: value for keyword, value in changed.items() if value or keyword in base}


def patterns(definition: Json, edited: Sequence[FieldRow]) -> dict[str, str]:
    """Returns the rows' patterns, and those of the definition that have no row."""
    shown = definition["schema"].get("properties", {})
    unshown = {name: pattern for name, pattern in definition.get("patterns", {}).items() if name not in shown}
    return unshown | {row.name.strip(): row.pattern for row in edited if row.pattern}


def _shape(shape: Any, earlier: FieldRow | None, row: FieldRow, control: str) -> Any:
    if not (earlier and earlier.type == row.type):
        shape, earlier = _SHAPES.get(row.type, {}), None
    if not isinstance(shape, dict):
        return shape
    shape = dict(shape)
    if (earlier is None or earlier.required != row.required) and (types := _types(shape)):
        types = [type_ for type_ in types if type_ != "null"] + ["null"] * (not row.required)
        shape["type"] = types[0] if len(types) == 1 else types
    shape.pop("description", None)
    if row.description:
        shape["description"] = row.description
    if row.type == "table":
        shape["items"] = schema(shape["items"], row.columns, f"{control}.columns", tables=False)
    return shape


def _types(shape: Json) -> list[str]:
    types = shape.get("type", [])
    return [types] if isinstance(types, str) else types


def _type_of(shape: Any, tables: bool) -> str:
    if not isinstance(shape, dict) or "enum" in shape:
        return _OTHER
    match [type_ for type_ in _types(shape) if type_ != "null"], shape.get("items"):
        case ["string"], _:
            return "date" if shape.get("format") == "date" else "text"
        case ["number" | "integer" | "boolean" as type_], _:
            return type_
        case ["array"], {"type": "string"}:
            return "list"
        case ["array"], {"type": "object"} if tables:
            return "table"
    return _OTHER
