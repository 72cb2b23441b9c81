"""A request for a model with a proven bound on its error."""

from typing import Literal

from pydantic import Field

from justright.spec.base import Spec


class CertifyJob(Spec):
    """Train a model for a bound on its error, and prove the bound."""

    kind: Literal["certify"] = "certify"
    dataset_id: str = Field(max_length=100, title="Dataset")
