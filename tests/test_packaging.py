"""What is installed from a wheel or from git is the whole product."""

import re
import shutil
import subprocess
import sys
import sysconfig
import tomllib
import venv
from itertools import chain
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from tests.support.backends import require_program
from tests.support.service import Service

ROOT = Path(__file__).parent.parent
PYPROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())
FOLDERS = PYPROJECT["tool"]["setuptools"]["package-dir"]


def source_files() -> set[Path]:
    """Each file of the product, at the path where it is installed."""
    return {
        Path(*package.split(".")) / path.relative_to(ROOT / folder)
        for package, folder in FOLDERS.items()
        for path in (ROOT / folder).rglob("*")
        if path.is_file() and "__pycache__" not in path.parts and not path.name.startswith(".")
    }


def run(*command: object, cwd: Path) -> str:
    done = subprocess.run(list(map(str, command)), cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def as_wheel(source: Path) -> str:
    # `build` makes the wheel from the sdist, so this covers both.
    run(sys.executable, "-m", "build", "--no-isolation", cwd=source)
    return str(next(source.glob("dist/*.whl")))


def as_git_url(source: Path) -> str:
    git = [require_program("git", "git"), "-c", "user.name=Test", "-c", "user.email=test@test"]
    run(*git, "init", cwd=source)
    run(*git, "add", ".", cwd=source)
    run(*git, "commit", "--no-gpg-sign", "--no-verify", "--message", "All", cwd=source)
    return f"git+{source.as_uri()}"


@pytest.fixture(params=[as_wheel, as_git_url])
def installed(request, tmp_path) -> Path:
    """A new environment with justright installed from a copy of the source, since deleted."""
    source, prefix = tmp_path / "source", tmp_path / "environment"
    for folder in FOLDERS.values():
        ignore = shutil.ignore_patterns("__pycache__")
        shutil.copytree(ROOT / folder, source / folder, symlinks=True, ignore=ignore)
    for name in ("pyproject.toml", "README.md", ".gitignore"):
        shutil.copy(ROOT / name, source)

    venv.create(prefix, symlinks=True)
    # Borrow the dependencies. A folder added this way does not run its own .pth files, so the
    # editable install of the checkout stays out.
    (site_packages(prefix) / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    pip = [prefix / "bin/python", "-m", "pip", "install", "--no-deps", "--no-index"]
    run(*pip, "--no-build-isolation", "--ignore-installed", request.param(source), cwd=tmp_path)
    shutil.rmtree(source)
    return prefix


def site_packages(prefix: Path) -> Path:
    return Path(sysconfig.get_path("purelib", "venv", {"base": str(prefix)}))


def test_every_package_is_listed():
    found = {".".join(path.parent.parts) for path in source_files() if path.suffix == ".py"}

    assert found == set(PYPROJECT["tool"]["setuptools"]["packages"])


def test_constraints_pin_every_dependency_by_name_and_version_only():
    lines = (ROOT / "constraints.txt").read_text().splitlines()
    project = PYPROJECT["project"]
    extras = project["optional-dependencies"].values()

    assert [line for line in lines if not re.fullmatch(r"[\w.-]+==[\w.]+", line)] == []
    pins = {canonicalize_name(line.split("==")[0]): line.split("==")[1] for line in lines}
    for wanted in map(Requirement, chain(project["dependencies"], *extras)):
        assert pins[canonicalize_name(wanted.name)] in wanted.specifier


def test_an_installed_copy_trains_and_serves_its_pages(installed, embedded_env, tmp_path):
    site, python = site_packages(installed), installed / "bin/python"
    assert [path for path in source_files() if not (site / path).is_file()] == []
    assert [path.name for path in site.iterdir() if path.is_dir() and not path.suffix] == [
        "justright"
    ]
    for package in FOLDERS:
        origin = run(python, "-c", f"import {package} as p; print(p.__file__)", cwd=tmp_path)
        assert Path(origin).is_relative_to(site)

    with Service(embedded_env, program=[installed / "bin/justright"], cwd=tmp_path) as service:
        assert {child.cmdline()[0] for child in service.children()} == {str(python)}
        job_id = service.submit(service.sample(), training={"max_epochs": 2})
        assert service.wait_for_job(job_id)["state"] == "succeeded"

        assert "ridge" in service.http.get(f"{service.url}/methods/l2").raise_for_status().text
        page = service.http.get(f"{service.url}/jobs/{job_id}").raise_for_status().text
        assets = re.findall(r'(?:src|href)="(/static/[^"]+)"', page)
        assert assets
        for asset in assets:
            assert service.http.get(f"{service.url}{asset}").status_code == 200, asset
