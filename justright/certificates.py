"""What a certificate says."""

from decimal import ROUND_CEILING, ROUND_HALF_EVEN, Decimal, localcontext
from typing import Literal

from pydantic import BaseModel, Field, ValidationError

from justright.errors import InvalidInput
from justright.spec.certify import CertifyJob, Method, Prior
from justright.spec.datasets import DatasetOptions

METHOD_TITLES: dict[Method, str] = {
    "hold_out": "Hold-out",
    "bit_count": "Bit count",
    "shrinkage": "Shrinkage",
    "pac_bayes": "PAC-Bayes",
}


class Evidence(BaseModel, allow_inf_nan=False):
    """What was measured on the model and on the bound's rows.

    An error is the share of wrong classes, or the mean absolute error after the clip.
    """

    units: int = Field(
        ge=1, lt=2**53, description="N: the bound's rows, counting copies and each group once."
    )
    rows: int
    unit_error: float = Field(ge=0, description="On one random row of each unit.")
    row_error: float = Field(description="On all the rows.")
    guessing_error: float = Field(description="Of the best constant answer.")
    clip: float | None = Field(description="Lmax of a regression.")
    clip_unit: str = Field(default="", description="Empty for the target's own units.")
    draws: int | None = Field(default=None, description="Of noisy weights, behind `unit_error`.")
    kl: float | None = Field(default=None, description="KL(Q‖P) of noisy weights, in nats.")
    file_bits: int | None = Field(default=None, description="Of a coded model.")


class Cost(BaseModel):
    name: str
    nats: float
    why: str


class Bound(BaseModel):
    """With this confidence, the model's error on new data from the same source is at most this."""

    bound: float
    confidence: float
    vacuous: bool = Field(description="The bound is no better than guessing.")
    statement: str
    method: Method
    prior: Prior
    kl_form: float = Field(description="It is the bound, unless Clopper-Pearson's is tighter.")
    lecture_form: float = Field(description="McAllester's, at λ = 5. It may exceed any error.")
    training_error: float = Field(description="On the bound's rows: by unit or by row, the larger.")
    monte_carlo_term: float = Field(description="Added, because noisy weights were sampled.")
    complexity_term: float = Field(description="The rest of the bound, which the costs cause.")
    complexity_nats: float = Field(description="C + ln(1/δ): the sum of the costs.")
    costs: list[Cost]
    evidence: Evidence
    assumptions: list[str]

    @property
    def title(self) -> str:
        has_choice = self.method in ("shrinkage", "pac_bayes")
        prior = f", {self.prior.replace('_', '-')} prior" if has_choice else ""
        return METHOD_TITLES[self.method] + prior

    def show(self, error: float, rounds_up: bool = False) -> str:
        return show_error(error, self.evidence, rounds_up)


def show_error(error: float, evidence: Evidence, rounds_up: bool = False) -> str:
    """A bound is rounded up, or what is shown would not be one."""
    digits = Decimal(repr(error))
    with localcontext(prec=4, rounding=ROUND_CEILING if rounds_up else ROUND_HALF_EVEN):
        if evidence.clip is None:
            return f"{digits:.2%}"
        return f"{float(+digits):,.12g}{evidence.clip_unit}"


class CertifiedData(BaseModel):
    id: str
    name: str
    options: DatasetOptions = Field(description="With these, the same file makes it again.")
    rows_sha256: str = Field(description="Of the non-test rows and their units.")


class DatasetBound(Bound):
    """A bound that names its data. A compressed model has one, from its file's length."""

    dataset: CertifiedData


class Certificate(DatasetBound):
    """A bound with all its inputs, from which `justright verify` works it out again."""

    format_version: Literal[1] = 1
    model_id: str = Field(max_length=100)
    model_sha256: str = Field(description="Of model.onnx, which is the predictor that it covers.")
    files_sha256: dict[str, str] = Field(description="Of the bundle's files, by name.")
    settings: CertifyJob
    job_number: int = Field(ge=1, description="k: it came from the k-th certify job on this data.")
    prior_sigmas: list[float] = Field(description="One for all noisy layers, or one for each.")


def parse_certificate(content: bytes, name: str) -> Certificate:
    try:
        return Certificate.model_validate_json(content)
    except ValidationError as error:
        problem = error.errors()[0]
        where = ".".join(map(str, problem["loc"])) or "its text"
        raise InvalidInput(
            f"{name} is no certificate of this release, or it was altered ({where}: "
            f"{problem['msg']}). Download it again."
        ) from error


class CertifyResult(Bound):
    kind: Literal["certify"] = "certify"
    summary: str
    candidates: list[Bound] = Field(description="Every method that ran, the tightest first.")


class Check(BaseModel):
    name: str
    passed: bool
    detail: str


class Verification(BaseModel):
    verified: bool
    summary: str
    checks: list[Check] = Field(description="In order. They stop at the first that fails.")
    not_checked: list[str] = Field(description="What the model and the data cannot show.")
