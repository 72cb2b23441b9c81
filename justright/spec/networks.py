"""The networks that can be trained."""

from typing import Annotated, ClassVar, Literal

from pydantic import ConfigDict, Field

from justright.spec.base import Spec, default_tag


class Mlp(Spec):
    """Fully connected layers with ReLU between them."""

    model_config = ConfigDict(title="MLP")

    type: Literal["mlp"] = "mlp"
    hidden: tuple[Annotated[int, Field(ge=1, le=1_000_000)], ...] = Field(
        default=(128, 128),
        min_length=1,
        max_length=32,
        title="Hidden layers",
        description="The width of each hidden layer.",
    )


class Linear(Spec):
    """No hidden layer: logistic or linear regression."""

    type: Literal["linear"] = "linear"
    hidden: ClassVar[tuple[int, ...]] = ()


NetworkSpec = Annotated[Mlp | Linear, Field(discriminator="type"), default_tag("type", "mlp")]
