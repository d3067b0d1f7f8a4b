"""The verifier's two networks: DINOv2, which knows what real things look like, and a head that boxes them."""

import math
import re

import timm
import torch
from torch import Tensor, nn
from torch.nn import functional

from recognition.training.backbone import conv, mixed_precision, normalized
from recognition.training.box_loss import OUTPUTS, Guesses, cells_of, decode
from recognition.training.fit import quantized
from recognition.vision.detection.verifier import CELL, PATCH

NETWORK = "vit_small_patch14_dinov2.lvd142m"
WIDTH = 384  # the channels of each of its blocks
TAPPED = (7, 11)  # the blocks whose output the head reads: the earlier knows edges, the last knows things
HEAD_WIDTH = 128


class Transformer(nn.Module):
    """BGR bytes (batch, height, width, 3) in whole patches to features (batch, channel, row, column)."""

    DRIFT_WEIGHT = 3  # in the loss, of how far its features have moved from the pretrained ones
    LAST_PACE = 0.05  # its last block's share of the learning rate
    PACE_DECAY = 0.85  # each earlier block's share of the next one's

    def __init__(self) -> None:
        super().__init__()
        self.vit = timm.create_model(NETWORK, pretrained=True).requires_grad_(False)
        self.vit.blocks.requires_grad_(True)

    @classmethod
    def pace_of(cls, name: str) -> float:
        """A parameter's share of the learning rate: whole for any that is not the transformer's."""
        block = re.search(r"vit\.blocks\.(\d+)", name)
        return cls.LAST_PACE * cls.PACE_DECAY ** (TAPPED[-1] - int(block[1])) if block else 1

    def as_onnx(self) -> bytes:
        example = torch.zeros(1, 8 * PATCH, 8 * PATCH, 3, dtype=torch.uint8)
        return quantized(self, example, [1, 2], ["features"])

    def forward(self, pictures: Tensor) -> Tensor:
        """The transformer's own steps, written out so that the export takes pictures of any size."""
        vit = self.vit
        tapped = []
        rgb = normalized(pictures)
        with mixed_precision(self):
            patches = vit.patch_embed.proj(rgb)
            grid = patches.shape[2:]
            positions = vit.pos_embed[:, 1:].unflatten(1, vit.patch_embed.grid_size).permute(0, 3, 1, 2)
            patches = patches + functional.interpolate(positions, grid, mode="bilinear")
            class_token = (vit.cls_token + vit.pos_embed[:, :1]).expand(patches.shape[0], -1, -1)
            tokens = torch.cat([class_token, patches.flatten(2).transpose(1, 2)], 1)
            for number, block in enumerate(vit.blocks):
                tokens = block(tokens)
                if number in TAPPED:
                    tapped.append(vit.norm(tokens[:, 1:]))
        return torch.cat(tapped, 2).transpose(1, 2).reshape(patches.shape[0], -1, *grid)

    @staticmethod
    def fitted(pictures: Tensor) -> Tensor:
        """The detector's training pictures, with a patch for each CELL of their pixels."""
        size = [side // CELL * PATCH for side in pictures.shape[1:3]]
        return functional.interpolate(pictures.permute(0, 3, 1, 2).float(), size, mode="bilinear").permute(0, 2, 3, 1)


class Head(nn.Module):
    """Features to scores and boxes, four cells to a patch, and to which way up the picture is."""

    def __init__(self) -> None:
        super().__init__()
        self.reduce = conv(WIDTH * len(TAPPED), HEAD_WIDTH)
        self.blocks = nn.ModuleList(conv(HEAD_WIDTH, HEAD_WIDTH, 3, dilation) for dilation in (1, 2, 4, 1))
        self.out = nn.Conv2d(HEAD_WIDTH, 4 * OUTPUTS, 1)
        self.upright = nn.Conv2d(WIDTH * len(TAPPED), 4 + 1, 1)

    def example(self) -> Tensor:
        return torch.zeros(1, WIDTH * len(TAPPED), 8, 8)

    def guesses(self, features: Tensor) -> Guesses:
        with mixed_precision(self):
            x = self.reduce(features)
            for block in self.blocks:
                x = x + block(x)
        fine = functional.pixel_shuffle(self.out(x.float()), 2)
        return decode(fine.flatten(2), cells_of(fine, CELL / 2, (0, math.inf)))

    def turns(self, features: Tensor) -> Tensor:
        """Logits of the quarter turns that would make the picture upright. Each patch has a vote, and a weight."""
        votes = self.upright(features.float()).flatten(2)
        return (votes[:, :4] * votes[:, 4:].softmax(2)).sum(2)

    def forward(self, features: Tensor) -> tuple[Tensor, ...]:
        guesses = self.guesses(features)
        return guesses.logits.sigmoid(), guesses.boxes, self.turns(features).softmax(1)
