"""Score a model on its dataset's test rows. Nothing else opens their file."""

from pathlib import Path

from justright.analysis.scoring import score_classes, score_values
from justright.data import folder as files
from justright.data.loading import load_rows, load_units
from justright.data.preprocessing import ClassTarget
from justright.errors import Conflict
from justright.models import ConformalCalibration, Score
from justright.serving.inputs import ModelInputs
from justright.serving.noise import keyed_noise
from justright.serving.predictor import Predictor


def score_on_test_rows(predictor: Predictor, dataset_folder: Path) -> Score:
    dataset, model = files.read_info(dataset_folder), predictor.info
    if not dataset.splits.test:
        raise Conflict(
            f"{dataset.name} has no test rows, so its models have no test score. Upload it again "
            "with some rows marked as test, or without a split of your own."
        )
    preprocessing = predictor.preprocessing
    rows = load_rows(dataset_folder, preprocessing, files.TEST_FILE, files.TEST_IMAGES_FILE)
    x, y, units = rows.x, rows.y, load_units(dataset_folder, files.TEST_UNITS_FILE)
    outputs = predictor.outputs(ModelInputs(len(y), x.__getitem__, []), noise=keyed_noise(0))
    target = preprocessing.target
    if isinstance(target, ClassTarget):
        return score_classes(outputs, y, units, model.classes)
    assert isinstance(model.calibration, ConformalCalibration)
    half_widths = [each.half_width for each in model.calibration.targets]
    return score_values(outputs, target.in_units(y), units, half_widths, target.spreads)
