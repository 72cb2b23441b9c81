"""What a new token is asked for with."""

from pydantic import Field, field_validator

from justright.spec.base import Spec


class TokenSpec(Spec):
    name: str = Field(
        min_length=1, max_length=80, description="Who or what it is for. Its jobs show it."
    )
    read_only: bool = Field(
        default=False, description="It may look and predict, and change nothing."
    )

    @field_validator("name")
    @classmethod
    def _one_visible_line(cls, name: str) -> str:
        if not name.strip() or not name.isprintable():
            raise ValueError("A token's name must be one line of visible characters")
        return name.strip()
