"""Would packing convolutions pay? Eight members as one grouped convolution, or one by one."""

import timeit

import torch
from torch.nn.functional import conv2d

from benchmarks.common import CORES, describe_hardware, print_table
from justright.engine.device import has_bf16

MEMBERS, ROWS = 8, 128
# Inputs, outputs, kernel and side.
LAYERS = {
    "LeNet-5, first": (1, 20, 5, 28),
    "LeNet-5, second": (20, 50, 5, 12),
    "Residual CNN, first stage": (32, 32, 3, 30),
    "Residual CNN, last stage": (128, 128, 3, 9),
}


def milliseconds_a_member(members, inputs, outputs, kernel, side):
    """Of a forward and a backward pass."""
    dtype = torch.bfloat16 if has_bf16(torch.device("cpu")) else torch.float32
    x, weight = (
        torch.randn(shape).to(dtype, memory_format=torch.channels_last).requires_grad_()
        for shape in [
            (ROWS, members * inputs, side, side),
            (members * outputs, inputs, kernel, kernel),
        ]
    )
    error = torch.ones_like(conv2d(x, weight, groups=members))
    wanted = [weight, x] if inputs > 1 else [weight]  # a first layer has nothing below it

    def step():
        torch.autograd.grad(conv2d(x, weight, groups=members), wanted, error)

    return 1000 * min(timeit.repeat(step, number=3, repeat=5)) / 3 / members


def main():
    torch.set_num_threads(CORES)
    rows = []
    for name, layer in LAYERS.items():
        alone, packed = (milliseconds_a_member(members, *layer) for members in (1, MEMBERS))
        rows.append([name, f"{alone:.2f} ms", f"{packed:.2f} ms", f"{alone / packed:.2f}×"])
    print(describe_hardware())
    print_table(["Layer", "Alone", "Packed, a member", "Speed-up"], rows)


if __name__ == "__main__":
    main()
