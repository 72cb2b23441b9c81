"""A small typed client of the REST API."""

import json
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any, Self
from urllib.parse import quote

import httpx
from httpx_sse import EventSource
from pydantic import TypeAdapter

from justright.certificates import Certificate, Verification
from justright.data.profile import Profile
from justright.errors import Conflict, InvalidInput, JustrightError, NotFound, TooLarge
from justright.models import ChosenRuns, DownloadFormat, Model, Revealed
from justright.predictions import WARNINGS_HEADER, Predictions, PredictOptions
from justright.settings import Settings
from justright.spec.base import Deletable
from justright.spec.datasets import DatasetOptions
from justright.spec.jobs import JobSpec
from justright.views import FINISHED, Dataset, Job, JobSummary, PointEvent, WorkerStatus

_GET_A_TOKEN = "On the server's machine, run: export JUSTRIGHT_TOKEN=$(justright token)"
_ERRORS = {400: InvalidInput, 404: NotFound, 409: Conflict, 413: TooLarge, 422: InvalidInput}
# For an answer that comes only once a whole file or test set has been worked through.
_PATIENT = httpx.Timeout(None, connect=5)
_LOOPBACK = {"127.0.0.1", "localhost", "::1"}


class Unreachable(JustrightError):
    """No server answers, at least for now."""


@dataclass(frozen=True)
class ConnectionLost:
    """The stream of a job broke, and the client is reconnecting."""


JobEvent = Job | PointEvent | ConnectionLost


