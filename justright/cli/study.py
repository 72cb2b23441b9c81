"""`justright study`: compare settings on a file, and print the verdict."""

from typing import Annotated

import typer

from justright.cli.run_options import Request, with_run_options
from justright.cli.spec_options import checked, varied
from justright.errors import InvalidInput
from justright.spec.study import Preset, StudyJob

_FIELDS = StudyJob.model_fields


@with_run_options
def study(
    request: Request,
    vary: Annotated[
        list[str] | None,
        typer.Option(
            metavar="PATH=VALUE,...",
            help="Such as dropout.rate=0,0.1,0.3 or network.hidden=[64],[128,128]. With --draws "
            "also a range: l2.strength=0.1..100:log. Repeat it for more.",
        ),
    ] = None,
    draws: Annotated[int | None, typer.Option(help=_FIELDS["draws"].description)] = None,
    preset: Annotated[Preset | None, typer.Option(help=_FIELDS["preset"].description)] = None,
    seeds: Annotated[int | None, typer.Option(help=_FIELDS["seeds"].description)] = None,
    folds: Annotated[int | None, typer.Option(help=_FIELDS["folds"].description)] = None,
) -> None:
    """Upload a file, and find out which settings beat early stopping alone.

    The server is JUSTRIGHT_URL, and the credential is JUSTRIGHT_TOKEN.
    """
    values: dict[str, object] = {}
    for path, asked in map(varied, vary or []):
        if path in values:
            raise InvalidInput(f"--vary names {path} twice. List its values once, between commas.")
        values[path] = asked
    own = {"vary": values or None, "draws": draws, "preset": preset, "seeds": seeds, "folds": folds}
    given = {name: value for name, value in own.items() if value is not None}
    shared = request.spec.model_dump(mode="json", exclude={"kind"})
    request.run(checked(StudyJob, shared | given, see="justright study --help"))
