"""A pipeline while it is being edited in its form, where it may be incomplete or wrong.

A draft keeps the definition that it started from, and changes only what the form shows.
"""

import json
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any, Literal, Self

import pydantic
from pydantic import BaseModel, field_validator

from apostil.app.doors.console import schema_rows
from apostil.app.doors.console.schema_rows import FieldRow
from apostil.app.errors import invalid
from apostil.app.operations.operation import Json
from apostil.pipelines.definition import Definition, from_data, yaml_file
from apostil.pipelines.definition.kinds import KINDS, KindTraits
from apostil.pipelines.steps.checks import CHECKS

_EVERY_KIND = ("description", "tool_description", "active", "exposed")
_PLAIN_FIELDS = {
    "document": (*_EVERY_KIND, "json_annotations", "author"),
    "extraction": (*_EVERY_KIND, "instructions", "invoice", "send_images"),
    "chat": (*_EVERY_KIND, "instructions", "library"),
}
_ALL = "all"
_REQUIRED = {"match": ("pattern", "comment"), "review": ("instructions",)}
_MISTAKE_IN_A_CONTROL = re.compile(r"steps\.\d+\.match\.(pattern|replacement)|patterns\..+")
_ESCAPE_IN_A_REPLACEMENT = re.compile(r"\\(?=\d|g<|\\)")


class StepDraft(BaseModel):
    """A wording rule or a review by the model."""

    type: Literal["match", "review"]
    name: str = ""
    pattern: str = ""
    expression: bool = False  # otherwise `pattern` and `replacement` are plain words, such as "(a)" or "\1"
    comment: str = ""
    replacement: str = ""
    delete: bool = False  # an empty replacement
    severity: str = "warning"
    ignore_case: bool = False
    whole_words: bool = False
    instructions: str = ""
    include: dict[str, bool] = {}

    @classmethod
    def of(cls, step: Json) -> Self:
        [(type_, given)] = step.items()
        given = {"whole_words": True} | given | {"include": dict.fromkeys(given.get("include", ()), True)}
        shown = cls(type=type_, delete=given.get("replacement") == "", **given)
        words = re.sub(r"\\(.)", r"\1", shown.pattern)
        new_words = shown.replacement.replace("\\\\", "\\")
        uses_groups = _ESCAPE_IN_A_REPLACEMENT.search(shown.replacement.replace("\\\\", ""))
        shown.expression = _escaped(words) != shown.pattern or bool(uses_groups)
        if not shown.expression:
            shown.pattern, shown.replacement = words, new_words
        return shown

    def data(self) -> Json:
        """Returns the step as a definition has it."""
        given: Json = {"name": self.name.strip()} if self.name.strip() else {}
        if self.type == "review":
            return {"review": given | {"instructions": self.instructions, "include": list(self.include)}}
        given |= self.model_dump(include={"comment", "severity", "ignore_case", "whole_words"})
        pattern, replacement = self.pattern, self.replacement
        if not self.expression:
            pattern, replacement = _escaped(pattern), _ESCAPE_IN_A_REPLACEMENT.sub(r"\\\\", replacement)
        return {
            "match": given | {"pattern": pattern, "replacement": "" if self.delete else replacement or None}
        }