class Client:
    def __init__(self, url: str, token: str, transport: httpx.BaseTransport | None = None) -> None:
        address = _web_address(url)
        if not (token.isascii() and token.isprintable()) or token != token.strip():
            raise InvalidInput(f"JUSTRIGHT_TOKEN does not look like a token. {_GET_A_TOKEN}")
        self.url = str(address).rstrip("/")
        self._http = httpx.Client(
            base_url=f"{self.url}/api/v1",
            headers={"Authorization": f"Bearer {token}"},
            timeout=httpx.Timeout(60, connect=5),
            transport=transport,
            # A proxy from the environment cannot reach this machine's loopback.
            trust_env=address.host not in _LOOPBACK,
        )

    @classmethod
    def from_environment(cls) -> Self:
        """The server at JUSTRIGHT_URL, with JUSTRIGHT_TOKEN."""
        settings = Settings()
        if settings.token is None:
            raise InvalidInput(f"JUSTRIGHT_TOKEN is not set. {_GET_A_TOKEN}")
        return cls(settings.url, settings.token.get_secret_value())

    def upload(self, path: Path, options: DatasetOptions) -> Dataset:
        with path.open("rb") as file:
            answer = self._request(
                "POST",
                "/datasets",
                files=_as_upload(path, file),
                data=options.model_dump(exclude_none=True) | {"kinds": json.dumps(options.kinds)},
                timeout=_PATIENT,
            )
        return Dataset.model_validate_json(answer)

    def dataset(self, dataset_id: str) -> Dataset:
        return Dataset.model_validate_json(self._request("GET", _path("datasets", dataset_id)))

    def profile(self, dataset_id: str, search: str = "", limit: int = 50) -> Profile:
        path, query = f"{_path('datasets', dataset_id)}/profile", {"search": search, "limit": limit}
        return Profile.model_validate_json(self._request("GET", path, params=query))

    def revise(self, dataset_id: str, changes: DatasetOptions) -> Dataset:
        """A new dataset of the same file. Options that were not set stay as they were."""
        path, body = (
            f"{_path('datasets', dataset_id)}/revise",
            changes.model_dump(exclude_unset=True),
        )
        return Dataset.model_validate_json(self._request("POST", path, json=body, timeout=_PATIENT))

    def submit(self, spec: JobSpec) -> Job:
        answer = self._request("POST", "/jobs", json=spec.model_dump(mode="json"))
        return Job.model_validate_json(answer)

    def job(self, job_id: str) -> Job:
        return Job.model_validate_json(self._request("GET", _path("jobs", job_id)))

    def jobs(self, limit: int = 50) -> list[JobSummary]:
        answer = self._request("GET", "/jobs", params={"limit": limit})
        return TypeAdapter(list[JobSummary]).validate_json(answer)

    def cancel(self, job_id: str) -> Job:
        return Job.model_validate_json(self._request("POST", f"{_path('jobs', job_id)}/cancel"))

    def resume(self, job_id: str) -> Job:
        return Job.model_validate_json(self._request("POST", f"{_path('jobs', job_id)}/resume"))

    def clone(self, job_id: str, changes: dict[str, Any] | None = None) -> Job:
        """Submit its spec again, with changes such as {"training": {"max_epochs": 5}}."""
        answer = self._request("POST", f"{_path('jobs', job_id)}/clone", json=changes)
        return Job.model_validate_json(answer)

    def delete(self, what: Deletable, its_id: str) -> None:
        """Raise Conflict if something still uses it."""
        self._request("DELETE", _path(f"{what}s", its_id), timeout=_PATIENT)

    def workers(self) -> list[WorkerStatus]:
        return TypeAdapter(list[WorkerStatus]).validate_json(self._request("GET", "/workers"))

    def model(self, model_id: str) -> Model:
        return Model.model_validate_json(self._request("GET", _model_path(model_id)))

    def make_model(self, chosen: ChosenRuns) -> Model:
        answer = self._request("POST", "/models", json=chosen.model_dump(), timeout=_PATIENT)
        return Model.model_validate_json(answer)

    def test(self, model_id: str) -> Revealed:
        answer = self._request("POST", f"{_model_path(model_id)}/test", timeout=_PATIENT)
        return Revealed.model_validate_json(answer)

    def verify(self, model_id: str, certificate: Certificate | None = None) -> Verification:
        body = certificate and certificate.model_dump(mode="json")
        path = f"{_model_path(model_id)}/verify"
        answer = self._request("POST", path, json=body, timeout=_PATIENT)
        return Verification.model_validate_json(answer)

    def predict(
        self, model_id: str, rows: list[dict[str, Any]], samples: int = 0, seed: int | None = None
    ) -> Predictions:
        body = {"rows": rows, "samples": samples, "seed": seed}
        answer = self._request("POST", f"{_model_path(model_id)}/predict", json=body)
        return Predictions.model_validate_json(answer)

    def predict_file(
        self, model_id: str, path: Path, options: PredictOptions
    ) -> tuple[bytes, list[str]]:
        """The answer as it came, in CSV or JSON, and the warnings that a CSV has no room for."""
        with (
            path.open("rb") as file,
            self._open(
                "POST",
                f"{_model_path(model_id)}/predict",
                files=_as_upload(path, file),
                data=options.model_dump(exclude_none=True),
                timeout=_PATIENT,
            ) as response,
        ):
            return response.read(), json.loads(response.headers.get(WARNINGS_HEADER, "[]"))

    def download(self, model_id: str, path: Path, format: DownloadFormat = "bundle") -> None:
        query = {"format": format}
        with (
            self._open("GET", f"{_model_path(model_id)}/download", params=query) as response,
            path.open("wb") as file,
        ):
            file.writelines(response.iter_bytes())

    def page(self, job_id: str) -> str:
        return f"{self.url}/jobs/{job_id}"

    def follow(self, job_id: str, retries: int = 300, pause_s: float = 1.0) -> Iterator[JobEvent]:
        """Each event once, ending with the finished job. A broken stream resumes where it was."""
        headers = {"Accept": "text/event-stream"}
        failures = 0
        while failures <= retries:
            try:
                with self._open("GET", f"/jobs/{job_id}/events", headers=headers) as response:
                    for event in EventSource(response).iter_sse():
                        failures = 0
                        if event.id:
                            headers["Last-Event-ID"] = event.id
                        if event.event == "point":
                            yield PointEvent.model_validate_json(event.data)
                        elif event.event == "deleted":
                            raise NotFound(f"Job {job_id} was deleted.")
                        elif event.event == "job":
                            yield (job := Job.model_validate_json(event.data))
                            if job.state in FINISHED:
                                return
            except Unreachable:
                pass
            if failures == 0:
                yield ConnectionLost()
            failures += 1
            time.sleep(pause_s)
        raise Unreachable(
            f"The server no longer answers. The job is not cancelled: see {self.page(job_id)}"
        )

    def _request(self, method: str, path: str, **options: Any) -> bytes:
        with self._open(method, path, **options) as response:
            return response.read()

    @contextmanager
    def _open(self, method: str, path: str, **options: Any) -> Iterator[httpx.Response]:
        try:
            with self._http.stream(method, path, **options) as response:
                if not response.is_success or "html" in response.headers.get("content-type", ""):
                    raise self._error_of(response)
                yield response
        except httpx.TransportError as error:
            raise Unreachable(
                f"No server answers at {self.url} ({error or type(error).__name__}). "
                "Set JUSTRIGHT_URL, or start one: justright up"
            ) from error

    def _error_of(self, response: httpx.Response) -> JustrightError:
        status = response.status_code
        if status == 401:
            return JustrightError(f"{self.url} does not accept this token. {_GET_A_TOKEN}")
        kind = Unreachable if status in (502, 503, 504) else _ERRORS.get(status, JustrightError)
        if response.headers.get("content-type", "").startswith("application/problem+json"):
            response.read()
            return kind(response.json()["detail"])
        return kind(
            f"{self.url} answered {status} {response.reason_phrase}, and not as justright does. "
            "Check JUSTRIGHT_URL."
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._http.close()


def _model_path(model_id: str) -> str:
    return _path("models", model_id)


def _path(collection: str, member_id: str) -> str:
    return f"/{collection}/{quote(member_id, safe='', errors='replace')}"


def _as_upload(path: Path, file: IO[bytes]) -> dict[str, tuple[str, IO[bytes]]]:
    return {"file": (path.name.encode(errors="replace").decode(), file)}


def _web_address(url: str) -> httpx.URL:
    """Without a user and password, which would replace the token and show in messages."""
    try:
        address = httpx.URL(url)
        if address.scheme in ("http", "https") and address.host and (address.port or 0) < 2**16:
            return address.copy_with(userinfo=b"")
    except httpx.InvalidURL:
        pass
    raise InvalidInput(
        "JUSTRIGHT_URL is not a web address. "
        f"For example: export JUSTRIGHT_URL={Settings.model_fields['url'].default}"
    )
