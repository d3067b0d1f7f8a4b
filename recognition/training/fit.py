"""The one training loop, and the way from torch to ONNX and back."""

import math
import tempfile
import time
import warnings
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

import onnx
import torch
from onnxruntime.quantization import quantize_dynamic
from torch import Tensor, nn

from recognition.errors import BadInput
from recognition.training.plan import Plan
from recognition.training.saving import WIDENED, halved, save

WARM_UP_STEPS = 100
WARM_UP_SHARE = 0.1  # of the time, where that comes sooner
FINAL_RATE = 0.01  # the learning rate falls along a cosine, to this share
WEIGHT_DECAY = 0.03
MAX_GRADIENT_NORM = 5
REPORTED_STEPS = 200  # the loss that is reported is a mean over about this many


def fit(
    model: nn.Module,
    loss: Callable[[], Tensor],
    rate: float,
    plan: Plan,
    enough_steps: float = math.inf,
    pace_of: Callable[[str], float] = lambda name: 1,
) -> int:
    """Trains for the plan's time or for enough steps, on CUDA where there is one, and returns the steps taken.

    `pace_of` gives the share of the learning rate for each parameter, by its name.
    """
    if plan.start:
        load(model, plan.start)
    with torch.device("cuda" if torch.cuda.is_available() else "cpu") as device:
        model.to(device).train()
        optimizer = _optimizer(model, plan, pace_of)
        started = time.monotonic()
        steps = 0
        mean_loss = 0.0
        while True:
            done = max((time.monotonic() - started) / (plan.minutes * 60), steps / enough_steps)
            if done >= 1 and steps:
                break
            steps += 1
            for group in optimizer.param_groups:
                group["lr"] = rate * _schedule(steps, done) * group["pace"]
            optimizer.zero_grad()
            step_loss = loss()
            step_loss.backward()
            nn.utils.clip_grad_norm_(model.parameters(), MAX_GRADIENT_NORM, foreach=True)
            optimizer.step()
            mean_loss += (step_loss.item() - mean_loss) / min(steps, REPORTED_STEPS)
            plan.progress(min(done, 1), f"step {steps}, loss {mean_loss:.3f}")
    model.cpu()
    return steps


def _optimizer(model: nn.Module, plan: Plan, pace_of: Callable[[str], float]) -> torch.optim.AdamW:
    """It has a group of parameters for each pace."""
    tuning_pace = plan.TUNING_RATE if plan.tuning else 1
    by_pace = defaultdict(list)
    for name, parameter in model.named_parameters():
        if parameter.requires_grad:
            by_pace[pace_of(name) * tuning_pace].append(parameter)
    groups = [{"params": parameters, "pace": pace} for pace, parameters in by_pace.items()]
    return torch.optim.AdamW(groups, weight_decay=WEIGHT_DECAY, fused=True)


def _schedule(steps: int, done: float) -> float:
    """The share of the learning rate, when a share of the training is done."""
    warmed_up = max(steps / WARM_UP_STEPS, done / WARM_UP_SHARE)
    cosine = (1 + math.cos(math.pi * min(done, 1))) / 2
    return min(warmed_up, FINAL_RATE + (1 - FINAL_RATE) * cosine)


def export(
    model: nn.Module,
    example: Tensor,
    free_axes: Sequence[int],
    outputs: list[str],
    facts: Mapping[str, object],
    out: Path,
) -> None:
    """Writes ONNX, with `facts` as JSON in its metadata."""
    save(halved(as_graph(model, example, free_axes, outputs)), facts, out)


def as_graph(
    model: nn.Module, example: Tensor, free_axes: Sequence[int], outputs: list[str], fold: bool = False
) -> onnx.ModelProto:
    """Training cannot go on from a graph with `fold`ed weights."""
    axes = {"input": {axis: f"axis{axis}" for axis in free_axes}}
    with tempfile.NamedTemporaryFile() as file, warnings.catch_warnings(action="ignore"):
        names = {"input_names": ["input"], "output_names": outputs, "dynamic_axes": axes}
        torch.onnx.export(model.eval(), (example,), file.name, do_constant_folding=fold, dynamo=False, **names)
        graph = onnx.load(file.name, "protobuf")
    for output in graph.graph.output:  # their sizes follow the input's
        for axis, dimension in enumerate(output.type.tensor_type.shape.dim):
            dimension.dim_param = f"{output.name}{axis}"
    return graph


def quantized(model: nn.Module, example: Tensor, free_axes: Sequence[int], outputs: list[str]) -> bytes:
    """A transformer as ONNX in 8 bits: a quarter of the size, and quicker."""
    exact = as_graph(model, example, free_axes, outputs, fold=True)
    with tempfile.TemporaryDirectory() as folder:
        small = Path(folder) / "small.onnx"
        # Without the reduced range, the sums overflow on processors that lack VNNI.
        quantize_dynamic(exact, small, ["MatMul"], per_channel=True, reduce_range=True)
        return bytes(halved(onnx.load(small)).SerializeToString())


def load(model: nn.Module, source: Path | bytes) -> None:
    """Gives a torch model the weights of an ONNX model that `export` wrote."""
    graph = onnx.load_from_string(source if isinstance(source, bytes) else source.read_bytes()).graph
    weights = {tensor.name: torch.tensor(onnx.numpy_helper.to_array(tensor)) for tensor in graph.initializer}
    # The exporter stores equal tensors once.
    for node in graph.node:
        if node.op_type == "Identity" and (stored := node.input[0].removesuffix(WIDENED)) in weights:
            weights[node.output[0]] = weights[stored]
    wanted = {name: value for name, value in model.state_dict().items() if value.is_floating_point()}
    if any(name not in weights or weights[name].shape != value.shape for name, value in wanted.items()):
        name = source if isinstance(source, Path) else "its verifier"
        raise BadInput(f"{name}: not a model of this kind made by `sitemonitor train`")
    model.load_state_dict(weights, strict=False)
