"""From trained weights to one ONNX file, and its model card. Only tracing needs torch."""
