"""Real training and real results, with no server."""

from benchmarks.studies import MACHINE, train_all
from justright.analysis.diagnosis import Course, Losses, diagnose
from justright.data.loading import load_training_data
from justright.pipeline.finish import finish_job
from justright.pipeline.plan import plan_job
from justright.pipeline.training import train_on
from justright.spec.jobs import TrainJob


def run_study(spec, dataset, folder):
    return finish_job(spec, train_all(spec, dataset, folder)).result


def diagnosis_of(dataset, folder, **fields):
    [[run]] = plan_job(TrainJob(dataset_id=dataset.id, **fields), dataset, MACHINE.memory_bytes)
    *epochs, end = train_on([run], load_training_data(folder), MACHINE)
    figures = [(p.epoch, p.train_loss, p.val_loss) for _, p in epochs]
    losses = {each[0]: Losses(*each) for each in figures if None not in each}
    outcome, last = end.outcome, len(epochs)
    kept = outcome.best and losses[outcome.best.epoch]
    course = Course(last, outcome.stop_reason, kept, losses.get(last), losses.get(last * 3 // 4))
    return diagnose(run, course, dataset, outcome.parameters)