class Draft(BaseModel):
    """The values of a pipeline's form, under the names of its controls.

    A box that is not ticked is not sent, so each is false by default.
    """

    base: pydantic.Json[dict[str, Any]]
    description: str = ""
    tool_description: str = ""
    active: bool = False
    exposed: bool = False
    json_annotations: bool = False
    author: str = ""
    checks: dict[str, bool] = {}
    accept_words: str = ""
    steps: list[StepDraft] = []
    fields: list[FieldRow] = []
    instructions: str = ""
    invoice: bool = False
    send_images: bool = False
    include: dict[str, bool] = {}
    library: bool = False

    @field_validator("base")
    @classmethod
    def _is_a_definition(cls, base: Json) -> Json:
        return Definition.model_validate(base).as_data()

    @classmethod
    def of(cls, definition: Definition) -> "Draft":
        data = definition.as_data()
        return cls.model_construct(
            base=data,
            checks=dict.fromkeys(_checks_run(data), True),
            accept_words="\n".join(definition.accept_words),
            steps=[StepDraft.of(step) for step in data.get("steps", []) if "check" not in step],
            include=dict.fromkeys(definition.include, True),
            fields=schema_rows.rows(definition.schema_ or {}, definition.patterns),
            **{name: getattr(definition, name) for name in _PLAIN_FIELDS[definition.kind]},
        )

    @classmethod
    def of_yaml(cls, source: str) -> "Draft":
        """Returns the draft in this YAML, or raises `InvalidPipeline` for what the form cannot show."""
        data, blanks = yaml_file.load(source), []
        for number, step in enumerate(_own_steps(data)):
            for type_, names in _REQUIRED.items():
                if isinstance(given := step.get(type_), dict):
                    empty = [name for name in names if not str(given.get(name) or "").strip()]
                    step[type_] = given | dict.fromkeys(empty, "blank")
                    blanks += [(number, name) for name in empty]
        draft = cls.of(from_data(data, tolerating=_MISTAKE_IN_A_CONTROL))
        for number, name in blanks:
            setattr(draft.steps[number], name, "")
        return draft

    @classmethod
    def posted(cls, form: Mapping[str, str]) -> Self:
        """Returns the draft that a form holds."""
        try:
            return cls.model_validate(_nested(form))
        except (pydantic.ValidationError, TypeError, AttributeError):
            raise invalid(("", "the form is not whole; load the page again")) from None

    @property
    def traits(self) -> KindTraits:
        return KINDS[self.base["kind"]]

    @property
    def base_as_json(self) -> str:
        return json.dumps(self.base)

    def rearrange(self, instruction: str) -> str:
        """Adds or removes a step, a field or a column. Returns the name of the control to go on from."""
        with suppress(IndexError, ValueError):
            match instruction.split():
                case ["add", "match" | "review" as type_]:
                    self.steps.append(
                        StepDraft.model_validate({"type": type_, "ignore_case": True, "whole_words": True})
                    )
                    return f"steps.{len(self.steps) - 1}.{'pattern' if type_ == 'match' else 'instructions'}"
                case ["add", "field"]:
                    self.fields.append(FieldRow())
                    return f"fields.{len(self.fields) - 1}.name"
                case ["add", "column", index]:
                    (columns := self.fields[int(index)].columns).append(FieldRow())
                    return f"fields.{index}.columns.{len(columns) - 1}.name"
                case ["remove", "step", index]:
                    del self.steps[int(index)]
                case ["remove", "field", index]:
                    del self.fields[int(index)]
                case ["remove", "column", index, column]:
                    del self.fields[int(index)].columns[int(column)]
        return "add"

    def data(self) -> Json:
        """Returns the definition as data, which has not been checked."""
        data = self.base | {name: getattr(self, name) for name in _PLAIN_FIELDS[self.base["kind"]]}
        if "steps" in self.traits.fields:
            words = [word.strip() for word in self.accept_words.splitlines() if word.strip()]
            data |= self._steps() | {"accept_words": words, "author": self.author.strip() or None}
        elif "schema_" in self.traits.fields:
            data["schema"] = schema_rows.schema(self.base["schema"], self.fields, "fields")
            data["patterns"] = schema_rows.patterns(self.base, self.fields)
            data["include"] = list(self.include)
        return data

    def control(self, path: str) -> str:
        """Returns the name of the control that holds this path of the definition."""
        if step := re.fullmatch(r"steps\.(\d+)\.(?:match|review)\.(\w+)", path):
            before = self._steps()["steps"][: int(step[1])]
            return f"steps.{sum('check' not in other for other in before)}.{step[2]}"
        for index, row in enumerate(self.fields):
            if path == f"patterns.{row.name.strip()}":
                return f"fields.{index}.pattern"
        return path

    def _steps(self) -> Json:
        steps, before = [step.data() for step in self.steps], self.base.get("steps", [])
        ticked = [name for name in CHECKS if name in self.checks]
        if ticked == list(_checks_run(self.base)):
            for index, step in enumerate(before):
                if "check" in step:
                    steps.insert(index, step)
            return {"steps": steps}
        # `all` also brings the checks of later versions, so it stays for as long as it is true enough.
        skipped = [name for name, check in CHECKS.items() if check.in_all and name not in ticked]
        if ticked and ({"check": _ALL} in before or not skipped):
            named = [{"check": name} for name in ticked if not CHECKS[name].in_all]
            return {"steps": [{"check": _ALL}, *named, *steps], "skip_checks": skipped}
        return {"steps": [*({"check": name} for name in ticked), *steps], "skip_checks": []}


def _own_steps(data: object) -> list[Json]:
    """Returns the steps that are no built-in check, from data that has not been checked."""
    steps = data.get("steps") if isinstance(data, dict) else None
    listed = steps if isinstance(steps, list) else []
    return [step for step in listed if isinstance(step, dict) and not step.get("check")]


def _escaped(words: str) -> str:
    """Returns a pattern for exactly these words. Unlike `re.escape`, it leaves spaces and hyphens alone."""
    return re.sub(r"[][\\.^$*+?{}()|]", r"\\\g<0>", words)


def _checks_run(data: Json) -> Iterator[str]:
    named = {step.get("check") for step in data.get("steps", [])}
    run = (name for name, check in CHECKS.items() if name in named or (check.in_all and _ALL in named))
    return (name for name in run if name not in data.get("skip_checks", []))


def _nested(form: Mapping[str, str]) -> object:
    """Returns the tree that names such as `steps.0.pattern` describe. Items keep the order of the form."""
    tree: Json = {}
    for name, value in form.items():
        *parents, leaf = name.split(".", 4)
        branch = tree
        for parent in parents:
            branch = branch.setdefault(parent, {})
        branch[leaf] = value

    def listed(node: Any) -> Any:
        if not isinstance(node, dict):
            return node
        children = {name: listed(child) for name, child in node.items()}
        return list(children.values()) if all(map(str.isdecimal, children)) else children

    return listed(tree)
