import pytest
import torch


@pytest.fixture(autouse=True)
def one_thread():
    """These networks are so small that more threads would only wait for each other."""
    torch.set_num_threads(1)
