"""How often really trained studies name a winner among settings that are equivalent.

The settings differ by one unit in one layer of 128, which changes the initial weights and nothing
that matters. Each seed of a study also counts as a study of one seed.
"""

import tempfile
from pathlib import Path

from benchmarks.common import describe_hardware, print_table
from justright.analysis.conclusions import conclude
from justright.analysis.row_losses import Measure
from justright.curve import EpochDone
from justright.data.loading import load_training_data
from justright.data.samples import build_sample
from justright.pipeline.finishing import FinishedRun, JobRuns
from justright.pipeline.plan import plan_job
from justright.pipeline.ranking import rank
from justright.pipeline.training import Machine, train_on
from justright.spec.labels import baseline_of
from justright.spec.study import StudyJob

STUDIES = 8
EQUIVALENT = {"network.hidden": [[127, 128], [129, 128], [128, 127], [128, 129]]}
MACHINE = Machine("cpu", threads=1, memory_bytes=10**10)


def train_all(spec, dataset, folder) -> JobRuns:
    data, runs = load_training_data(folder), []
    for pack in plan_job(spec, dataset, MACHINE.memory_bytes):
        ends = [each for each in train_on(pack, data, MACHINE) if not isinstance(each, EpochDone)]
        for end in sorted(ends, key=lambda end: end.member):
            runs.append(FinishedRun(str(len(runs)), pack[end.member], end.outcome, end.files.get))
    return JobRuns(dataset, folder, runs)


def winners(name):
    of_four, of_one = [], []
    with tempfile.TemporaryDirectory() as folder:
        dataset = build_sample(name, Path(folder))
        for seed in range(0, 4 * STUDIES, 4):
            spec = StudyJob(dataset_id=dataset.id, vary=EQUIVALENT, seed=seed)
            runs = train_all(spec, dataset, Path(folder)).runs
            of_four.append(has_winner(spec, dataset, runs))
            for one in range(seed, seed + 4):
                of_one.append(has_winner(spec, dataset, [r for r in runs if r.spec.seed == one]))
    return [f"{sum(found)} of {len(found)}" for found in (of_four, of_one)]


def has_winner(spec, dataset, runs):
    ranking = rank(runs, baseline_of(spec), Measure.monitored_by(spec, dataset), lambda: False)
    return conclude(ranking.table, "loss")[0] == "better"


if __name__ == "__main__":
    print(describe_hardware())
    names = ("noisy", "breast_cancer", "diabetes")
    print_table(["Sample", "4 seeds", "1 seed"], ([name, *winners(name)] for name in names))
