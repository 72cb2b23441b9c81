"""The server's work with models. Every method blocks, so routes call them in threads."""

from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from threading import Condition
from typing import IO, TYPE_CHECKING

from anyio import CapacityLimiter
from cachetools import LRUCache, cached
from sqlalchemy import Engine
from starlette.datastructures import UploadFile

from justright.app.intake import name_of, save_upload
from justright.certificates import Certificate, Verification
from justright.errors import Conflict, NotFound
from justright.models import ChosenRuns, DownloadFormat, Model, Revealed
from justright.predictions import PredictFileOptions
from justright.serving.bundle import CERTIFICATE_FILE, COMPRESSED_FILE, write_zip
from justright.settings import Settings
from justright.store import datasets, models, reveals
from justright.store.artifacts import Artifacts
from justright.store.deleting import unless_deleted
from justright.store.gathering import chosen_runs, open_runs
from justright.store.sql import new_id

if TYPE_CHECKING:
    from justright.serving.answers import Answers
    from justright.serving.predictor import Predictor

CACHE_BYTES = 2**30
_SESSION_BYTES = 16 * 2**20  # charged to any model, which bounds their number and their threads
_BYTES_PER_PARAMETER = 12  # the file, the graph's own copy, and one packed for its kernels
_LONG_TASKS_AT_ONCE = 2


def _cached_bytes(predictor: "Predictor") -> int:
    """A model that is larger than the cache has it to itself."""
    return min(CACHE_BYTES, _SESSION_BYTES + _BYTES_PER_PARAMETER * predictor.info.parameters)


class ModelDesk:
    """ONNX, SciPy and Polars are imported on first use, because they would slow the start."""

    def __init__(self, settings: Settings, engine: Engine, artifacts: Artifacts) -> None:
        self._settings = settings
        self._engine = engine
        self._artifacts = artifacts
        self._unless_deleted = partial(unless_deleted, engine, models.folder_of)
        # Long work waits here, and leaves the shared threads to short requests.
        self.long_work = CapacityLimiter(_LONG_TASKS_AT_ONCE)
        cache: LRUCache[object, Predictor] = LRUCache(CACHE_BYTES, _cached_bytes)
        self._loaded = cached(cache, condition=Condition())(self._load)

    def predictor(self, model_id: str) -> "Predictor":
        with self._unless_deleted(model_id):
            return self._loaded(model_id)

    def make(self, chosen: ChosenRuns) -> Model:
        from justright.pipeline.delivery import deliver

        with self._engine.begin() as tx:
            dataset_id, runs = chosen_runs(tx, chosen.run_ids)
        trained = open_runs(self._engine, self._artifacts, dataset_id, runs)
        try:
            model = deliver(trained, chosen.members, new_id())
        except FileNotFoundError:
            with self._engine.begin() as tx:
                chosen_runs(tx, chosen.run_ids)  # says which was deleted meanwhile
            raise
        folder = f"models/{model.info.id}"
        stored = models.store_files(self._artifacts, folder, model.info, model.files)
        try:
            with self._engine.begin() as tx:
                datasets.hold(tx, dataset_id)
                chosen_runs(tx, chosen.run_ids)
                models.add(tx, stored)
                return models.get(tx, model.info.id)
        except NotFound:
            self._artifacts.discard(folder)
            raise

    def reveal(self, model_id: str, caller: str) -> Revealed:
        from justright.pipeline.reveal import score_on_test_rows

        predictor = self.predictor(model_id)
        with self._engine.begin() as tx:
            folder = datasets.folder_of(tx, predictor.info.dataset_id)
        with self._unless_deleted(model_id):
            score = score_on_test_rows(predictor, self._artifacts.local_folder(folder))
        with self._engine.begin() as tx:
            family = datasets.hold(tx, predictor.info.dataset_id).family
            return reveals.add(tx, family, predictor.info, score, caller)

    def verify(self, model_id: str, certificate: Certificate | None) -> Verification:
        from justright.certify.verify import bound_in, read_bundle, verify

        with self._engine.begin() as tx:
            model = models.get(tx, model_id)
            folder = datasets.folder_of(tx, model.dataset_id)
        with self._unless_deleted(model_id):
            files = read_bundle(self._local_folder(model_id))
            own = bound_in(files, f"Model {model_id}")
            data = self._artifacts.local_folder(folder)
            return verify(certificate or own, files, data, model)

    def predict_upload(
        self, model_id: str, file: UploadFile, options: PredictFileOptions
    ) -> "Answers":
        predictor = self.predictor(model_id)
        with TemporaryDirectory(dir=self._settings.folder("tmp")) as scratch:
            path = save_upload(file, Path(scratch))
            return predictor.predict_file(
                path, options.samples, options.seed, name_of(file), options
            )

    def bundle(self, model_id: str) -> IO[bytes]:
        """The zip, in a file that vanishes once it is closed."""
        file = TemporaryFile(dir=self._settings.folder("tmp"))  # noqa: SIM115
        with self._unless_deleted(model_id):
            write_zip(self._local_folder(model_id), file)
        return file

    def one_file(self, model_id: str, format: DownloadFormat) -> IO[bytes]:
        name, title, command = {
            "compressed": (COMPRESSED_FILE, "compressed file", f"compress {model_id}"),
            "certificate": (CERTIFICATE_FILE, "certificate", "certify"),
        }[format]
        with self._unless_deleted(model_id):
            if (path := self._local_folder(model_id) / name).exists():
                return path.open("rb")
        raise Conflict(
            f"Model {model_id} has no {title}. 'justright {command}' makes a model with one."
        )

    def _load(self, model_id: str) -> "Predictor":
        from justright.serving.predictor import Predictor

        return Predictor.load(self._local_folder(model_id))

    def _local_folder(self, model_id: str) -> Path:
        with self._engine.begin() as tx:
            folder = models.folder_of(tx, model_id)
        return self._artifacts.local_folder(folder)
