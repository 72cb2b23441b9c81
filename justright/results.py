"""What a finished job says."""

from pydantic import BaseModel, Field

from justright.curve import Point


class TrainResult(BaseModel):
    summary: str = Field(description="What happened, in a sentence or two.")
    best: Point = Field(description="The figures of the epoch that was kept.")


JobResult = TrainResult
