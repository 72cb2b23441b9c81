"""What a certificate says."""

from typing import Literal

from pydantic import BaseModel


class Bound(BaseModel):
    bound: float
    confidence: float
    vacuous: bool


class CertifyResult(Bound):
    kind: Literal["certify"] = "certify"
    summary: str
