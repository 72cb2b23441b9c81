"""How one machine's GPUs and cores are shared out among workers."""

import ctypes
import subprocess
import sys
from dataclasses import dataclass

from justright.errors import InvalidInput

CORES_PER_SLOT = 4
_THREAD_LIMITS = (
    "OMP_NUM_THREADS",  # torch and scikit-learn
    "MKL_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",  # the BLAS of macOS
    "POLARS_MAX_THREADS",
    "LOKY_MAX_CPU_COUNT",  # joblib's count, which sizes ONNX Runtime's pool and our own
)


@dataclass(frozen=True)
class Slot:
    """What one worker process may use."""

    device: str
    threads: int

    @property
    def environment(self) -> dict[str, str]:
        """Left alone, each library would start a thread for every core of the machine."""
        return dict.fromkeys(_THREAD_LIMITS, str(self.threads))


def share_out(cores: int, gpus: int, count: int | None = None) -> list[Slot]:
    """One slot a GPU, or else one for every few cores. No core is given out twice."""
    if count is None:
        count = gpus or max(1, cores // CORES_PER_SLOT)
    elif count > max(cores, gpus):
        raise InvalidInput(
            f"{count} slots would fight over this machine's {cores} usable cores. "
            f"Use --slots {max(cores, gpus)} or fewer."
        )
    each, spare = divmod(cores, count)
    return [
        Slot(f"cuda:{index % gpus}" if gpus else "cpu", max(1, each + (index < spare)))
        for index in range(count)
    ]


def machine_slots(count: int | None) -> list[Slot]:
    # Unlike os.cpu_count, joblib's count respects CPU affinity and a container's quota.
    from joblib import cpu_count

    return share_out(cpu_count(), _count_gpus(), count)


def _count_gpus() -> int:
    try:
        ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
    except OSError:
        return 0
    # Only torch knows which GPUs it can use. A process of its own gives the memory back.
    probe = subprocess.run(
        [sys.executable, "-P", "-c", "import torch; print(torch.cuda.device_count())"],
        stdout=subprocess.PIPE,
        check=False,
    )
    return int(probe.stdout.split()[-1]) if probe.returncode == 0 else 0
