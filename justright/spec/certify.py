"""A request for a model with a proven bound on its error."""

import re
from typing import TYPE_CHECKING, Any, Literal, get_args

from pydantic import Field, ValidationInfo, create_model, field_validator

from justright.spec.base import AskedDevice, Spec
from justright.spec.networks import NetworkSpec
from justright.spec.regularizers import RegularizerSpec
from justright.spec.runs import Training

Method = Literal["hold_out", "bit_count", "shrinkage", "pac_bayes"]
Prior = Literal["learnt", "data_free"]

_OTHER_NAMES = {
    "best": "auto default tightest",
    "hold_out": "heldout clopperpearson",
    "bit_count": "bits freelunch occam compression compress codelength",
    "shrinkage": "weightnoise",
    "pac_bayes": "pac pacbayesian",
    "learnt": "learned datadependent",
    "data_free": "random dataindependent",
}


if TYPE_CHECKING:
    TrainingChanges = Spec
else:
    # Null for what is left out, so that a stored spec and a form remember what was given.
    TrainingChanges = create_model(
        "TrainingChanges",
        __base__=Spec,
        **{
            name: (
                field.rebuild_annotation() | None,
                # The hint of the rate goes on to name a train job's defaults.
                Field(None, title=field.title, description=field.description.split(" Left out")[0]),
            )
            for name, field in Training.model_fields.items()
        },
    )


class CertifyJob(Spec):
    """Train a model for a bound on its error, and prove the bound."""

    kind: Literal["certify"] = "certify"
    dataset_id: str = Field(max_length=100, title="Dataset")
    method: Literal["best", Method] = Field(
        default="best", description="best tries the methods that can win, and pays for the choice."
    )
    prior: Prior = Field(
        default="learnt",
        description="learnt trains on the rows outside the bound, and is tighter. data_free "
        "starts from random weights. A bit count is always data-free.",
    )
    confidence: float = Field(
        default=0.95, ge=0.5, le=1 - 1e-12, description="The chance that the bound holds, 1 − δ."
    )
    bound_share: float = Field(
        default=0.3,
        gt=0,
        lt=1,
        title="Share for the bound",
        description="With a learnt prior, the share of the non-test rows that the bound counts.",
    )
    clip: float | None = Field(
        default=None,
        ge=1e-15,
        le=1e30,
        description="Regression: a larger absolute error counts as this much. In the target's "
        "units, or in standard deviations for several targets. Left out, three of those.",
    )
    seed: int = Field(default=0, ge=0, lt=2**53, description="Decides the weights and batches.")
    network: NetworkSpec | None = Field(default=None, description="Left out, one suits the data.")
    training: TrainingChanges | None = Field(
        default=None,
        title="Training",
        description="What is left out of it suits the data and the network.",
    )
    regularizers: tuple[RegularizerSpec, ...] | None = Field(
        default=None, description="Left out, they suit the data and the network."
    )
    device: AskedDevice = "auto"

    @field_validator("method", "prior", mode="before")
    @classmethod
    def _usual_name(cls, given: Any, info: ValidationInfo) -> Any:
        letters = re.sub("[^a-z]", "", str(given).lower())
        for name in get_args(cls.model_fields[str(info.field_name)].annotation):
            if letters in (name.replace("_", ""), *_OTHER_NAMES[name].split()):
                return name
        return given

    @field_validator("prior")
    @classmethod
    def _suits_the_method(cls, prior: Prior, info: ValidationInfo) -> Prior:
        if prior == "data_free" and info.data.get("method") == "hold_out":
            raise ValueError(
                "hold_out scores a model that was learnt on other rows, so it has no data-free "
                "form. Use prior 'learnt', or another method"
            )
        return prior

    @property
    def training_changes(self) -> dict[str, Any]:
        return self.training.model_dump(exclude_none=True) if self.training else {}

    @property
    def is_data_free(self) -> bool:
        return self.prior == "data_free" or self.method == "bit_count"
