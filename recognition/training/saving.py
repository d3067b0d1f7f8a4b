"""Writes our models. Each is an ONNX file that describes itself in its metadata."""

import base64
import json
from collections.abc import Mapping
from pathlib import Path

import numpy as np
import onnx
from onnx import TensorProto, numpy_helper

from recognition.runtime import PART

# Smaller tensors save little, and hold the statistics that normalize a layer, which may not fit 16 bits.
HALVED_FROM_WEIGHTS = 2000
WIDENED = ".widened"  # after a halved tensor's name, for its copy in 32 bits


def save(graph: onnx.ModelProto, facts: Mapping[str, object], out: Path) -> None:
    onnx.helper.set_model_props(graph, {"sitemonitor": json.dumps(facts)})
    onnx.save(graph, out, "protobuf")


def halved(model: onnx.ModelProto) -> onnx.ModelProto:
    """Stores the larger weights in 16 bits. They are widened as the model is opened, and it computes in 32."""
    graph = model.graph
    widened = {}
    for tensor in graph.initializer:
        if tensor.data_type == TensorProto.FLOAT and np.prod(tensor.dims) >= HALVED_FROM_WEIGHTS:
            tensor.CopyFrom(numpy_helper.from_array(numpy_helper.to_array(tensor).astype(np.float16), tensor.name))
            widened[tensor.name] = tensor.name + WIDENED
    for node in graph.node:
        node.input[:] = [widened.get(name, name) for name in node.input]
    for name, wide_name in widened.items():
        graph.node.insert(0, onnx.helper.make_node("Cast", [name], [wide_name], to=TensorProto.FLOAT))
    return model


def add_parts(file: Path, parts: Mapping[str, bytes]) -> None:
    """Puts other models inside a model's file, so that it opens whole whatever models a later release ships."""
    graph = onnx.load(file, "protobuf")
    for name, data in parts.items():
        graph.metadata_props.add(key=PART + name, value=base64.b64encode(data).decode())
    onnx.save(graph, file, "protobuf")
