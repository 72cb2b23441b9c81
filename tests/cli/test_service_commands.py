import socket

import pytest

from tests.cli.refusals import refusal
from tests.support.processes import run_justright
from tests.support.waiting import unused_port


def test_token_prints_a_working_token_and_nothing_else(embedded_service):
    (token,) = run_justright("token", env=embedded_service.env).stdout.splitlines()

    jobs = embedded_service.http.get("/jobs", headers={"Authorization": f"Bearer {token}"})

    assert token != embedded_service.token
    assert jobs.status_code == 200


def test_a_shared_database_is_migrated_only_when_asked(services_env):
    for command in (["token"], ["worker"], ["server", "--port", 0]):
        assert refusal(run_justright(*command, env=services_env)).endswith("justright migrate")

    assert run_justright("migrate", env=services_env).returncode == 0
    assert run_justright("token", env=services_env).returncode == 0


@pytest.mark.parametrize("command", ["up", "server"])
def test_a_port_in_use_names_the_option_that_changes_it(embedded_env, command):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        done = run_justright(command, "--port", taken.getsockname()[1], env=embedded_env)

    assert f"is in use. Choose another: justright {command} --port" in refusal(done)


@pytest.mark.parametrize(
    ("setting", "value"),
    [
        ("JUSTRIGHT_DATABASE_URL", "postgresql://me:hunter2@127.0.0.1:{port}/db"),
        ("JUSTRIGHT_DATABASE_URL", "postgresql://me@127.0.0.1:{port}/db?password=hunter2"),
        ("JUSTRIGHT_DATABASE_URL", "postgresql://me:a@hunter2@127.0.0.1:{port}/db"),
        ("JUSTRIGHT_DATABASE_URL", "me:hunter2@127.0.0.1"),
        ("JUSTRIGHT_BROKER_URL", "redis://:hunter2/a@127.0.0.1:{port}/0"),
        ("JUSTRIGHT_BROKER_URL", "rediz://:hunter2@127.0.0.1:{port}/0"),
        ("JUSTRIGHT_LOG_LEVEL", "hunter2"),
    ],
)
def test_a_bad_setting_is_named_and_its_password_is_not(embedded_env, setting, value):
    env = {**embedded_env, setting: value.format(port=unused_port())}

    done = run_justright("up", "--port", 0, env=env)

    assert setting in refusal(done)
    assert "hunter2" not in done.stdout + done.stderr


def test_up_gives_up_on_a_server_that_cannot_start(embedded_env):
    done = run_justright("up", "--port", 0, env={**embedded_env, "JUSTRIGHT_STORAGE_URL": "no://"})

    assert done.returncode == 1
    assert "Error: JUSTRIGHT_STORAGE_URL" in done.stderr
    assert "Traceback" not in done.stderr


def test_a_home_that_is_a_file_is_named(tmp_path):
    (tmp_path / "taken").touch()

    done = run_justright("migrate", env={"JUSTRIGHT_HOME": str(tmp_path / "taken")})

    assert str(tmp_path / "taken") in refusal(done)
