"""Train a network for its bit-count bound, which weighs its error against its file's length."""

from math import ceil, log

from justright.analysis.bounds import kl_bound
from justright.data.arrays import TrainingData
from justright.data.loading import AnyPreprocessing
from justright.engine.procedure import Procedure
from justright.pipeline.compress_steps import FEWEST_WEIGHTS, Compressor, File, Network, retraining
from justright.pipeline.finishing import FinishedRun
from justright.pipeline.stages import Stages
from justright.spec.runs import RunSpec

_RATE = 0.01  # the networks that get a useful bound are tiny
_MOST_STEPS = 3000
_PRUNED_SHARE, _PENALIZED_SHARE = 0.6, 0.85  # of the weights, that a stage keeps
_COARSENESS, _BIAS_STEP = 0.7, 0.5
# About what a weight takes in the end. It steers the pruning until there are files to measure.
_BITS_PER_WEIGHT = 5.5
_PENALTY = 1.0  # times the bound's own price of a bit, ln 2 for each unit
_DELTA = 0.05  # only to compare files. The bound holds for all files at once, so choosing is free


def train_for_bit_count(
    stages: Stages, run: RunSpec, data: TrainingData, preprocessing: AnyPreprocessing, units: int
) -> tuple[FinishedRun, bytes]:
    """Train as `run` says, then shrink while the bound falls, in stages of the same length."""
    steps = run.training.max_epochs * ceil(len(data.train.y) / run.training.batch_size)
    compressor = Compressor(
        stages, retraining(run, run.seed, _RATE), min(steps, _MOST_STEPS), preprocessing, data
    )

    def bound(error: float, bits: float) -> tuple[float, float]:
        """Of equal bounds, as when all are 1, the shorter file is the better start."""
        share = min(error / (1 if data.classes else 3 * data.target_scale), 1)
        return kl_bound(share, bits * log(2), units, _DELTA), bits

    def foreseen(network: Network) -> tuple[float, float]:
        return bound(compressor.scores_of(network).error.value, network.weights * _BITS_PER_WEIGHT)

    def measured(file: File) -> tuple[float, float]:
        return bound(file.scores.error.value, 8 * file.size)

    [dense] = stages.train({"Train": run}, data, Procedure(stops_early=False))
    ladder = [Network.of(dense, "Train")]
    while ladder[-1].weights > FEWEST_WEIGHTS and min(ladder, key=foreseen) in ladder[-2:]:
        ladder.append(compressor.prune(ladder[-1], int(ladder[-1].weights * _PRUNED_SHARE)))

    # Start above the best, since a coarse grid wants more weights than exact values do.
    network = ladder[max(ladder.index(min(ladder, key=foreseen)) - 1, 0)]
    files: list[File] = []
    while not files or (
        network.weights > FEWEST_WEIGHTS and min(files, key=measured) in files[-2:]
    ):
        keep = max(int(network.weights * _PENALIZED_SHARE), 1)
        network = compressor.penalize_entropy(network, keep, _COARSENESS, _PENALTY * log(2) / units)
        files.append(compressor.write("Entropy penalty", network.with_rounded_biases(_BIAS_STEP)))
    best = min(files, key=measured)
    return best.network.run, best.content
