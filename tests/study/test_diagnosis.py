"""Planted cases, really trained, get their label and a next job that can be planned."""

import pytest
from pydantic import TypeAdapter

from benchmarks.studies import MACHINE
from justright.pipeline.plan import plan_job
from justright.spec.jobs import JobSpec
from tests.study.offline import diagnosis_of

FAST = {"training": {"learning_rate": 0.01}}
CRUSHED = {"regularizers": [{"type": "l2", "strength": 1e4}]}
CASES = [
    ("overfit", "noisy", FAST),
    ("just_right", "curved", {**FAST, "network": {"hidden": [32, 32]}}),
    ("underfit", "curved", {"network": {"type": "linear"}}),
    ("underfit", "curved", {**FAST, **CRUSHED}),
    ("still_improving", "curved", {"training": {"max_epochs": 8}}),
    ("diverged", "curved", {"training": {"learning_rate": 1e9}}),
]


@pytest.mark.parametrize(("label", "data", "fields"), CASES)
def test_a_planted_case_gets_its_label_and_a_next_job_that_helps(request, label, data, fields):
    dataset, folder = request.getfixturevalue(data)
    diagnosis = diagnosis_of(dataset, folder, **fields)
    assert diagnosis.label == label, diagnosis.summary

    posted = TypeAdapter(JobSpec).validate_json(diagnosis.next_job.model_dump_json())
    assert plan_job(posted, dataset, MACHINE.memory_bytes)
    if label in ("overfit", "just_right"):
        assert posted.kind == "study"
    else:
        after = diagnosis_of(dataset, folder, **posted.model_dump(exclude={"dataset_id"}))
        before = diagnosis.evidence.val_loss or diagnosis.evidence.guessing_loss
        assert after.evidence.val_loss < 0.8 * before
