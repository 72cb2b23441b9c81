"""A loaded model. The server's endpoint and a downloaded bundle both predict through this."""

import zipfile
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from justright.data.archives import refusing_damage
from justright.data.images.preprocessing import ImagePreprocessing
from justright.data.preprocessing import Preprocessing
from justright.errors import InvalidInput, TooLarge
from justright.serving import bundle
from justright.serving.answers import Answers
from justright.serving.images import ImageReader
from justright.serving.inputs import ModelInputs
from justright.serving.session import open_session
from justright.serving.tables import TableReader

MOST_NUMBERS = 10_000_000  # in one answer
ROWS_AT_ONCE = {"table": 1024, "images": 32}


class Predictor:
    """Threads may share one."""

    def __init__(self, read: Callable[[str], bytes], name: str) -> None:
        """`read` gives a file of the bundle."""
        self.info = info = bundle.parse_info(read(bundle.INFO_FILE), name)
        fitted = read(bundle.PREPROCESSING_FILE)
        self._reader = (
            ImageReader(ImagePreprocessing.model_validate_json(fitted))
            if info.takes == "images"
            else TableReader(Preprocessing.model_validate_json(fitted), info.other_columns)
        )
        self._session = open_session(read(bundle.ONNX_FILE))
        self._output = bundle.PROBABILITIES if info.classes else bundle.VALUES

    @classmethod
    def load(cls, path: str | Path) -> Self:
        """From a bundle's zip, or the folder that it was unpacked into."""
        path = Path(path)
        if path.is_dir():
            return cls(lambda file: (path / file).read_bytes(), path.name)
        with refusing_damage(path.name), zipfile.ZipFile(path) as archive:
            if bundle.INFO_FILE not in archive.namelist():
                raise InvalidInput(
                    f"{path.name} has no {bundle.INFO_FILE}, so it is no model's bundle. "
                    "'justright download MODEL' fetches one."
                )
            return cls(archive.read, path.name)

    def predict(
        self, rows: Sequence[Mapping[str, Any]], samples: int = 0, seed: int = 0
    ) -> Answers:
        """Each row is {column: value}, or {"image": the bytes of a file}."""
        return self._answer(self._reader.read_rows(rows), samples, seed)

    def predict_file(
        self, path: str | Path, samples: int = 0, seed: int = 0, name: str = ""
    ) -> Answers:
        """A table, an image, or a zip or npz of images. `name` is only for messages."""
        path = Path(path)
        return self._answer(self._reader.read_file(path, name or path.name), samples, seed)

    def outputs(
        self, inputs: ModelInputs, masks: NDArray[np.float32] | None = None
    ) -> NDArray[Any]:
        """(rows, outputs): calibrated probabilities, or values in the targets' units."""
        extra = {} if masks is None else {bundle.MASKS_INPUT: masks}
        step, pieces = ROWS_AT_ONCE[self.info.takes], []
        for top in range(0, inputs.rows, step):
            x = np.ascontiguousarray(inputs.x(slice(top, top + step)))
            pieces += self._session.run([self._output], {bundle.X_INPUT: x, **extra})
        outputs = np.concatenate(pieces)
        if not (finite := np.isfinite(outputs).all(axis=1)).all():
            raise InvalidInput(
                f"The network overflows on row {finite.argmin() + 1}, so it has no answer there. "
                "Check that row, or train again with a lower learning rate."
            )
        if self.info.classes:
            # Strict consumers check that float64 probabilities sum to 1 within float64's error.
            outputs = outputs / outputs.sum(axis=1, keepdims=True, dtype=np.float64)
        return outputs

    def _answer(self, inputs: ModelInputs, samples: int, seed: int) -> Answers:
        numbers = inputs.rows * len(self.info.classes or self.info.targets) * (1 + samples)
        if numbers > MOST_NUMBERS:
            raise TooLarge(
                f"The answer would hold {numbers:,} numbers, and the limit is {MOST_NUMBERS:,}. "
                "Send fewer rows at a time, or ask for fewer samples."
            )
        sampled = self._sample(inputs, samples, seed) if samples else None
        return Answers(self.info, self.outputs(inputs), sampled, inputs.warnings, inputs.files)

    def _sample(self, inputs: ModelInputs, samples: int, seed: int) -> NDArray[Any]:
        """All rows share a sample's masks, so that a row's samples do not depend on the others."""
        if not (sites := self.info.dropout):
            raise InvalidInput(
                f"Model {self.info.id} was trained without dropout, so it has no Monte Carlo "
                "samples. Leave samples out, or train with the dropout regularizer."
            )
        rates = np.repeat([site.rate for site in sites], [site.units for site in sites])[None]
        rng = np.random.default_rng(seed)
        masks = ((rng.random(rates.shape) >= rates) / (1 - rates) for _ in range(samples))
        return np.stack([self.outputs(inputs, each.astype(np.float32)) for each in masks], axis=1)
