"""Every model of ours is an ONNX file that describes itself."""

import json
from collections.abc import Mapping
from pathlib import Path

import onnx


def save(graph: onnx.ModelProto, facts: Mapping[str, object], out: Path) -> None:
    onnx.helper.set_model_props(graph, {"sitemonitor": json.dumps(facts)})
    onnx.save(graph, out, "protobuf")
