"""The `justright` command. Each command imports what is slow to load only when it runs."""

import io
import sys

import typer

from justright.cli import (
    auto,
    certify,
    compress,
    dataset,
    decompress,
    inspect,
    jobs,
    lesson,
    models,
    predict,
    service,
    study,
    tokens,
    train,
    verify,
    workers,
)
from justright.cli.errors import one_line_errors
from justright.cli.run_options import EPILOG

app = typer.Typer(
    name="justright",
    help="Train regularized models, and watch them generalize.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (service.up, service.server, service.worker, service.migrate):
    app.command()(command)
app.add_typer(tokens.app)
app.command(epilog=EPILOG)(train.train)
app.command(epilog=EPILOG)(study.study)
for on_models in (predict.predict, models.test, models.download, models.combine):
    app.command()(on_models)
app.command()(auto.auto)
app.command()(compress.compress)
app.command(epilog=EPILOG)(certify.certify)
app.command()(verify.verify)
app.command()(lesson.lesson)
for on_jobs in (jobs.jobs, jobs.follow, jobs.cancel, jobs.resume, jobs.clone, jobs.delete):
    app.command()(on_jobs)
app.command()(workers.workers)
app.command()(inspect.inspect)
app.command()(dataset.dataset)
app.command()(decompress.decompress)


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A column's name may hold letters that this terminal's encoding lacks.
        sys.stdout.reconfigure(errors="backslashreplace")
    with one_line_errors():
        app(prog_name="justright")
