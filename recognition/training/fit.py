"""The one training loop, and export to ONNX."""

import json
import math
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

import onnx
import torch
from torch import Tensor, nn
from tqdm import tqdm


def fit(model: nn.Module, loss: Callable[[], Tensor], minutes: float, rate: float, out: Path) -> int:
    """Train for a time, and return the steps taken. Weights are kept beside `out`, and a later run starts from them."""
    weights = out.with_suffix(".pt")
    if weights.exists():
        tqdm.write(f"Starting from {weights}")
        model.load_state_dict(torch.load(weights, weights_only=True))
    optimizer = torch.optim.AdamW(
        [p for p in model.parameters() if p.requires_grad], rate, weight_decay=0.03, fused=True
    )
    model.train()
    start, steps, mean = time.monotonic(), 0, 0.0
    with tqdm(total=round(minutes * 60), bar_format="{l_bar}{bar}| {elapsed}{postfix}", mininterval=10) as bar:
        while (done := (time.monotonic() - start) / (minutes * 60)) < 1 or not steps:
            steps += 1
            optimizer.param_groups[0]["lr"] = rate * min(steps / 100, 0.505 + 0.495 * math.cos(math.pi * min(done, 1)))
            optimizer.zero_grad()
            (value := loss()).backward()
            nn.utils.clip_grad_norm_(model.parameters(), 5, foreach=True)
            optimizer.step()
            mean += (value.item() - mean) / min(steps, 200)
            bar.set_postfix_str(f"step {steps}, loss {mean:.3f}", refresh=False)
            bar.update(int(done * minutes * 60) - bar.n)
            if steps % 500 == 0:
                torch.save(model.state_dict(), weights)
    torch.save(model.state_dict(), weights)
    return steps


def export(
    model: nn.Module,
    example: Tensor,
    free_axes: Sequence[int],
    outputs: list[str],
    facts: Mapping[str, object],
    out: Path,
) -> None:
    """Write ONNX, with `facts` (the job, classes, input shape) as JSON in its metadata."""
    axes = {"input": {axis: f"axis{axis}" for axis in free_axes}}
    torch.onnx.export(
        model.eval(), (example,), out, input_names=["input"], output_names=outputs, dynamic_axes=axes, dynamo=False
    )
    graph = onnx.load(out)
    for output in graph.graph.output:  # their sizes follow the input's
        for axis, dimension in enumerate(output.type.tensor_type.shape.dim):
            dimension.dim_param = f"{output.name}{axis}"
    onnx.helper.set_model_props(graph, {"sitemonitor": json.dumps(facts)})
    onnx.save(graph, out)
