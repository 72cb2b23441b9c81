import io

from justright.cli.progress import show_progress
from justright.client import ConnectionLost
from tests.cli.jobs import a_job, a_point

EVENTS = [
    a_job("queued", workers_alive=0),
    a_job("queued", workers_alive=0),
    a_job("running"),
    a_point(1, train_loss=0.5, val_loss=68123.4, best_epoch=1, patience_left=16),
    ConnectionLost(),
    a_point(2, val_loss=0.25),
    a_job("succeeded"),
]


class Terminal(io.StringIO):
    def isatty(self):
        return True


def test_a_pipe_gets_one_plain_line_for_each_piece_of_news(monkeypatch):
    monkeypatch.setenv("FORCE_COLOR", "1")
    pipe = io.StringIO()

    job = show_progress(EVENTS[0], EVENTS, pipe)

    assert job.state == "succeeded"
    waiting, first, lost, second = pipe.getvalue().splitlines()
    assert waiting.endswith("justright worker")
    assert first.startswith("epoch 1/100  train loss 0.5000  val loss 68,123  val error -")
    assert lost.startswith("Lost the server")
    assert second.startswith("epoch 2/100")


def test_a_terminal_gets_one_line_that_changes(monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setenv("COLUMNS", "80")
    terminal = Terminal()

    show_progress(EVENTS[0], EVENTS, terminal)

    assert terminal.getvalue().count("\n") == 1
    assert "epoch 2/100  val loss 0.2500" in terminal.getvalue()
