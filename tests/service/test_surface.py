"""What the web process loads, and what the manual must cover."""

import re
import subprocess
import sys
from pathlib import Path

from justright.settings import Settings
from tests.service.helpers import sqlite_only
from tests.support.processes import environment

DOCS = Path(__file__).parents[2] / "docs"

START_THEN_SUBMIT = """
import sys
from fastapi.testclient import TestClient
from justright.app.server import create_app
from justright.settings import Settings
from justright.store import migrate, tokens

app = create_app(Settings())
print(sorted({"torch", "polars", "sklearn", "scipy"} & set(sys.modules)))
migrate.upgrade(engine := app.state.services.engine)
api = TestClient(app, headers={"Authorization": f"Bearer {tokens.create_token(engine, 'me')}"})
dataset = api.post("/api/v1/samples/noisy").json()
api.post("/api/v1/jobs", json={"dataset_id": dataset["id"]}).raise_for_status()
print("torch" in sys.modules)
"""


def test_server_starts_light_and_never_imports_torch(embedded_env):
    command = [sys.executable, "-c", START_THEN_SUBMIT]
    output = subprocess.check_output(command, env=environment(embedded_env), text=True)
    assert output.splitlines() == ["[]", "False"]


def test_every_setting_is_documented():
    rows = re.findall(r"^\| `JUSTRIGHT_(\w+)` \|", (DOCS / "settings.md").read_text(), re.M)
    assert {name.lower() for name in rows} == set(Settings.model_fields)


def test_settings_read_sizes_and_lists_as_people_write_them(monkeypatch):
    monkeypatch.setenv("JUSTRIGHT_MAX_UPLOAD_SIZE", "10 GB")
    monkeypatch.setenv("JUSTRIGHT_ALLOWED_HOSTS", "a.test, B.test")
    settings = Settings()
    assert (settings.max_upload_size, settings.allowed_hosts) == (10**10, ["a.test", "b.test"])


@sqlite_only
def test_every_route_is_documented(app):
    manual = (DOCS / "api.md").read_text()
    for path, methods in app.openapi()["paths"].items():
        short = re.sub(r"{\w+_id}", "{id}", path.removeprefix("/api/v1"))
        for method in methods:
            assert f"`{method.upper()} {short}`" in manual
