"""`justright combine`, `test` and `download`: make a model of runs, score it, and take it away."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import typer

from justright.cli.spec_options import checked
from justright.cli.terminal import say, say_json
from justright.models import SUFFIXES, ChosenRuns, DownloadFormat, Interval, Revealed

ModelId = Annotated[str, typer.Argument(metavar="MODEL", help="The id that a finished job prints.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print the whole answer as JSON.")]


def combine(
    run_ids: Annotated[list[str], typer.Argument(metavar="RUN...", help="Runs of one dataset.")],
    weights: Annotated[
        list[float] | None,
        typer.Option("--weight", help="Repeat it for each run. Left out, they are equal."),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Make a model of one run, or an ensemble of several."""
    from justright.client import Client

    chosen = checked(
        ChosenRuns, {"run_ids": run_ids, "weights": weights}, "justright combine --help"
    )
    with Client.from_environment() as client:
        model = client.make_model(chosen)
    if as_json:
        say_json(model)
        return
    if gain := model.ensemble:
        say(f"Validation loss {gain.loss:.4g}; the members' mean is {gain.members_mean_loss:.4g}.")
        say(
            f"The best member has {gain.best_member_loss:.4g}, on rows where the ensemble has "
            f"{gain.loss_on_best_members_rows:.4g}."
        )
    for warning in model.warnings:
        say(f"Warning: {warning}")
    say(f"Model: {model.id}")


def test(model_id: ModelId, as_json: AsJson = False) -> None:
    """Reveal a model's test score. The dataset records each reveal."""
    from justright.client import Client

    with Client.from_environment() as client:
        score = client.test(model_id)
    if as_json:
        say_json(score)
        return
    for line in _describe(score):
        say(line)


def download(
    model_id: ModelId,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", dir_okay=False, help="Left out, the model's id names it."),
    ] = None,
    format: Annotated[
        DownloadFormat, typer.Option(help="The whole bundle, or one file of it alone.")
    ] = "bundle",
) -> None:
    """Save a model's bundle, which predicts without torch or the server."""
    from justright.client import Client

    with Client.from_environment() as client:
        path = output or Path(f"{client.model(model_id).id}{SUFFIXES[format]}")
        client.download(model_id, path, format)
    say(f"Saved {path} ({path.stat().st_size:,} bytes).")


def _describe(score: Revealed) -> Iterator[str]:
    yield f"{score.rows:,} test rows, with 95% intervals:"
    if score.targets:
        unit = ", in standard deviations" if len(score.targets) > 1 else ""
        yield _figure(f"RMSE{unit}", score.loss, score.loss_interval, ",.6g")
        yield _figure(f"MAE{unit}", score.error, score.error_interval, ",.6g")
    else:
        yield _figure("Log loss", score.loss, score.loss_interval, ".4g")
        yield _figure("Error", score.error, score.error_interval, ".2%")
        yield _figure("Calibration error", score.ece, None, ".3g")
    for each in score.targets:
        title = f"Inside the 90% interval of {each.target}"
        yield _figure(title, each.coverage, each.coverage_interval, ".1%")
    yield f"This was reveal {score.reveals} of this dataset's test rows."
    for warning in score.warnings:
        yield f"Warning: {warning}"


def _figure(title: str, value: float | None, interval: Interval | None, style: str) -> str:
    shown = "undefined" if value is None else f"{value:{style}}"
    around = f" ({interval[0]:{style}} to {interval[1]:{style}})" if interval else ""
    return f"  {title}: {shown}{around}"
