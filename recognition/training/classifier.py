"""The classifier that tells an excavator from a crane or a piling rig, and a truck from site furniture.

The photos hold almost no real ones of those. SigLIP 2 has seen many on the web, and compares a picture with any
description. So nothing is trained here: the descriptions below become the weights of its last layer.
"""

import logging

import torch
from onnxruntime.quantization.matmul_nbits_quantizer import MatMulNBitsQuantizer
from torch import Tensor, nn
from torch.nn import functional
from transformers import AutoTokenizer, SiglipModel

from recognition.training.fit import as_graph
from recognition.training.plan import Plan
from recognition.training.saving import halved, save
from recognition.vision.detection.classifier import SIDE
from recognition.vision.detection.detector import KINDS

NETWORK = "google/siglip2-base-patch16-224"
TEXT_TOKENS = 64  # it was trained on texts that are padded to this length
SENTENCES = ("a photo of {}.", "{} on a construction site.")
# People and soil are left out. They share a crop with a real machine, and would lower the machine's chance.
DESCRIPTIONS = {
    "excavator": (
        *("an excavator", "a mini excavator", "a hydraulic excavator digging", "a backhoe", "a wheeled excavator"),
        "an excavator with a hydraulic breaker",
    ),
    "truck": ("a dump truck", "a tipper truck", "a mining haul truck", "an articulated dump truck", "a truck"),
    "other machine": (
        *("a crawler crane", "a mobile crane", "a tower crane", "a truck crane", "a piling rig", "a drilling rig"),
        *("a pile driver", "a concrete pump truck", "a concrete mixer truck", "a bulldozer", "a wheel loader"),
        *("a forklift", "a road roller", "an aerial boom lift"),
    ),
    "scenery": (
        *("scaffolding", "a shed", "a shipping container", "a building under construction", "a sign", "a car"),
        *("a van", "steel beams and rebar", "a fence", "trees"),
    ),
}
# In 8 bits, its weights alone would take 93 MB.
WEIGHT_BITS = 4
WEIGHTS_PER_SCALE = 64
ACCURACY_LEVEL = 4  # ONNX Runtime's number for multiplying in 8 bits


class Classifier(nn.Module):
    """BGR bytes (batch, SIDE, SIDE, 3) to the chance, among all the descriptions, of each of KINDS."""

    def __init__(self) -> None:
        super().__init__()
        siglip = SiglipModel.from_pretrained(NETWORK, attn_implementation="eager")
        described = [(kind, thing) for kind, things in DESCRIPTIONS.items() for thing in things]
        self.vision = siglip.vision_model
        self.meanings = nn.Parameter(_meanings(siglip, [thing for _, thing in described]))
        self.is_of_kind = torch.tensor([[kind == wanted for wanted in KINDS] for kind, _ in described]).float()

    def forward(self, crops: Tensor) -> Tensor:
        rgb = crops.flip(-1).permute(0, 3, 1, 2).float() / 127.5 - 1
        seen = functional.normalize(self.vision(rgb).pooler_output)
        # Written as sums, since each matrix product is rounded to 4 bits.
        chances = (seen[:, None] * self.meanings).sum(2).softmax(1)
        return (chances[..., None] * self.is_of_kind).sum(1)


@torch.no_grad()
def _meanings(siglip: SiglipModel, things: list[str]) -> Tensor:
    """A row for each thing. Its product with a picture's embedding is that thing's logit."""
    texts = [sentence.format(thing) for thing in things for sentence in SENTENCES]
    tokenizer = AutoTokenizer.from_pretrained(NETWORK)
    tokens = tokenizer(texts, padding="max_length", max_length=TEXT_TOKENS, return_tensors="pt")["input_ids"]
    of_sentences = functional.normalize(siglip.text_model(tokens).pooler_output)
    of_things = functional.normalize(of_sentences.unflatten(0, (len(things), len(SENTENCES))).mean(1))
    return of_things * siglip.logit_scale.exp()


def train(plan: Plan) -> None:
    example = torch.zeros(1, SIDE, SIDE, 3, dtype=torch.uint8)
    exact = as_graph(Classifier(), example, [], ["chances"], fold=True)
    logging.getLogger(MatMulNBitsQuantizer.__module__).setLevel(logging.WARNING)  # it would name every node
    quantizer = MatMulNBitsQuantizer(exact, WEIGHT_BITS, WEIGHTS_PER_SCALE, accuracy_level=ACCURACY_LEVEL)
    quantizer.process()
    save(halved(quantizer.model.model), {"job": "classifier", "classes": KINDS}, plan.out)
