"""What every refusal of the command line looks like."""

from subprocess import CompletedProcess


def refusal(done: CompletedProcess[str]) -> str:
    """The one line of a command that failed."""
    assert done.returncode == 1, done.stdout + done.stderr
    (line,) = done.stderr.splitlines()
    assert line.startswith("Error: ")
    return line
