"""Choose a device and a precision, and set torch up for repeatable runs."""

import torch

from justright.errors import InvalidInput


def choose_device(name: str = "auto") -> torch.device:
    if name == "auto":
        name = "cuda:0" if torch.cuda.is_available() else "cpu"
    device = torch.device(name)
    if device.type == "cuda" and (device.index or 0) >= torch.cuda.device_count():
        raise InvalidInput(f"torch sees no device '{name}' on this host. Use 'cpu' or 'auto'.")
    return device


def has_bf16(device: torch.device) -> bool:
    """Whether bf16 products run in hardware. Emulated, they are slower than fp32."""
    if device.type == "cuda":
        return torch.cuda.get_device_capability(device)[0] >= 8
    return torch.backends.mkldnn.is_available() and torch.cpu._is_avx512_bf16_supported()  # type: ignore[no-untyped-call]


def prepare_process(device: torch.device) -> None:
    """Call before the first tensor operation: threads inherit the setting for denormals."""
    # Adam's moments for dead units decay into denormals, which are slow on many processors.
    torch.set_flush_denormal(True)
    if device.type == "cuda":
        torch.cuda.set_device(device)
        torch.backends.cudnn.deterministic = True
        # Scores are promised in fp32, and cuDNN would use TF32.
        torch.backends.cudnn.allow_tf32 = False
