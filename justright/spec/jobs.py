"""The kinds of job that can be submitted."""

from typing import Literal

from pydantic import Field

from justright.spec.runs import RunSpec


class TrainJob(RunSpec):
    """Train one network on a dataset."""

    kind: Literal["train"] = "train"
    dataset_id: str = Field(max_length=100, title="Dataset")


JobSpec = TrainJob
