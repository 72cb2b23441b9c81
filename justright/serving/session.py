"""Open an ONNX file for a process that has other work to do as well."""

import onnxruntime
from joblib import cpu_count

_MOST_THREADS = 4


def open_session(content: bytes) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 3  # or it warns that dropout_masks is no constant
    options.intra_op_num_threads = min(cpu_count(), _MOST_THREADS)
    # An idle model must neither spin on a core nor keep the memory of its largest request.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    options.enable_cpu_mem_arena = False
    return onnxruntime.InferenceSession(content, options, providers=["CPUExecutionProvider"])
