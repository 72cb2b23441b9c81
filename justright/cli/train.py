"""`justright train`: upload a file, submit a job and follow it."""

from justright.cli.run_options import Request, with_run_options


@with_run_options
def train(request: Request) -> None:
    """Upload a file, train on it, and follow the job.

    The server is JUSTRIGHT_URL, and the credential is JUSTRIGHT_TOKEN.
    """
    request.run(request.spec)
