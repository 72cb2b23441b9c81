"""Real training and real results, with no server."""

from justright.analysis.diagnosis import Course, Losses, diagnose
from justright.curve import EpochDone
from justright.data.loading import load_training_data
from justright.pipeline.finish import finish_job
from justright.pipeline.finishing import FinishedRun, JobRuns
from justright.pipeline.plan import plan_job
from justright.pipeline.training import Machine, train_on
from justright.spec.jobs import TrainJob

MACHINE = Machine("cpu", threads=1, memory_bytes=10**10)


def train_all(spec, dataset, folder) -> JobRuns:
    data, runs = load_training_data(folder), []
    for pack in plan_job(spec, dataset, MACHINE.memory_bytes):
        ends = [each for each in train_on(pack, data, MACHINE) if not isinstance(each, EpochDone)]
        for end in sorted(ends, key=lambda end: end.member):
            runs.append(FinishedRun(str(len(runs)), pack[end.member], end.outcome, end.files.get))
    return JobRuns(dataset, folder, runs)


def run_study(spec, dataset, folder):
    return finish_job(spec, train_all(spec, dataset, folder)).result


def diagnosis_of(dataset, folder, **fields):
    [[run]] = plan_job(TrainJob(dataset_id=dataset.id, **fields), dataset, MACHINE.memory_bytes)
    *epochs, end = train_on([run], load_training_data(folder), MACHINE)
    figures = [(p.epoch, p.train_loss, p.val_loss, p.calibrated_loss) for _, p in epochs]
    losses = {each[0]: Losses(*each) for each in figures if None not in each}
    outcome, last = end.outcome, len(epochs)
    kept = outcome.best and losses[outcome.best.epoch]
    course = Course(last, outcome.stop_reason, kept, losses.get(last), losses.get(last * 3 // 4))
    return diagnose(run, course, dataset, outcome.parameters)
