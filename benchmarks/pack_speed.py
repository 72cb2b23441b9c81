"""Epochs a second of 32 runs: the pack beside a tight PyTorch loop on the same cores.

Both sides score the validation rows after every epoch. The pack also scores training rows, fits a
temperature and keeps its best weights. It needs only torch, NumPy and pydantic.
"""

import argparse
import multiprocessing
import time
from statistics import mean, median

import torch
from torch import nn

from benchmarks.common import CORES, describe_hardware, generated_table, print_table
from justright.engine.device import prepare_process
from justright.engine.trainer import Trained, Trainer
from justright.spec.runs import RunSpec

DROPOUT, BATCH_SIZE = 0.2, 128


def tight_loop(seeds, data, epochs, device, precision):
    """The lowest validation loss of each seed."""
    x, y, val_x, val_y = (
        torch.from_numpy(array).to(device)
        for array in (data.train.x, data.train.y, data.validation.x, data.validation.y)
    )
    lowest = []
    for seed in seeds:
        torch.manual_seed(seed)
        model = nn.Sequential(
            *(nn.Linear(x.shape[1], 128), nn.ReLU(), nn.Dropout(DROPOUT)),
            *(nn.Linear(128, 128), nn.ReLU(), nn.Dropout(DROPOUT)),
            nn.Linear(128, 2),
        ).to(device)
        optimizer, losses = torch.optim.Adam(model.parameters(), fused=True), []
        for _ in range(epochs):
            model.train()
            order = torch.randperm(len(x), device=device)
            for rows, labels in zip(
                x[order].split(BATCH_SIZE), y[order].split(BATCH_SIZE), strict=True
            ):
                optimizer.zero_grad()
                with torch.autocast(device.type, torch.bfloat16, enabled=precision == "bf16"):
                    loss = nn.functional.cross_entropy(model(rows), labels)
                loss.backward()
                optimizer.step()
            model.eval()
            with torch.inference_mode():
                losses.append(nn.functional.cross_entropy(model(val_x), val_y).item())
        lowest.append(min(losses))
    return lowest


def pack(seeds, data, epochs, device, precision):
    training = {"max_epochs": epochs, "batch_size": BATCH_SIZE, "precision": precision}
    runs = [
        RunSpec(
            seed=seed,
            training=training,
            early_stopping={"monitor": "loss", "patience": epochs},
            regularizers=[{"type": "dropout", "rate": DROPOUT}],
        )
        for seed in seeds
    ]
    events = Trainer(runs, data, device).run()
    return [event.outcome.best.val_loss for event in events if isinstance(event, Trained)]


def work(train, seeds, precision, threads, options, start, results):
    device, data = torch.device(options.device), generated_table()
    prepare_process(device)
    torch.set_num_threads(threads)
    train(seeds[:1], data, 1, device, precision)
    start.wait()
    results.put(train(seeds, data, options.epochs, device, precision))


def measure(train, precision, processes, options):
    """Epochs a second over all runs, and their mean lowest validation loss."""
    context = multiprocessing.get_context("spawn")
    start, results = context.Barrier(processes + 1), context.Queue()
    seeds, threads = range(options.runs), CORES // processes
    workers = [
        context.Process(
            target=work,
            args=(train, seeds[i::processes], precision, threads, options, start, results),
        )
        for i in range(processes)
    ]
    for worker in workers:
        worker.start()
    start.wait()
    began = time.perf_counter()
    losses = [loss for _ in workers for loss in results.get()]
    seconds = time.perf_counter() - began
    for worker in workers:
        worker.join()
    return options.runs * options.epochs / seconds, mean(losses)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cpu", help="cpu, or cuda:0")
    parser.add_argument("--runs", type=int, default=32)
    parser.add_argument("--epochs", type=int, default=10)
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    processes = min(CORES, options.runs) if options.device == "cpu" else 1
    contenders = {
        "Tight loop, fp32": (tight_loop, "fp32", processes),
        "Tight loop, bf16 autocast": (tight_loop, "bf16", processes),
        "One pack": (pack, "auto", 1),
        "One pack, fp32": (pack, "fp32", 1),
    }
    if processes > 1:
        contenders["One pack a core"] = (pack, "auto", processes)
    # Interleaved, so that a slow minute hits every contender alike.
    rounds = [
        {name: measure(*contender, options) for name, contender in contenders.items()}
        for _ in range(options.repeats)
    ]
    speeds = {name: median(each[name][0] for each in rounds) for name in contenders}
    peer = max(speed for name, speed in speeds.items() if name.startswith("Tight"))
    print(describe_hardware())
    print_table(
        ["", "Epochs a second", "Against the faster loop", "Lowest validation loss"],
        [
            [name, f"{speed:.0f}", f"{speed / peer:.1f}×", f"{rounds[0][name][1]:.4f}"]
            for name, speed in speeds.items()
        ],
    )


if __name__ == "__main__":
    main()
