"""The networks and regularizers that a dataset cannot take, found by asking the planner."""

import sys
from collections.abc import Sequence
from typing import Any

from justright.app.pages.settings_text import train_fields
from justright.data.info import DatasetInfo
from justright.errors import InvalidInput
from justright.pipeline.plan import plan_job
from justright.spec.jobs import TrainJob
from justright.spec.networks import Pretrained


def unsuited_choices(
    datasets: Sequence[DatasetInfo], backbones: Sequence[str]
) -> dict[str, list[str]]:
    """Their types, by dataset id."""
    regularizers, networks, *_ = train_fields(None)
    choices: dict[str, dict[str, Any]] = {
        **{each.key: {"network": {"type": each.key}} for each in networks.children},
        **{each.key: {"regularizers": [{"type": each.key}]} for each in regularizers.children},
    }
    # Each choice is tried at its defaults, so the default backbone stands in for the allowed ones.
    allowed = [Pretrained().backbone] if backbones else []
    one_of_each_kind = {(dataset.is_images, dataset.task): dataset for dataset in datasets}
    refused = {
        kind: [key for key, choice in choices.items() if _is_refused(choice, dataset, allowed)]
        for kind, dataset in one_of_each_kind.items()
    }
    return {dataset.id: refused[dataset.is_images, dataset.task] for dataset in datasets}


def _is_refused(choice: dict[str, Any], dataset: DatasetInfo, backbones: list[str]) -> bool:
    try:
        plan_job(TrainJob(dataset_id=dataset.id, **choice), dataset, sys.maxsize, backbones)
    except InvalidInput:
        return True
    return False
