"""`justright certify`: a model with a proven bound on its error."""

from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING, Annotated, Any

import typer

from justright.certificates import CertifyResult
from justright.cli.run_options import Request, with_run_options
from justright.cli.spec_options import checked
from justright.cli.terminal import aligned
from justright.errors import InvalidInput
from justright.spec.certify import CertifyJob

if TYPE_CHECKING:
    from justright.views import Job

_FIELDS = CertifyJob.model_fields
_SHARED = {
    *("regularizers", "seed", "network", "hidden", "assignments", "as_json"),
    *("max_epochs", "batch_size", "learning_rate", "optimizer"),
}


def _option(field: str, lead: str = "") -> Any:
    return typer.Option(help=f"{lead}{_FIELDS[field].description}")


@partial(with_run_options, only=_SHARED)
def certify(
    request: Request,
    method: Annotated[
        str, _option("method", "best, hold_out, bit_count, shrinkage or pac_bayes. ")
    ] = _FIELDS["method"].default,
    prior: Annotated[str, _option("prior")] = _FIELDS["prior"].default,
    confidence: Annotated[float, _option("confidence")] = _FIELDS["confidence"].default,
    bound_share: Annotated[float, _option("bound_share")] = _FIELDS["bound_share"].default,
    clip: Annotated[float | None, _option("clip")] = None,
) -> None:
    """Upload a file, train a model for a bound on its error, and prove the bound.

    What no option sets suits the data. A network or regularizers that you give replace the usual
    ones, and have the defaults of train.
    """
    given = request.spec.model_dump(mode="json", include=request.spec.model_fields_set)
    if "training" in given:
        given["training"] = request.spec.training.model_dump(exclude_unset=True)
    if others := sorted(set(given) - set(_FIELDS)):
        raise InvalidInput(f"certify chooses {others[0]} itself. Leave it out of --set.")
    own = {"method": method, "prior": prior, "confidence": confidence, "bound_share": bound_share}
    spec = checked(CertifyJob, {**given, **own, "clip": clip}, see="justright certify --help")
    request.run(spec, _describe)


def _describe(job: "Job") -> Iterator[str]:
    result = job.result
    assert isinstance(result, CertifyResult)
    table = [["", "bound", "kl form", "lecture's form", "error", "nats", "N"]]
    for each in result.candidates:
        forms = (each.bound, each.kl_form, each.lecture_form)
        table.append(
            [
                each.title,
                *(each.show(form, rounds_up=True) for form in forms),
                each.show(each.training_error),
                f"{each.complexity_nats:,.1f}",
                f"{each.evidence.units:,}",
            ]
        )
    yield from aligned(table)
    yield f"In nats: {', '.join(f'{c.name.lower()} {c.nats:,.1f}' for c in result.costs)}."
    yield from (f"Assumed: {assumption}" for assumption in result.assumptions)
