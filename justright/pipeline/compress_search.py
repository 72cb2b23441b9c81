"""Decide how far to prune and quantize. A search keeps every file that it wrote."""

from dataclasses import dataclass, field

from justright.compress.goals import Allowance
from justright.errors import JobFailed
from justright.pipeline.compress_steps import (
    FEWEST_WEIGHTS,
    SHARED_VALUES,
    Compressor,
    File,
    Network,
)

# Shares of the weights that a stage keeps.
_BOLD, _CAREFUL, _GENTLE = 0.5, 0.7, 0.85
_COARSENESS = 0.5
# Steps of rounding without retraining, as shares of a tensor's typical value.
_ROUGH, _FINE = 1 / 4, 1 / 128
_BIAS_STEP = 1 / 8
# The entropy penalty on a whole file is this share of its loss.
_PENALTY = 0.3
_MOST_ROUNDS = 12
_SIZE_AFTER_PENALTY = 0.75  # as a share of the size after plain rounding
_CLOSE_ENOUGH = 0.96  # of the size that was asked for


@dataclass
class Search:
    compressor: Compressor
    files: list[File] = field(default_factory=list)
    han: list[File] = field(default_factory=list)  # his stages, on the pruned network of choice

    def within_allowance(self, starts: list[Network], allowance: Allowance) -> None:
        """Prune the last of `starts` until the scores give way, then quantize the last good one."""
        ladder, scores = self._pruned_until_missed(starts, allowance), self.compressor.scores_of
        promising = [
            each
            for each, smaller in zip(ladder, [*ladder[1:], None], strict=True)
            if allowance.admits(scores(each)) or (smaller and allowance.is_near(scores(smaller)))
        ] or starts
        self._follow_han(promising[-1])
        # The smallest may have had no score to spare for the grid.
        for pruned in promising[::-1][:2]:
            files = self._penalized_until_missed(pruned, allowance)
            if any(allowance.admits(file.scores) for file in files):
                return
        admitted = [each for each in ladder if allowance.admits(scores(each))]
        self._rounded((admitted or ladder)[-1], _FINE)

    def _pruned_until_missed(self, starts: list[Network], allowance: Allowance) -> list[Network]:
        ladder, scores = [*starts], self.compressor.scores_of
        while ladder[-1].weights > FEWEST_WEIGHTS:
            has_room = allowance.has_room_after(scores(ladder[-1]))
            share = _BOLD if has_room or len(ladder) == len(starts) else _CAREFUL
            ladder.append(self.compressor.prune(ladder[-1], int(ladder[-1].weights * share)))
            self._rounded(ladder[-1], _ROUGH)
            # One miss may be bad luck.
            misses = [not allowance.is_near(scores(each)) for each in ladder[-2:]]
            if all(misses) or allowance.is_far_from(scores(ladder[-1])):
                break
        return ladder

    def _penalized_until_missed(self, pruned: Network, allowance: Allowance) -> list[File]:
        network, keep, coarseness, misses_left = pruned, pruned.weights, _COARSENESS, 2
        files: list[File] = []
        while not files or (keep and len(files) < _MOST_ROUNDS):
            files.append(file := self._penalized(network, keep, coarseness))
            if allowance.is_near(file.scores):
                network, keep = file.network, int(file.network.weights * _GENTLE)
            elif not (misses_left := misses_left - 1):
                break
            elif network is pruned:
                coarseness /= 2
            elif keep + 1 < network.weights:
                keep = (keep + network.weights) // 2
            else:
                break
        return files

    def within_size(self, start: Network, most_bytes: int) -> None:
        """Prune until the entropy penalty can do the rest, then close in on the size."""
        pruned, file = start, self._rounded(start, _ROUGH)
        while (share := most_bytes / (file.size * _SIZE_AFTER_PENALTY)) < _GENTLE:
            if pruned.weights <= FEWEST_WEIGHTS:
                break
            least = _BOLD if share < _BOLD**3 else _CAREFUL
            pruned = self.compressor.prune(
                pruned, int(pruned.weights * max(share / _GENTLE**0.5, least))
            )
            file = self._rounded(pruned, _ROUGH)
        self._follow_han(pruned)

        network, keep = pruned, pruned.weights
        for round_ in range(_MOST_ROUNDS):
            file = self._penalized(network, keep, _COARSENESS)
            share = most_bytes / file.size
            if share < 1 and keep > 1:
                network = file.network
                # Fewer weights cost more each, and every miss aims lower.
                keep = int(network.weights * share**1.15 * 0.995 ** (1 + round_**2))
            elif share * _CLOSE_ENOUGH > 1 and keep < network.weights and round_ < _MOST_ROUNDS / 2:
                keep = min(int(keep * share * 0.99), network.weights)
            else:
                break
        if (smallest := min(each.size for each in self.files)) > most_bytes:
            raise JobFailed(
                f"No file fits in {most_bytes:,} bytes: the smallest took {smallest:,}. "
                "Allow a larger size."
            )

    def _write(self, label: str, network: Network) -> File:
        self.files.append(self.compressor.write(label, network))
        return self.files[-1]

    def _rounded(self, network: Network, step: float) -> File:
        rounded = network.with_rounded_weights(step).with_rounded_biases(step / 4)
        return self._write("Pruned and rounded", rounded)

    def _follow_han(self, pruned: Network) -> None:
        compressor = self.compressor
        plain = compressor.write("Pruned", pruned, "plain")
        shared = compressor.share_values(pruned).with_rounded_biases(_BIAS_STEP / 4)
        ranged = self._write("Range coded", shared)
        self.han = [
            plain,
            compressor.recoded(f"{SHARED_VALUES} shared values", ranged, "plain"),
            compressor.recoded("Huffman coded", ranged, "huffman"),
            ranged,
        ]
        self.files += self.han[:-1]

    def _penalized(self, network: Network, keep: int, coarseness: float) -> File:
        last, compressor = self.han[-1], self.compressor
        nats_per_bit = _PENALTY * compressor.training_units(last.scores) / (8 * last.size)
        note = ", finer grid" * (coarseness < _COARSENESS)
        trained = compressor.penalize_entropy(network, max(keep, 1), coarseness, nats_per_bit, note)
        return self._write(
            "Entropy penalty", trained.with_rounded_biases(_BIAS_STEP * coarseness * 2)
        )
