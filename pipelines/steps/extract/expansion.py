"""Measures the work that a JSON Schema asks of a validator, which references can double at every step."""

from collections.abc import Iterator
from typing import Any

from jsonschema_rs import Resolver

MAX_SUBSCHEMAS = 10_000  # applied on the way to any one value
_REFERENCES = ("$ref", "$dynamicRef", "$recursiveRef")
_SAME_VALUE = ("allOf", "anyOf", "oneOf", "not", "if", "then", "else", "dependentSchemas", "dependencies")
# A member of an object or array gets at most one subschema from all of these, but any number of the next.
_ONE_FOR_A_MEMBER = (
    *("properties", "additionalProperties", "unevaluatedProperties"),
    *("items", "prefixItems", "additionalItems", "unevaluatedItems"),
)
_ANY_FOR_A_MEMBER = ("patternProperties", "propertyNames", "contains")
_BY_NAME = {"properties", "patternProperties", "dependentSchemas", "dependencies"}


class ReferenceLoop(ValueError):
    """A reference leads back to itself without going into the value, so validation would never end."""


class _Node:
    def __init__(self) -> None:
        self.applied: list[list[_Node]] = []  # to the same value: one from each list
        self.inner: list[list[_Node]] = []  # to a member of the value: one from each list


class Expansion:
    """A schema as a graph. Its counts are upper bounds, and take time in proportion to the schema's text."""

    def __init__(self, source: dict[str, Any], resolver: Resolver) -> None:
        self._targets: dict[tuple[str, str], _Node] = {}
        self._anchored: dict[str, list[_Node]] = {}  # where a dynamic reference may lead, by its anchor
        self._counts: dict[tuple[_Node, int | None], int | None] = {}  # None while it is being counted
        self._is_recursive = False
        self._root = self._read(_Node(), source, resolver)
        self.subschemas = self._count(self._root, None)  # without going round any recursion
        for target in self._targets.values():
            self._count(target, 0)  # finds the loops

    def allows(self, data: Any) -> bool:
        """Returns whether the data is shallow enough to validate. Only a recursive schema limits that."""
        depth, level = 0, [data] if self._is_recursive else []
        while level := [member for value in level for member in _members(value)]:
            depth += 1
            if self._count(self._root, depth) > MAX_SUBSCHEMAS:
                return False
        return True

    def _read(self, node: _Node, schema: Any, resolver: Resolver) -> _Node:
        if not isinstance(schema, dict):
            return node

        def children(keywords: tuple[str, ...]) -> list[_Node]:
            return [
                self._read(_Node(), child, scope(child, resolver)) for child in _subschemas(schema, keywords)
            ]

        if "$dynamicAnchor" in schema or "$recursiveAnchor" in schema:
            self._anchored.setdefault(str(schema.get("$dynamicAnchor", "")), []).append(node)
        for keyword in _REFERENCES:
            if isinstance(reference := schema.get(keyword), str):
                anchor = reference.partition("#")[2]
                targets = [] if keyword == "$ref" else self._anchored.setdefault(anchor, [])
                if (target := self._target(reference, resolver)) not in targets:
                    targets.append(target)
                node.applied.append(targets)
        node.applied += [[child] for child in children(_SAME_VALUE)]
        if "unevaluatedProperties" in schema or "unevaluatedItems" in schema:
            node.applied *= 2  # a second pass finds out which members they evaluated
        node.inner = [children(_ONE_FOR_A_MEMBER), *([child] for child in children(_ANY_FOR_A_MEMBER))]
        return node

    def _target(self, reference: str, resolver: Resolver) -> _Node:
        if (key := (resolver.base_uri, reference)) not in self._targets:
            target = resolver.lookup(reference)
            self._targets[key] = _Node()
            self._read(self._targets[key], target.contents, target.resolver)
        return self._targets[key]

    def _count(self, node: _Node, depth: int | None) -> int:
        """Counts the subschemas applied on the way to a value `depth` levels down; for None, at any level."""
        if (key := (node, depth)) not in self._counts:
            self._counts[key] = None
            groups = [(group, depth) for group in node.applied]
            if depth != 0:
                groups += [(group, depth and depth - 1) for group in node.inner if group]
            total = 1 + sum(max([self._count(each, below) for each in group]) for group, below in groups)
            self._counts[key] = min(total, MAX_SUBSCHEMAS + 1)
        if (count := self._counts[key]) is None:
            if depth is not None:
                raise ReferenceLoop
            self._is_recursive = True
        return count or 0


def scope(schema: Any, resolver: Resolver) -> Resolver:
    """Returns the resolver for a subschema, whose references are relative to its `$id` if it has one."""
    has_id = isinstance(schema, dict) and isinstance(schema.get("$id"), str)
    return resolver.lookup(schema["$id"]).resolver if has_id else resolver


def _subschemas(schema: dict[str, Any], keywords: tuple[str, ...]) -> Iterator[Any]:
    for keyword in keywords:
        value = schema.get(keyword)
        if isinstance(value, dict) and keyword not in _BY_NAME:
            yield value
        else:
            yield from _members(value)


def _members(value: Any) -> list[Any]:
    return list(value.values()) if isinstance(value, dict) else value if isinstance(value, list) else []
