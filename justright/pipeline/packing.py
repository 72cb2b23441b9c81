"""Group runs into packs. The layout changes the rounding, so it follows from the spec and data."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from math import ceil

from justright.data.info import DatasetInfo
from justright.pipeline.footprint import footprint
from justright.spec.networks import Linear, Mlp
from justright.spec.runs import RunSpec

_MOST_MEMBERS = 32
# Members times width. Past it, a step's activations no longer stay in a CPU's cache.
_MOST_UNITS = 16 * 128
_MOST_BYTES = 1_000_000_000


def pack_runs(
    runs: Sequence[RunSpec], dataset: DatasetInfo, memory_bytes: int
) -> list[list[RunSpec]]:
    groups: defaultdict[Hashable, list[RunSpec]] = defaultdict(list)
    for run in runs:
        groups[run.pack_key].append(run)
    packs = []
    for group in groups.values():
        # The optimizer makes one call for each stretch of equal rates.
        group.sort(key=lambda run: run.training.learning_rate)
        largest = max(group, key=lambda run: len(run.regularizers))
        count = ceil(len(group) / _pack_size(largest, dataset, memory_bytes))
        edges = [len(group) * number // count for number in range(count + 1)]
        packs += [group[edges[number] : edges[number + 1]] for number in range(count)]
    return packs


def _pack_size(run: RunSpec, dataset: DatasetInfo, memory_bytes: int) -> int:
    if not isinstance(run.network, Linear | Mlp):
        return 1
    size = footprint(run, dataset)
    # Only a worker with less than a gigabyte to spare has a say in the layout.
    room = min(_MOST_BYTES, memory_bytes - size.bytes + size.member_bytes)
    by_width = _MOST_UNITS // max(run.network.hidden, default=1)
    return max(1, min(_MOST_MEMBERS, by_width, room // size.member_bytes))


def halves(run_ids: Sequence[str]) -> list[Sequence[str]]:
    """Of a pack that is too large for memory. One run makes one half."""
    middle = len(run_ids) // 2
    return [half for half in (run_ids[:middle], run_ids[middle:]) if half]
