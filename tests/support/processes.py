"""Real `justright` processes, with only the settings that a test gives them."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Self, TypeVar

import psutil

from tests.support.waiting import PATIENCE_S, wait_until

T = TypeVar("T")

JUSTRIGHT = (sys.executable, "-m", "justright")


def environment(settings: Mapping[str, str]) -> dict[str, str]:
    inherited = {key: value for key, value in os.environ.items() if "JUSTRIGHT_" not in key}
    return {**inherited, **settings}


def run_justright(*arguments: object, env: Mapping[str, str]) -> subprocess.CompletedProcess[str]:
    """Run a command to its end."""
    return subprocess.run(
        [*JUSTRIGHT, *map(str, arguments)],
        env=environment(env),
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=PATIENCE_S,
        check=False,
    )


def is_gone(process: psutil.Process) -> bool:
    try:
        return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


class Command:
    """A long-running command that can be started, killed and started again."""

    def __init__(
        self,
        *arguments: object,
        env: Mapping[str, str],
        program: Sequence[str] = JUSTRIGHT,
        cwd: Path | None = None,
    ) -> None:
        self.env = dict(env)
        self._command = [*program, *map(str, arguments)]
        self._cwd = cwd
        self._log = None

    def start(self) -> Self:
        self._close_log()
        self._log = tempfile.TemporaryFile("a+b")  # noqa: SIM115
        self.process = subprocess.Popen(
            self._command,
            env=environment(self.env),
            cwd=self._cwd,
            stdin=subprocess.DEVNULL,
            stdout=self._log,
            stderr=subprocess.STDOUT,
        )
        try:
            self.wait_until_ready()
        except BaseException:
            self.kill()
            raise
        return self

    def wait_until_ready(self) -> None:
        """Subclasses know when their command can be used."""

    @property
    def output(self) -> str:
        """Everything printed since the last start, on stdout and stderr."""
        log = self._log.fileno()
        return os.pread(log, os.fstat(log).st_size, 0).decode(errors="replace")

    def wait_until(self, condition: Callable[[], T | None], what: str) -> T:
        """Fails at once, with the output, if the command ends first."""

        def met() -> T | None:
            ended = self.process.poll() is not None
            answer = condition()
            assert answer or not ended, f"Ended while waiting for {what}:\n{self.output}"
            return answer

        try:
            return wait_until(met, what)
        except TimeoutError as error:
            error.add_note(self.output)
            raise

    def children(self) -> list[psutil.Process]:
        if self.process.poll() is not None:
            return []
        return psutil.Process(self.process.pid).children(recursive=True)

    def kill(self) -> None:
        """`kill -9` the command and its children, as a power cut would."""
        children = self.children()
        for child in children:  # Frozen first, so that none can tidy up when its parent goes.
            with suppress(psutil.NoSuchProcess):
                child.suspend()
        self.process.kill()
        self.process.wait()
        for child in children:
            with suppress(psutil.NoSuchProcess):
                child.kill()
        wait_until(lambda: all(map(is_gone, children)), "killed processes to go")

    def stop(self) -> int:
        """End the command with SIGTERM, and give its exit code."""
        self.process.terminate()
        return self.process.wait(PATIENCE_S)

    def restart(self) -> Self:
        self.kill()
        return self.start()

    def _close_log(self) -> None:
        if self._log is not None:
            self._log.close()

    def __enter__(self) -> Self:
        return self.start()

    def __exit__(self, *_: object) -> None:
        self.kill()
        print(self.output)  # pytest shows it beside a failure.
        self._close_log()
