"""The one training loop, and the way from torch to ONNX and back."""

import math
import time
import warnings
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

import onnx
import torch
from torch import Tensor, nn

from recognition.errors import BadInput
from recognition.training.plan import Plan
from recognition.training.saving import save

WARM_UP_STEPS = 100


def fit(model: nn.Module, loss: Callable[[], Tensor], rate: float, plan: Plan, enough_steps: float = math.inf) -> int:
    """Train for the plan's time or for enough steps, on CUDA where there is one, and return the steps taken."""
    if plan.start:
        _load(model, plan.start)
    with torch.device("cuda" if torch.cuda.is_available() else "cpu") as device:
        model.to(device).train()
        optimizer = torch.optim.AdamW([p for p in model.parameters() if p.requires_grad], weight_decay=0.03, fused=True)
        start, steps, mean = time.monotonic(), 0, 0.0
        while (done := max((time.monotonic() - start) / (plan.minutes * 60), steps / enough_steps)) < 1 or not steps:
            steps += 1
            share = min(steps / WARM_UP_STEPS, 0.505 + 0.495 * math.cos(math.pi * min(done, 1)))
            optimizer.param_groups[0]["lr"] = rate * share * (plan.TUNING_RATE if plan.tuning else 1)
            optimizer.zero_grad()
            (value := loss()).backward()
            nn.utils.clip_grad_norm_(model.parameters(), 5, foreach=True)
            optimizer.step()
            mean += (value.item() - mean) / min(steps, 200)
            plan.progress(min(done, 1), f"step {steps}, loss {mean:.3f}")
    model.cpu()
    return steps


def export(
    model: nn.Module,
    example: Tensor,
    free_axes: Sequence[int],
    outputs: list[str],
    facts: Mapping[str, object],
    out: Path,
) -> None:
    """Write ONNX, with `facts` as JSON in its metadata. Nothing is folded, so that training can go on from the file."""
    axes = {"input": {axis: f"axis{axis}" for axis in free_axes}}
    with warnings.catch_warnings(action="ignore"):
        names = {"input_names": ["input"], "output_names": outputs, "dynamic_axes": axes}
        torch.onnx.export(model.eval(), (example,), out, do_constant_folding=False, dynamo=False, **names)
    graph = onnx.load(out, "protobuf")
    for output in graph.graph.output:  # their sizes follow the input's
        for axis, dimension in enumerate(output.type.tensor_type.shape.dim):
            dimension.dim_param = f"{output.name}{axis}"
    save(graph, facts, out)


def _load(model: nn.Module, path: Path) -> None:
    graph = onnx.load(path, "protobuf", load_external_data=False).graph
    weights = {tensor.name: torch.tensor(onnx.numpy_helper.to_array(tensor)) for tensor in graph.initializer}
    # The exporter stores equal tensors once.
    weights |= {
        n.output[0]: weights[n.input[0]] for n in graph.node if n.op_type == "Identity" and n.input[0] in weights
    }
    wanted = {name: value for name, value in model.state_dict().items() if value.is_floating_point()}
    if any(name not in weights or weights[name].shape != value.shape for name, value in wanted.items()):
        raise BadInput(f"{path}: not a model of this kind made by `sitemonitor train`")
    model.load_state_dict(weights, strict=False)
