"""`justright auto`: the best model that a time budget allows."""

from functools import partial
from typing import Annotated

import typer

from justright.cli.run_options import Request, with_run_options
from justright.cli.spec_options import checked
from justright.spec.jobs import AutoJob

_BUDGET = AutoJob.model_fields["time_budget_s"]


@partial(with_run_options, only={"seed", "as_json"})
def auto(
    request: Request,
    time_budget: Annotated[
        float, typer.Option(metavar="SECONDS", help=_BUDGET.description)
    ] = _BUDGET.default,
) -> None:
    """Upload a file, search for good settings, and deliver a calibrated ensemble.

    The server is JUSTRIGHT_URL, and the credential is JUSTRIGHT_TOKEN.
    """
    shared = request.spec.model_dump(include={"dataset_id", "seed", "device"})
    fields = {**shared, "time_budget_s": time_budget}
    request.run(checked(AutoJob, fields, see="justright auto --help"))
