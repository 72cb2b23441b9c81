"""`justright lesson`: list the lessons, or run one on the server."""

import json
from typing import Annotated

import typer

from justright.cli.following import AsJson, OnDevice, run_job
from justright.cli.spec_options import lesson_spec
from justright.cli.terminal import say
from justright.errors import InvalidInput
from justright.spec.jobs import LessonJob
from justright.spec.lessons import describe_lessons


def lesson(
    name: Annotated[str | None, typer.Argument(help="Left out, the lessons are listed.")] = None,
    assignments: Annotated[
        list[str] | None,
        typer.Option(
            "--set",
            metavar="NAME=VALUE",
            help="One of the lesson's parameters. Repeat it for more.",
        ),
    ] = None,
    seed: Annotated[int, typer.Option(help=LessonJob.model_fields["seed"].description)] = 0,
    device: OnDevice = "auto",
    as_json: AsJson = False,
) -> None:
    """List the lessons, or run one: an experiment where the right answer is known.

    The server is JUSTRIGHT_URL, and the credential is JUSTRIGHT_TOKEN. The list needs neither.
    """
    if name is None:
        if assignments:
            raise InvalidInput("--set needs a lesson's name. To list them, run: justright lesson")
        _list_lessons(as_json)
        return

    from justright.client import Client
    from justright.results import LessonResult

    spec = lesson_spec(name, assignments or [], seed, device)
    with Client.from_environment() as client:
        result = run_job(client, spec, as_json).result
    if isinstance(result, LessonResult) and not as_json:
        width = max(map(len, result.figures))
        for figure, value in result.figures.items():
            say(f"  {figure:{width}}  {value:.4g}")


def _list_lessons(as_json: bool) -> None:
    lessons = describe_lessons()
    if as_json:
        print(json.dumps([each.model_dump() for each in lessons], indent=2))
        return
    for each in lessons:
        say(f"{each.name}: {each.description}")
        for name, schema in each.parameters.items():
            default = f"{name}={schema['default']:g}"
            say(
                f"  {default:17}{schema['description']} {schema['minimum']} to {schema['maximum']}."
            )
