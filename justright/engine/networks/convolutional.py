"""LeNet-5 and a small residual CNN."""

from torch import Tensor, nn
from torch.nn.functional import max_pool2d

from justright.engine.networks.modules import Drop, resized
from justright.spec import networks as specs


class LeNet5(nn.Module):
    """The variant of Caffe and of Han et al."""

    def __init__(self, spec: specs.LeNet5, channels: int, outputs: int) -> None:
        super().__init__()
        first, second = spec.filters
        self.conv1 = nn.Conv2d(channels, first, 5)
        self.conv2 = nn.Conv2d(first, second, 5)
        self.hidden = nn.Linear(second * 4 * 4, spec.units) if spec.units else None
        self.head = nn.Linear(spec.units or second * 4 * 4, outputs)

    def forward(self, x: Tensor, drop: Drop) -> Tensor:
        x = resized(x, (specs.LeNet5.image_size, specs.LeNet5.image_size))
        for conv in (self.conv1, self.conv2):
            x = max_pool2d(conv(x), 2).relu()
        x = drop(1, x.flatten(1))
        if self.hidden is not None:
            x = drop(2, self.hidden(x).relu())
        logits: Tensor = self.head(x)
        return logits


def _normalized_conv(inputs: int, outputs: int, size: int, stride: int = 1) -> nn.Sequential:
    conv = nn.Conv2d(inputs, outputs, size, stride, padding=size // 2, bias=False)
    return nn.Sequential(conv, nn.BatchNorm2d(outputs))


class _Block(nn.Module):
    def __init__(self, inputs: int, outputs: int) -> None:
        """A block that adds channels also halves the image."""
        super().__init__()
        same = inputs == outputs
        self.first = _normalized_conv(inputs, outputs, 3, 1 if same else 2)
        self.second = _normalized_conv(outputs, outputs, 3)
        # Pooled first: the backward pass of a narrow 1×1 convolution with a stride crashes oneDNN.
        pool = nn.AvgPool2d(2, ceil_mode=True)
        self.skip = (
            nn.Identity() if same else nn.Sequential(pool, *_normalized_conv(inputs, outputs, 1))
        )

    def forward(self, x: Tensor) -> Tensor:
        change: Tensor = self.second(self.first(x).relu_())
        return change.add_(self.skip(x)).relu_()


class ResNet(nn.Module):
    def __init__(self, spec: specs.ResNet, shape: tuple[int, ...], outputs: int) -> None:
        super().__init__()
        self._size = spec.seen_size(*shape[1:])
        widths = spec.block_widths
        self.stem = _normalized_conv(shape[0], spec.width, 3)
        self.blocks = nn.Sequential(*map(_Block, (spec.width, *widths), widths))
        self.head = nn.Linear(widths[-1], outputs)

    def forward(self, x: Tensor, drop: Drop) -> Tensor:
        x = self.blocks(self.stem(resized(x, self._size)).relu_())
        logits: Tensor = self.head(drop(1, x.mean((2, 3))))
        return logits
