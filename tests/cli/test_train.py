import json
import os
import pty
import re
import signal
import subprocess

import numpy as np
import polars as pl
import pytest

from tests.cli.refusals import refusal
from tests.support.processes import JUSTRIGHT, Command, environment, run_justright
from tests.support.waiting import PATIENCE_S, unused_port

ENDLESS = ["--target", "y", "--max-epochs", "1000000", "--patience", "1000000"]


def job_id_in(output: str) -> str:
    return re.search(r"Job: http://\S+/jobs/(\S+)", output)[1]


@pytest.fixture
def endless(embedded_service, table):
    """`train` on a job that is under way and would never end."""
    with Command("train", table, *ENDLESS, env=embedded_service.env) as command:
        command.wait_until(lambda: "epoch 1/" in command.output, "the first epoch")
        yield command
        embedded_service.http.post(f"/jobs/{job_id_in(command.output)}/cancel")


def test_train_shows_the_warnings_the_page_each_epoch_and_the_summary(embedded_service, table):
    done = run_justright(
        "train", table, "--target", "y", "--max-epochs", 3, env=embedded_service.env
    )

    assert done.returncode == 0, done.stderr
    job = embedded_service.job(job_id_in(done.stdout))
    dataset = embedded_service.http.get(f"/datasets/{job['dataset_id']}").json()
    assert f"Warning: {dataset['warnings'][0]}\n" in done.stdout
    assert re.findall(r"^epoch (\d)/3", done.stdout, re.MULTILINE) == ["1", "2", "3"]
    assert done.stdout.endswith(f"{job['result']['summary']}\nModel: {job['model_id']}\n")


def test_every_option_reaches_the_job_and_json_stands_alone(embedded_service, table):
    options = """--target x --task regression --seed 7 --network mlp --hidden 16 --max-epochs 2
        --batch-size 32 --learning-rate 0.01 --optimizer sgd --patience 5 --monitor loss
        -r dropout:rate=0.3 --regularizer l2 --set training.momentum=0.5 --json"""

    done = run_justright("train", table, *options.split(), env=embedded_service.env)

    job = json.loads(done.stdout)
    spec = job["spec"]
    training = {"max_epochs": 2, "batch_size": 32, "learning_rate": 0.01, "optimizer": "sgd"}
    assert (done.returncode, job["state"]) == (0, "succeeded")
    assert (spec["seed"], spec["network"]["hidden"]) == (7, [16])
    assert spec["training"].items() >= {**training, "momentum": 0.5}.items()
    assert spec["early_stopping"].items() >= {"patience": 5, "monitor": "loss"}.items()
    assert [regularizer["type"] for regularizer in spec["regularizers"]] == ["dropout", "l2"]


def test_a_failed_job_exits_with_1_and_its_cause(embedded_service, table):
    options = "--target x --optimizer sgd --learning-rate 1e12 --batch-size 4"

    done = run_justright("train", table, *options.split(), env=embedded_service.env)

    assert embedded_service.job(job_id_in(done.stdout))["error"] in refusal(done)


def test_a_job_cancelled_from_elsewhere_exits_with_3(embedded_service, endless):
    embedded_service.http.post(f"/jobs/{job_id_in(endless.output)}/cancel").raise_for_status()

    assert endless.process.wait(PATIENCE_S) == 3


def test_ctrl_c_cancels_the_job_when_nobody_can_be_asked(embedded_service, endless):
    endless.process.send_signal(signal.SIGINT)

    assert endless.process.wait(PATIENCE_S) == 130
    assert embedded_service.wait_for_job(job_id_in(endless.output))["state"] == "cancelled"


@pytest.mark.parametrize(("answer", "cancelled"), [(b"n\n", False), (b"\n", True)])
def test_ctrl_c_in_a_terminal_asks_first(embedded_service, table, answer, cancelled):
    keyboard, stdin = pty.openpty()
    with subprocess.Popen(
        [*JUSTRIGHT, "train", table, *ENDLESS],
        env=environment(embedded_service.env),
        stdin=stdin,
        stdout=subprocess.PIPE,
        text=True,
    ) as process:
        job_id = job_id_in(next(line for line in process.stdout if line.startswith("Job:")))
        os.write(keyboard, answer)
        process.send_signal(signal.SIGINT)
        process.communicate(timeout=PATIENCE_S)
    os.close(keyboard)
    os.close(stdin)

    job = embedded_service.job(job_id)
    embedded_service.http.post(f"/jobs/{job_id}/cancel")
    assert (job["cancel_requested"] or job["state"] == "cancelled") == cancelled


def test_the_servers_refusal_is_shown_as_it_is(embedded_service, table):
    done = run_justright("train", table, "--target", "[red]z", env=embedded_service.env)

    assert "'[red]z'" in refusal(done)


def test_a_wrong_token_says_how_to_get_one(embedded_service, table):
    env = {**embedded_service.env, "JUSTRIGHT_TOKEN": "wrong"}

    assert "$(justright token)" in refusal(run_justright("train", table, "--target", "y", env=env))


@pytest.mark.parametrize(
    ("options", "token", "way_out"),
    [
        ([], "", "$(justright token)"),
        ([], "a-token", "justright up"),
        (["--learning-rate", "-1"], "a-token", "learning_rate: Input should be greater than 0"),
    ],
)
def test_what_is_wrong_before_the_upload_is_said_in_one_line(table, options, token, way_out):
    env = {"JUSTRIGHT_URL": f"http://127.0.0.1:{unused_port()}", "JUSTRIGHT_TOKEN": token}

    assert way_out in refusal(run_justright("train", table, "--target", "y", *options, env=env))


def test_train_takes_several_targets_and_says_what_the_regularizers_did(embedded_service, tmp_path):
    size, luck = np.random.default_rng(0).normal(size=(2, 400))
    pl.DataFrame({"size": size, "luck": luck, "a": 2 * size, "b": -size}).write_csv(tmp_path / "t")
    options = "--target a --target b --network linear --learning-rate 0.05 -r l1:strength=0.1 -r l2"
    done = run_justright("train", tmp_path / "t", *options.split(), env=embedded_service.env)

    assert "Columns that survived, 1 of 2: size\n" in done.stdout, done.stderr
    assert f"torch's weight_decay {5 / 256:.3g}\n" in done.stdout
    assert "in standard deviations.\nModel: " in done.stdout


def test_train_takes_images_with_no_target(embedded_service, tmp_path):
    x = np.random.default_rng(0).integers(256, size=(60, 20, 20), dtype=np.uint8)
    np.savez(tmp_path / "images.npz", x=x, y=np.arange(60) % 2)
    options = "--image-size 16 --network lenet5 --max-epochs 2 -r augment:flip=true --json"
    done = run_justright(
        "train", tmp_path / "images.npz", *options.split(), env=embedded_service.env
    )

    assert done.returncode == 0, done.stderr
    dataset = embedded_service.http.get(f"/datasets/{json.loads(done.stdout)['dataset_id']}").json()
    assert dataset["input_shape"] == [1, 16, 16]
