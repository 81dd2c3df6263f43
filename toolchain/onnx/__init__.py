"""The ONNX and QONNX back end."""
