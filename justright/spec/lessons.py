"""The lessons that can be run. Each has a twin in justright/lessons.

The upper bounds keep every lesson under 30 seconds on one core.
"""

from typing import Annotated, Any, Literal, get_args

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from justright.spec.base import Spec, default_tag


def _rows(default: int, least: int, most: int) -> Any:
    return Field(default, ge=least, le=most, title="Rows", description="Training rows to draw.")


def _inputs(default: int, most: int) -> Any:
    return Field(default, ge=2, le=most, title="Inputs", description="Columns in each row.")


def _noise(default: float) -> Any:
    description = "The standard deviation of the noise on the target."
    return Field(default, ge=0, le=3, title="Noise", description=description)


def _label_noise(default: float) -> Any:
    description = "The chance that a label is flipped."
    return Field(default, ge=0, le=0.5, title="Label noise", description=description)


def _width(default: int) -> Any:
    return Field(default, ge=1, le=256, title="Width", description="Units in each hidden layer.")


def _epochs(default: int, most: int) -> Any:
    description = "Passes over the training rows."
    return Field(default, ge=2, le=most, title="Epochs", description=description)


class Goldilocks(Spec):
    """Polynomials of rising order fit the noise, and validation picks the order that is right."""

    model_config = ConfigDict(title="Goldilocks fit")

    type: Literal["goldilocks"] = "goldilocks"
    rows: int = _rows(20, 16, 1000)
    noise: float = _noise(0.3)
    max_order: int = Field(
        default=15, ge=2, le=15, title="Highest order", description="Every order up to it is fit."
    )


class NoFreeLunch(Spec):
    """A network can learn random labels perfectly, and still only guess on new rows."""

    model_config = ConfigDict(title="No free lunch")

    type: Literal["no_free_lunch"] = "no_free_lunch"
    rows: int = _rows(300, 20, 1000)
    width: int = _width(128)
    epochs: int = _epochs(60, 150)


class LossBeforeError(Spec):
    """Validation loss turns upward before validation error does, as overconfidence grows."""

    model_config = ConfigDict(title="Loss before error")

    type: Literal["loss_before_error"] = "loss_before_error"
    rows: int = _rows(400, 20, 2000)
    label_noise: float = _label_noise(0.0)
    width: int = _width(64)
    epochs: int = _epochs(60, 300)


class ImplicitRegularization(Spec):
    """Of all the weights that fit the rows exactly, SGD finds the shortest, and Adam does not."""

    model_config = ConfigDict(title="Implicit regularization")

    type: Literal["implicit_regularization"] = "implicit_regularization"
    rows: int = _rows(20, 4, 100)
    inputs: int = _inputs(60, 200)
    epochs: int = _epochs(200, 2000)


class ItsGuarantee(Spec):
    """A learner that keeps giving the same model on fresh samples earns a tight error bound."""

    model_config = ConfigDict(title="Its guarantee")

    type: Literal["its_guarantee"] = "its_guarantee"
    rows: int = _rows(400, 20, 2000)
    label_noise: float = _label_noise(0.1)
    samples: int = Field(
        default=2000,
        ge=20,
        le=10_000,
        title="Fresh samples",
        description="How many times the learner is run to estimate P(h).",
    )


class DropoutIsL2(Spec):
    """For least squares, dropout gives the same weights as an L2 penalty."""

    model_config = ConfigDict(title="Dropout is L2")

    type: Literal["dropout_is_l2"] = "dropout_is_l2"
    rate: float = Field(
        default=0.5, ge=0, le=0.9, title="Rate", description="The chance to drop an input."
    )
    rows: int = _rows(400, 50, 1000)
    inputs: int = _inputs(8, 20)


class L1IsSparse(Spec):
    """An L1 penalty sets weights to exactly zero, while L2 only makes them small."""

    model_config = ConfigDict(title="L1 is sparse, L2 is not")

    type: Literal["l1_is_sparse"] = "l1_is_sparse"
    rows: int = _rows(100, 50, 1000)
    useful: int = Field(
        default=3, ge=1, le=10, title="Useful inputs", description="Inputs that move the target."
    )
    useless: int = Field(
        default=9, ge=1, le=20, title="Useless inputs", description="Inputs that do not."
    )
    noise: float = _noise(1.0)


class Ensembles(Spec):
    """Averaging the probabilities of several networks never does worse than their mean loss."""

    model_config = ConfigDict(title="Ensembles")

    type: Literal["ensembles"] = "ensembles"
    members: int = Field(
        default=16, ge=2, le=32, title="Members", description="Networks that differ only in seed."
    )
    rows: int = _rows(300, 20, 1000)
    label_noise: float = _label_noise(0.02)
    epochs: int = _epochs(30, 200)


AnyLesson = (
    Goldilocks
    | NoFreeLunch
    | LossBeforeError
    | ImplicitRegularization
    | ItsGuarantee
    | DropoutIsL2
    | L1IsSparse
    | Ensembles
)
LESSONS: tuple[type[AnyLesson], ...] = get_args(AnyLesson)


def _from_bare_name(value: Any) -> Any:
    return {"type": value} if isinstance(value, str) else value


LessonSpec = Annotated[
    AnyLesson,
    Field(discriminator="type"),
    default_tag("type", "goldilocks"),
    BeforeValidator(_from_bare_name),
]


class LessonInfo(BaseModel):
    name: str = Field(description="The lesson's `type` in a job.")
    title: str
    description: str
    parameters: dict[str, dict[str, Any]] = Field(description="The JSON schema of each, by name.")


def describe_lessons() -> list[LessonInfo]:
    described = []
    for lesson in LESSONS:
        schema = lesson.model_json_schema()
        parameters = schema["properties"]
        described.append(
            LessonInfo(
                name=parameters.pop("type")["default"],
                title=schema["title"],
                description=schema["description"],
                parameters=parameters,
            )
        )
    return described
