"""The single-shot detector: every cell of three feature maps scores each class and refines its default box."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional
from torchvision.ops import box_iou, generalized_box_iou_loss

from recognition.labels import CLASSES
from recognition.training.backbone import STRIDES, Pyramid, conv, mixed_precision
from recognition.training.fit import export, fit
from recognition.training.mosaics import INPUT, Mosaics
from recognition.training.photos import Photo
from recognition.training.plan import Plan

BATCHES = [(INPUT, 6), ((288, 288), 12), ((288, 288), 12)]
DEFAULT_BOX_CELLS = 5
CELLS_PER_OBJECT = 8


class Detector(nn.Module):
    def __init__(self, imagenet: bool) -> None:
        super().__init__()
        widths = (40, 80, 128)
        self.pyramid = Pyramid(widths, imagenet)
        self.necks = nn.ModuleList([conv(40, 40), conv(80, 80, 3), conv(128, 128, 3, dilation=2)])
        self.heads = nn.ModuleList(nn.Conv2d(width, 5 * len(CLASSES), 1) for width in widths)

    def forward(self, pictures: Tensor) -> tuple[Tensor, ...]:
        """Scores (batch, cell, class) and pixel boxes (batch, cell, class, 4): a truck may share a cell with an arm."""
        with mixed_precision(self):
            levels = [level + neck(level) for neck, level in zip(self.necks, self.pyramid(pictures), strict=True)]
        out = torch.cat([head(level.float()).flatten(2) for head, level in zip(self.heads, levels, strict=True)], 2)
        out = out.transpose(1, 2).unflatten(2, (len(CLASSES), 5))
        cells = torch.cat([_cells(level, stride) for level, stride in zip(levels, STRIDES, strict=True)])
        middle, reach = (
            cells[:, None, :2],
            (out[..., 1:] / 2).clamp(max=3).exp() * cells[:, None, 2:] * DEFAULT_BOX_CELLS / 2,
        )
        found, logits = torch.cat([middle - reach[..., :2], middle + reach[..., 2:]], -1), out[..., 0] - 5
        return (logits, found, cells) if self.training else (logits.sigmoid(), found)


def _cells(level: Tensor, stride: int) -> Tensor:
    y, x = torch.meshgrid(torch.arange(level.shape[2]), torch.arange(level.shape[3]), indexing="ij")
    return torch.stack([x + 0.5, y + 0.5, torch.ones_like(x).float()], -1).flatten(0, 1) * stride


def _assign(label: Tensor, cells: Tensor, logits: Tensor, found: Tensor) -> tuple[Tensor, Tensor]:
    """The cells that answer for one object, and the score wanted of each: those in it that already fit it best."""
    box, side = label[1:], (label[3:] - label[1:3]).max()
    level = ((side < 14 * cells[:, 2]) | (cells[:, 2] == STRIDES[-1])) & (side > 1.3 * cells[:, 2])
    within = ((cells[:, :2] > box[:2]) & (cells[:, :2] < box[2:])).all(1) & level
    candidates = within.nonzero()[:, 0]
    fits = box_iou(found[candidates], box[None])[:, 0]
    merit, best = (logits[candidates].sigmoid() ** 0.5 * fits**4).topk(min(CELLS_PER_OBJECT, len(candidates)))
    if not len(best):
        return candidates, merit
    return candidates[best], (merit / (merit[0] + 1e-12)) ** 0.5 * fits[best].max() ** 0.5


def _loss(model: Detector, source: Mosaics) -> Tensor:
    size, batch = BATCHES[source.rng.integers(len(BATCHES))]
    pictures, labels = zip(*(source.draw(size) for _ in range(batch)), strict=True)
    logits, found, cells = model(torch.as_tensor(np.stack(pictures)))
    scores, targets = torch.zeros_like(logits), torch.zeros_like(found)
    with torch.no_grad():
        for i, rows in enumerate(labels):
            for label in torch.as_tensor(rows).float():
                kind = int(label[0])
                chosen, wanted = _assign(label, cells, logits[i, :, kind], found[i, :, kind])
                scores[i, chosen, kind], targets[i, chosen, kind] = wanted, label[1:]
    positive = scores > 0
    placed = generalized_box_iou_loss(found[positive], targets[positive]) * scores[positive]
    return (
        functional.binary_cross_entropy_with_logits(logits, scores, reduction="sum") + 3 * placed.sum()
    ) / scores.sum().clamp(min=1)


def train(photos: Sequence[Photo], plan: Plan) -> None:
    model = Detector(imagenet=plan.start is None).to(memory_format=torch.channels_last)
    source = Mosaics(np.random.default_rng(), photos, plan.tuning)
    steps = fit(model, lambda: _loss(model, source), 1e-3, plan)
    facts = {"job": "detector", "classes": CLASSES, "input": INPUT, "steps": steps}
    export(model, torch.zeros(1, *INPUT[::-1], 3, dtype=torch.uint8), [1, 2], ["scores", "boxes"], facts, plan.out)
