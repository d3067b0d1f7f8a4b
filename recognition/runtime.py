"""Runs ONNX models. Each carries its job, classes and input shape in its metadata."""

import json
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime

from recognition.errors import BadInput

SHIPPED = Path(__file__).with_name("models")


class Model:
    def __init__(self, path: Path) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # the networks are small; decoding has the other cores
        try:
            self._session = onnxruntime.InferenceSession(path.read_bytes(), options, providers=["CPUExecutionProvider"])
        except OSError as error:
            raise BadInput(error.strerror) from None
        except Exception:  # the runtime's errors share no narrower base
            raise BadInput("not an ONNX model") from None
        self.facts: dict[str, Any] = json.loads(
            self._session.get_modelmeta().custom_metadata_map.get("sitemonitor", "{}")
        )

    def __call__(self, batch: np.ndarray) -> list[np.ndarray]:
        return list(self._session.run(None, {"input": batch}))


@cache
def shipped(job: str) -> Model:
    onnxruntime.disable_telemetry_events()
    return Model(SHIPPED / f"{job}.onnx")
