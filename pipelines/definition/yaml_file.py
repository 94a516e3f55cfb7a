"""Reads the YAML of a pipeline, as a person types it."""

from typing import Any

import yaml

from apostil.pipelines import yaml_limits
from apostil.pipelines.errors import InvalidPipeline

_REMEDIES = {
    "\t": "Indent with spaces, not tabs.",
    "\xa0": "Replace the no-break space, which copying from a web page can leave, with a plain one.",
    "`": "Remove the lines of backticks around it.",
}


def load(source: str | bytes) -> object:
    """Returns the data in a pipeline's file, or raises `InvalidPipeline` with the cause and a remedy."""
    try:
        yaml_limits.check(source, _Loader)
        root = yaml.compose(source, _Loader)
        data = root and _AsTyped("").construct_document(root)
        if isinstance(data, dict) and "schema" in data:
            data["schema"] = _Loader("").construct_document(root)["schema"]
    except yaml_limits.YamlTooLarge as error:
        raise InvalidPipeline([("", str(error))]) from None
    except (yaml.YAMLError, RecursionError, ValueError) as error:
        raise InvalidPipeline([("", f"not valid YAML: {_cause(error)}")]) from None
    return data


class _Loader(yaml.SafeLoader):
    """A safe loader that takes JSON's escapes, and refuses a name that is given twice."""

    def construct_scalar(self, node: Any) -> str:
        """Joins surrogate pairs: JSON is YAML too, and spells an emoji as two escapes."""
        return super().construct_scalar(node).encode("utf-16", "surrogatepass").decode("utf-16")

    def compose_mapping_node(self, anchor: Any) -> yaml.MappingNode:
        """Refuses a name that is given twice. PyYAML would silently keep the second."""
        node, names = super().compose_mapping_node(anchor), set()
        for name, _ in node.value:
            if isinstance(name, yaml.ScalarNode):
                if name.value in names:
                    problem = f"`{name.value[:80]}` is given twice"
                    raise yaml.MarkedYAMLError(problem=problem, problem_mark=name.start_mark)
                names.add(name.value)
        return node


class _AsTyped(_Loader):
    """A loader that leaves `1.10`, `12:30` and `No` as text. Only a schema has numbers."""


for _kind in ("bool", "int", "float", "timestamp"):
    _AsTyped.add_constructor(f"tag:yaml.org,2002:{_kind}", lambda loader, node: node.value)


def _cause(error: Exception) -> str:
    if isinstance(error, yaml.reader.ReaderError):
        return f"{error.reason}, at position {error.position}. Save it as plain text in UTF-8."
    if not isinstance(error, yaml.MarkedYAMLError) or not (mark := error.problem_mark):
        return " ".join(str(error).split())
    # A line that PyYAML misreads often shows only on the next.
    near = "".join((mark.buffer or "").splitlines()[max(mark.line - 1, 0) : mark.line + 1])
    signs = ("\xa0" if ":\xa0" in near or "-\xa0" in near else "", (mark.buffer or "")[mark.pointer :][:1])
    remedy = next((_REMEDIES[sign] for sign in signs if sign in _REMEDIES), "")
    return f"{error.problem}, on line {mark.line + 1}. {remedy}".rstrip()
