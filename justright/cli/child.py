"""What runs in a supervised process: `server HOST PORT` or `worker DEVICE THREADS`."""

import os
import signal
import sys
import threading
import time

from justright.cli.errors import one_line_errors

GRACE_S = 3.0


def _end_with_supervisor() -> None:
    # The supervisor holds the other end of stdin, and the kernel closes it however it ends.
    while os.read(0, 1):
        pass
    os.kill(os.getpid(), signal.SIGTERM)
    time.sleep(GRACE_S)
    os._exit(1)


@one_line_errors()
def main(role: str, where: str, number: str) -> None:
    threading.Thread(target=_end_with_supervisor, name="lifeline", daemon=True).start()

    from justright.settings import Settings

    if role == "server":
        from justright.app.server import serve

        serve(Settings(), where, int(number))
    else:
        from justright.worker.main import run_worker

        run_worker(Settings(), where, int(number))


if __name__ == "__main__":
    main(*sys.argv[1:])
