import io

from justright.cli.progress import show_progress
from justright.client import ConnectionLost
from justright.spec.certify import CertifyJob
from justright.views import Run
from tests.cli.jobs import a_job, a_point
from tests.service.helpers import an_outcome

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


def staged(state, *runs):
    """Each run is given as its id, which is also its label, and its state."""
    same = {"setting": {}, "seed": 0, "fold": None, "epoch": 4, "resumed_from_epoch": None}
    same |= {"diagnosis": None, "error": None}
    views = [
        Run(id=name, label=name, stage=stage, state=now, outcome=OUTCOMES[now], **same)
        for stage, (name, now) in enumerate(runs, 1)
    ]
    changes = {"kind": "certify", "spec": CertifyJob(dataset_id="d"), "runs": views}
    return a_job(state).model_copy(update=changes)


OUTCOMES = {"running": None, "succeeded": an_outcome(), "diverged": an_outcome("diverged")}
STAGES = [
    staged("running"),
    a_point(1, val_loss=0.5),  # before the news of its run
    staged("running", ("[prior]", "succeeded")),
    staged("running", ("[prior]", "succeeded"), ("r", "running")),
    a_point(2, val_loss=0.25),
    staged("failed", ("[prior]", "succeeded"), ("r", "diverged")),
]


def test_a_pipe_gets_each_stage_once_when_it_ends():
    pipe = io.StringIO()

    show_progress(STAGES[0], STAGES, pipe)

    assert pipe.getvalue().splitlines() == [
        "stage 1: [prior]  epochs 4  val loss 1.000  val error 0.1000",
        "stage 2: r  epochs 4  diverged",
    ]


def test_a_terminal_also_gets_the_epoch_of_the_current_stage(monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    terminal = Terminal()

    show_progress(STAGES[0], STAGES, terminal)

    assert "stage 2: r  epoch 2  val loss 0.2500" in terminal.getvalue()
