import pytest
from hypothesis import given
from hypothesis import strategies as st

from justright.cli.slots import Slot, share_out
from justright.errors import InvalidInput


@pytest.mark.parametrize(
    ("cores", "threads"), [(1, [1]), (2, [2]), (7, [7]), (8, [4, 4]), (14, [5, 5, 4])]
)
def test_there_is_one_slot_for_every_four_cores_and_at_least_one(cores, threads):
    assert share_out(cores, gpus=0) == [Slot("cpu", count) for count in threads]


@given(st.integers(1, 256), st.data())
def test_every_core_is_given_out_exactly_once(cores, data):
    count = data.draw(st.integers(1, cores))

    threads = [slot.threads for slot in share_out(cores, gpus=0, count=count)]

    assert (len(threads), sum(threads)) == (count, cores)
    assert max(threads) - min(threads) <= 1


def test_each_gpu_gets_a_slot_even_with_fewer_cores():
    assert share_out(cores=1, gpus=2) == [Slot("cuda:0", 1), Slot("cuda:1", 1)]


def test_extra_slots_take_the_gpus_in_turn():
    devices = [slot.device for slot in share_out(cores=8, gpus=2, count=4)]

    assert devices == ["cuda:0", "cuda:1", "cuda:0", "cuda:1"]


def test_more_slots_than_cores_are_refused():
    with pytest.raises(InvalidInput, match="--slots 2 or fewer"):
        share_out(cores=2, gpus=0, count=3)
