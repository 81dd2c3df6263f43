"""TensorFlow and QKeras, set to be quiet and to give the same bits on every run. Importing them takes seconds."""

import contextlib
import os

os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "0")
os.environ.setdefault("CUDA_VISIBLE_DEVICES", "-1")
os.environ["KERAS_BACKEND"] = "tensorflow"

# While it loads, TensorFlow writes notes on GPUs straight to standard error, whatever its log level.
_standard_error = os.dup(2)
try:
    with open(os.devnull, "wb") as _nowhere:  # noqa: PTH123
        os.dup2(_nowhere.fileno(), 2)
    import keras
    import qkeras
    import tensorflow as tf

    tf.config.list_physical_devices()
finally:
    os.dup2(_standard_error, 2)
    os.close(_standard_error)

# One thread fixes the order of sums, and networks this small gain nothing from more. A program that has already
# started TensorFlow keeps its own choice.
with contextlib.suppress(RuntimeError):
    tf.config.threading.set_intra_op_parallelism_threads(1)
    tf.config.threading.set_inter_op_parallelism_threads(1)

__all__ = ["keras", "qkeras", "tf"]
