"""A spec's JSON schema as a tree of fields, which the form and the list of settings both show."""

import json
import re
from dataclasses import dataclass, field, replace
from typing import Any, Literal

Schema = dict[str, Any]

Widget = Literal[
    "group",  # an object: its children are its fields
    "one_of",  # one of several tagged objects: its children are groups
    "any_of",  # a list of tagged objects, each at most once: its children are groups
    "choice",
    "boolean",
    "text",
    "number",
    "list",
    "json",  # any other shape, so that no new field is ever missing from the form
]


@dataclass(frozen=True)
class Field:
    key: str
    title: str
    description: str
    widget: Widget
    value: Any
    default: Any
    nullable: bool
    options: list[Any] = field(default_factory=list)
    children: list["Field"] = field(default_factory=list)
    tag_name: str | None = None  # in a member of a union: the property that holds its key

    @property
    def is_set(self) -> bool:
        return self.value is not None

    @property
    def changed(self) -> bool:
        if self.widget == "group" and not self.nullable:
            return any(child.changed for child in self.children)
        return bool(self.value != self.default)

    def write(self, value: Any) -> str:
        """A value as it is typed into this field."""
        if value is None:
            return ""
        if self.widget == "list":
            return ", ".join(_scalar_text(item) for item in value)
        return json.dumps(value) if self.widget == "json" else _scalar_text(value)

    def show(self, value: Any) -> str:
        """A value as it is read: per_batch as two words, but a path as it is."""
        text = self.write(value)
        return text.replace("_", " ") if text.isidentifier() else text


def fields_of(schema: Schema, values: dict[str, Any]) -> dict[str, Field]:
    """The schema's fields by key, holding these values, or else their defaults."""
    fields = _Reader(schema.get("$defs", {})).properties(schema, values, {})
    return {field.key: field for field in fields}


@dataclass(frozen=True)
class _Reader:
    definitions: dict[str, Schema]

    def properties(self, schema: Schema, values: Any, defaults: Any) -> list[Field]:
        fields = []
        for key, child in schema["properties"].items():
            if "const" not in child:
                default = (defaults or {}).get(key, child.get("default"))
                fields.append(self.read(key, child, (values or {}).get(key, default), default))
        return fields

    def read(self, key: str, schema: Schema, value: Any, default: Any) -> Field:
        schema = self.resolve(schema)
        alternatives = self.alternatives(schema)
        shapes = [shape for shape in alternatives if shape.get("type") != "null"]
        first = shapes[0]
        about = first | schema if len(shapes) == 1 else schema
        base = Field(
            key=key,
            title=about.get("title") or key.replace("_", " ").capitalize(),
            description=about.get("description", ""),
            widget="json",
            value=value,
            default=default,
            nullable=len(shapes) < len(alternatives),
        )
        types = {shape.get("type") for shape in shapes}
        if all(map(_tag, shapes)):
            members = self.members(shapes, [value] if value else [])
            return replace(base, widget="one_of", children=members)
        if len(shapes) == 1 and "properties" in first:
            return replace(base, widget="group", children=self.properties(first, value, default))
        if len(shapes) == 1 and types == {"array"}:
            return self.read_list(base, first)
        if all(map(_options, shapes)):
            if types == {"boolean"} and not base.nullable:
                return replace(base, widget="boolean")
            options = [option for shape in shapes for option in _options(shape)]
            return replace(base, widget="choice", options=options)
        if types == {"string"}:
            return replace(base, widget="text")
        return replace(base, widget="number") if all(map(_is_scalar, shapes)) else base

    def read_list(self, base: Field, schema: Schema) -> Field:
        items = schema.get("prefixItems") or [schema.get("items", {})]
        shapes = [shape for item in items for shape in self.alternatives(item)]
        if all(map(_tag, shapes)):
            return replace(base, widget="any_of", children=self.members(shapes, base.value or []))
        if all(map(_is_scalar, shapes)):
            options = [option for shape in shapes for option in _options(shape)]
            return replace(base, widget="list", options=options)
        return base

    def members(self, shapes: list[Schema], chosen: list[dict[str, Any]]) -> list[Field]:
        members = []
        for shape in shapes:
            [(name, tag)] = _tag(shape).items()
            value = next((item for item in chosen if item.get(name) == tag), None)
            member = Field(
                key=tag,
                title=shape.get("title", tag),
                description=shape.get("description", ""),
                widget="group",
                value=value,
                default=None,
                nullable=True,
                children=self.properties(shape, value, {}),
                tag_name=name,
            )
            members.append(member)
        return members

    def alternatives(self, schema: Schema) -> list[Schema]:
        schema = self.resolve(schema)
        branches = schema.get("anyOf") or schema.get("oneOf")
        if not branches:
            return [schema]
        return [shape for branch in branches for shape in self.alternatives(branch)]

    def resolve(self, schema: Schema) -> Schema:
        if "$ref" not in schema:
            return schema
        name = schema["$ref"].rpartition("/")[2]
        target = dict(self.definitions[name])
        # Without a title of its own, a model has its class's name: WeightDecay.
        if target.get("title") == name:
            target["title"] = re.sub("(?<=[a-z])[A-Z]", lambda m: f" {m[0].lower()}", name)
        target["description"] = target.get("description", "").partition("\n\n")[0]
        return target | {key: value for key, value in schema.items() if key != "$ref"}


def _tag(shape: Schema) -> dict[str, str]:
    """The constant property that tells this member of a union from the others, if it has one."""
    for name, child in shape.get("properties", {}).items():
        if "const" in child:
            return {name: child["const"]}
    return {}


def _options(shape: Schema) -> list[Any]:
    if shape.get("type") == "boolean":
        return [True, False]
    return [shape["const"]] if "const" in shape else list(shape.get("enum", []))


def _is_scalar(shape: Schema) -> bool:
    return shape.get("type") in {"string", "number", "integer", "boolean"}


def _scalar_text(value: Any) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float) and float(f"{value:g}") == value:
        return f"{value:g}"
    return json.dumps(value)
