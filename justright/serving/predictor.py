"""A loaded model. The server's endpoint and a downloaded bundle both predict through this."""

import zipfile
from collections.abc import Callable, Collection, Mapping, Sequence
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from justright.data.archives import refusing_damage
from justright.data.images.preprocessing import ImagePreprocessing
from justright.data.preprocessing import ClassTarget, Preprocessing
from justright.errors import InvalidInput, TooLarge
from justright.models import DropoutSite
from justright.serving import bundle
from justright.serving.answers import Answers, Titles
from justright.serving.images import ImageReader
from justright.serving.inputs import ModelInputs
from justright.serving.noise import Noise, keyed_noise, stream_noise
from justright.serving.session import open_session
from justright.serving.tables import TableReader
from justright.spec.reading import SpellingOptions

MOST_NUMBERS = 10_000_000  # in one answer
ROWS_AT_ONCE = {"table": 1024, "images": 32}


class BarePredictor:
    """A model that need not know its dataset or its scores. Threads may share one."""

    def __init__(
        self,
        name: str,
        onnx_file: bytes,
        preprocessing: ImagePreprocessing | Preprocessing,
        calibration: Sequence[float],
        other_columns: Collection[str] = (),
        dropout: Sequence[DropoutSite] = (),
    ) -> None:
        self._name, self._dropout, self.preprocessing = name, dropout, preprocessing
        self._reader: ImageReader | TableReader
        if isinstance(preprocessing, ImagePreprocessing):
            self._reader, self._step = ImageReader(preprocessing), ROWS_AT_ONCE["images"]
        else:
            self._reader = TableReader(preprocessing, other_columns)
            self._step = ROWS_AT_ONCE["table"]
        self._session = open_session(onnx_file)
        shapes = {each.name: each.shape for each in self._session.get_inputs()}
        self.noise_width: int = shapes.get(bundle.NOISE_INPUT, (0, 0))[1]
        if isinstance(target := preprocessing.target, ClassTarget):
            self._output, self._titles = bundle.PROBABILITIES, Titles(target.classes)
        else:
            self._output, self._titles = bundle.VALUES, Titles(list(target.scales), calibration)

    def predict(
        self, rows: Sequence[Mapping[str, Any]], samples: int = 0, seed: int | None = None
    ) -> Answers:
        """Each row is {column: value}, or {"image": the bytes of a file}."""
        return self._answer(self._reader.read_rows(rows), samples, seed)

    def predict_file(
        self,
        path: str | Path,
        samples: int = 0,
        seed: int | None = None,
        name: str = "",
        spelling: SpellingOptions | None = None,
    ) -> Answers:
        """A table, an image, or a zip or npz of images. `name` is only for messages."""
        path = Path(path)
        inputs = self._reader.read_file(path, name or path.name, spelling or SpellingOptions())
        return self._answer(inputs, samples, seed)

    def outputs(
        self,
        inputs: ModelInputs,
        masks: NDArray[np.float32] | None = None,
        noise: Noise | None = None,
    ) -> NDArray[Any]:
        """(rows, outputs): calibrated probabilities, or values in the targets' units.

        If the model's weights are noisy, they are drawn from `noise`, or else afresh.
        """
        extra = {} if masks is None else {bundle.MASKS_INPUT: masks}
        step, pieces = self._step, []
        for top in range(0, inputs.rows, step):
            x = np.ascontiguousarray(inputs.x(slice(top, top + step)))
            if self.noise_width:
                extra[bundle.NOISE_INPUT] = (noise or stream_noise())(x, self.noise_width)
            pieces += self._session.run([self._output], {bundle.X_INPUT: x, **extra})
        outputs = np.concatenate(pieces)
        if not (finite := np.isfinite(outputs).all(axis=1)).all():
            raise InvalidInput(
                f"The network overflows on row {finite.argmin() + 1}, so it has no answer there. "
                "Check that row, or train again with a lower learning rate."
            )
        if self._titles.are_classes:
            # Strict consumers check that float64 probabilities sum to 1 within float64's error.
            outputs = outputs / outputs.sum(axis=1, keepdims=True, dtype=np.float64)
        return outputs

    def _answer(self, inputs: ModelInputs, samples: int, seed: int | None) -> Answers:
        numbers = inputs.rows * len(self._titles.names) * (1 + samples)
        if numbers > MOST_NUMBERS:
            raise TooLarge(
                f"The answer would hold {numbers:,} numbers, and the limit is {MOST_NUMBERS:,}. "
                "Send fewer rows at a time, or ask for fewer samples."
            )
        sampled = self._sample(inputs, samples, seed) if samples else None
        outputs = self.outputs(inputs, noise=keyed_noise(seed))
        return Answers(self._titles, outputs, sampled, inputs.warnings, inputs.files)

    def _sample(self, inputs: ModelInputs, samples: int, seed: int | None) -> NDArray[Any]:
        """All rows share a sample's masks, so that a row's samples do not depend on the others."""
        if self.noise_width:
            noises = (keyed_noise(seed, sample) for sample in range(1, samples + 1))
            return np.stack([self.outputs(inputs, noise=each) for each in noises], axis=1)
        if not (sites := self._dropout):
            raise InvalidInput(
                f"{self._name} was trained without dropout, so it has no Monte Carlo "
                "samples. Leave samples out, or train with the dropout regularizer."
            )
        rates = np.repeat([site.rate for site in sites], [site.units for site in sites])[None]
        rng = np.random.default_rng(seed or 0)
        masks = ((rng.random(rates.shape) >= rates) / (1 - rates) for _ in range(samples))
        return np.stack([self.outputs(inputs, each.astype(np.float32)) for each in masks], axis=1)


class Predictor(BarePredictor):
    def __init__(self, read: Callable[[str], bytes], name: str) -> None:
        """`read` gives a file of the bundle."""
        self.info = info = bundle.parse_info(read(bundle.INFO_FILE), name)
        kind = ImagePreprocessing if info.takes == "images" else Preprocessing
        super().__init__(
            f"Model {info.id}",
            read(bundle.ONNX_FILE),
            kind.model_validate_json(read(bundle.PREPROCESSING_FILE)),
            info.calibration.numbers,
            info.other_columns,
            info.dropout,
        )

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
