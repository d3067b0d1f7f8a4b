"""Makes a trained detector the shipped one: `python -m recognition.training.shipping FILE`."""

import sys
from pathlib import Path

import onnx

from recognition.runtime import PART, SHIPPED, Model
from recognition.vision.detection.verifier import SHIPPED_BACKBONE, backbone_of


def ship(detector: Path, folder: Path = SHIPPED) -> None:
    """Its transformer gets a file of its own. Inside the detector it is base64, which takes a third more room."""
    (folder / SHIPPED_BACKBONE.name).write_bytes(backbone_of(Model(detector)))
    graph = onnx.load(detector, "protobuf")
    others = {entry.key: entry.value for entry in graph.metadata_props if entry.key != PART + "backbone"}
    onnx.helper.set_model_props(graph, others)
    onnx.save(graph, folder / "detector.onnx", "protobuf")


if __name__ == "__main__":
    ship(Path(sys.argv[1]))
