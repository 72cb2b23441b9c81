"""Train one pack of a job on this machine."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial

import numpy as np
import safetensors.numpy
import torch

from justright.analysis.held_out import HeldOut
from justright.data.arrays import Rows, TrainingData
from justright.data.binning import Ramps
from justright.data.subsets import Indices, choose_rows
from justright.engine.checkpoint import NO_CHECKPOINTS, Checkpoints
from justright.engine.device import choose_device, prepare_process
from justright.engine.networks.base import Network
from justright.engine.networks.modules import ModuleNetwork
from justright.engine.procedure import PLAIN, Procedure
from justright.engine.trainer import Trained, Trainer
from justright.errors import OutOfMemory
from justright.export.tracing import trace
from justright.pipeline.events import EpochDone, RunDone
from justright.pipeline.finishing import HELD_OUT_FILE, TRACED_FILE, WEIGHTS_FILE
from justright.pipeline.plan import host_memory_bytes
from justright.pipeline.weights import column_weights, weight_histogram
from justright.spec.base import Device
from justright.spec.networks import Linear
from justright.spec.runs import RunSpec, Training

# With less work in a step than this for each thread, threads mostly wait for one another.
_PRODUCTS_PER_THREAD = 10_000_000
# Only CUDA's allocator has an error class. The CPU's, C++ and cuBLAS raise RuntimeError.
_NO_MEMORY = re.compile("out of memory|DefaultCPUAllocator|bad_alloc|ALLOC_FAILED")


@dataclass(frozen=True)
class Machine:
    """What one worker slot trains with."""

    device: str
    threads: int
    memory_bytes: int

    def as_asked(self, device: Device) -> "Machine":
        """A GPU's worker trains on its cores for a job that asks for the CPU."""
        is_lent = device == "cpu" and self.device != "cpu"
        return Machine("cpu", self.threads, host_memory_bytes()) if is_lent else self


def warm_up(device: str, threads: int) -> Machine:
    """Pay torch's first-use costs now, so that the first job does not."""
    chosen = choose_device(device)
    prepare_process(chosen)
    torch.set_num_threads(threads)
    rows = Rows(np.eye(128, dtype=np.float32), np.arange(128) % 2)
    run = RunSpec(training=Training(max_epochs=1))
    list(Trainer([run], TrainingData(rows, rows, classes=2), chosen).run())
    if chosen.type == "cuda":
        return Machine(str(chosen), threads, torch.cuda.mem_get_info(chosen)[1])
    return Machine(str(chosen), threads, host_memory_bytes())


def train_on(
    runs: Sequence[RunSpec],
    data: TrainingData,
    machine: Machine,
    cancelled: Callable[[], bool] = lambda: False,
    procedure: Procedure = PLAIN,
    traces: bool = True,
    checkpoints: Checkpoints = NO_CHECKPOINTS,
) -> Iterator[EpochDone | RunDone]:
    try:
        data, held_out = choose_rows(data, runs[0].rows)
        ramps = Ramps.fit(data, runs[0].inputs) if runs[0].inputs.bins else None
        data = ramps.extend(data) if ramps else data
        trainer = Trainer(
            runs,
            data,
            machine.device,
            cancelled=cancelled,
            procedure=procedure,
            checkpoints=checkpoints,
        )
        pack = trainer.pack
        products = len(runs) * pack.feed.batch_size * pack.network.products_per_row
        # Decided by the spec and the slot alone, since the count can change the rounding.
        torch.set_num_threads(max(1, min(machine.threads, products // _PRODUCTS_PER_THREAD)))
        structure = cache(partial(structure_of, pack.network, data.train.x.shape[1:]))
        del pack  # or it would hold the tensors of members that have left
        for event in trainer.run():
            if isinstance(event, Trained):
                done = _run_done(event, runs, data, held_out, ramps)
                traced = structure() if traces and done.files else {}
                yield replace(done, files={**done.files, **traced})
            else:
                yield event
    except (RuntimeError, MemoryError) as error:
        if isinstance(error, RuntimeError) and not _NO_MEMORY.search(str(error)):
            raise
        raise OutOfMemory(
            f"The worker ran out of memory on {machine.device}. "
            "Use a smaller network or a smaller batch size."
        ) from error


def structure_of(network: Network, shape: Sequence[int]) -> dict[str, bytes]:
    """What a run needs beside its weights, to become a model without torch."""
    if not isinstance(network, ModuleNetwork):
        return {}
    return {TRACED_FILE: trace(network.module, shape, network.layout.statistics) or b""}


def _run_done(
    trained: Trained,
    runs: Sequence[RunSpec],
    data: TrainingData,
    held_out: Indices,
    ramps: Ramps | None,
) -> RunDone:
    if trained.tensors is None:
        return RunDone(trained.member, trained.outcome, {})
    weights = [trained.tensors[name] for name in trained.weight_names]
    outcome = trained.outcome.model_copy(update={"weight_histogram": weight_histogram(weights)})
    if (
        isinstance(runs[trained.member].network, Linear)
        and data.input_names
        and weights[0].ndim == 2
    ):
        outcome.column_weights = column_weights(weights[0], data.input_names)
    arrays = {name: tensor.numpy() for name, tensor in trained.tensors.items()}
    files = {
        WEIGHTS_FILE: safetensors.numpy.save(arrays | (ramps.tensors() if ramps else {})),
        HELD_OUT_FILE: HeldOut(held_out, trained.outputs.T.numpy(), data.validation.y).to_bytes(),
    }
    return RunDone(trained.member, outcome, files)
