"""What every part of a spec has in common."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

Deletable = Literal["job", "model", "dataset"]
Device = Literal["auto", "cpu", "gpu"]
# A job's own field. It decides who trains, so it is no setting of a run or of a certificate.
AskedDevice = Annotated[
    Device,
    Field(description="auto takes the first free worker. gpu waits for a worker with a GPU."),
]


class Spec(BaseModel):
    """Immutable, and strict about unknown fields, so that a typo never trains the default."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


def default_tag(field: str, tag: str) -> BeforeValidator:
    """Let the field that tells the members of a union apart be left out."""

    def fill(value: Any) -> Any:
        return {field: tag, **value} if isinstance(value, dict) else value

    class DefaultTag(BeforeValidator):
        def __get_pydantic_json_schema__(self, core: Any, describe: Any) -> Any:
            """Only one member goes without the field, or an object would fit several."""
            schema = describe(core)
            default = {"$ref": schema["discriminator"]["mapping"][tag]}
            members = [
                member if member == default else member | {"required": [field]}
                for member in schema["oneOf"]
            ]
            return schema | {"oneOf": members}

    return DefaultTag(fill)
