"""Trains a detector's file: the detector itself, and the verifier that is stored inside it."""

import tempfile
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn
from torch.nn import functional

from recognition.labels import CLASSES
from recognition.runtime import Model, shipped
from recognition.simulation.stills import Still
from recognition.training.batches import Batch, batches, scaled
from recognition.training.box_loss import box_loss
from recognition.training.cutouts import cut_out
from recognition.training.fit import export, fit, load
from recognition.training.mosaics import CLOSE_UP, INPUT, Mosaics, padded
from recognition.training.photos import Photo, subjects
from recognition.training.plan import Plan
from recognition.training.saving import add_parts
from recognition.training.single_shot import SingleShot
from recognition.training.verifier import Head, Transformer
from recognition.vision.detection.verifier import backbone_of

RATE = 1e-3  # the learning rate
BATCHES = [(INPUT, 6), ((384, 384), 6), (CLOSE_UP, 16), (CLOSE_UP, 16)]  # each step draws one size and count
TURNED_EVERY = 6  # one picture in so many is also shown turned, to learn which way is up
TURN_WEIGHT = 0.1  # of that loss
WAYS_TO_TURN = 3  # the turned pictures stand for this many ways up, and the upright ones for one

# Fine-tuning has three stages, with these shares of the time: the frozen transformer works out the features of
# some pictures, the verifier's head learns from those, and the detector learns.
FEATURES_SHARE = 0.4
HEAD_SHARE = 0.2
DETECTOR_SHARE = 0.4
FEATURE_THREADS = 2
CLOSE_UPS_PER_WHOLE = 4  # together they take about as long as one whole picture
MAX_ROUNDS = 2000  # a round is one whole picture and its close-ups, and takes 2 MB
HEAD_WHOLES = 2  # in one of the head's steps
HEAD_CLOSE_UPS = 8
HEAD_DROPOUT = 0.1

Example = tuple[np.ndarray, np.ndarray]  # a picture's features, and its labels


def train(photos: Sequence[Photo], plan: Plan) -> None:
    cutouts = [] if plan.tuning else cut_out(list(subjects(photos)))
    if plan.start:
        _fine_tune(photos, cutouts, plan)
    else:
        _from_scratch(photos, cutouts, plan)


def drawing(photos: Sequence[Photo], cutouts: Sequence[Still], tuning: bool, rng: Generator) -> Callable[[], Batch]:
    """A function that draws a new batch each time."""
    mosaics = Mosaics(rng, photos, cutouts, tuning)

    def draw() -> Batch:
        size, count = BATCHES[rng.integers(len(BATCHES))]
        return mosaics.batch(size, scaled(count))

    return draw


class Networks(nn.Module):
    """The detector, the verifier's transformer and its head, which learn from the same pictures."""

    def __init__(self) -> None:
        super().__init__()
        self.detector = SingleShot(imagenet=True)
        self.transformer = Transformer()
        self.head = Head()
        self.pretrained = Transformer().requires_grad_(False)

    def loss(self, pictures: Tensor, labels: Tensor) -> Tensor:
        fitted = Transformer.fitted(pictures)
        features = self.transformer(fitted)
        # A few hundred photos would make the transformer forget the rest of the world, so it is held near its start.
        drift = 1 - functional.cosine_similarity(features.float(), self.pretrained(fitted).float()).mean()
        turns = int(np.random.default_rng().integers(1, 4))
        turned = self.transformer(fitted[::TURNED_EVERY].rot90(-turns, (1, 2)))
        return (
            box_loss(self.detector.guesses(pictures), labels)
            + box_loss(self.head.guesses(features), labels)
            + Transformer.DRIFT_WEIGHT * drift
            + TURN_WEIGHT * (self._turn_loss(features, 0) + WAYS_TO_TURN * self._turn_loss(turned, turns))
        )

    def _turn_loss(self, features: Tensor, turns: int) -> Tensor:
        return -self.head.turns(features).log_softmax(1)[:, turns].mean()


def _from_scratch(photos: Sequence[Photo], cutouts: Sequence[Still], plan: Plan) -> None:
    """The transformer learns too, which takes a GPU."""
    source = batches(partial(drawing, photos, cutouts, plan.tuning))
    networks = Networks()
    steps = fit(networks, lambda: networks.loss(*next(source)), RATE, plan, pace_of=Transformer.pace_of)
    save(networks.detector, networks.transformer.as_onnx(), networks.head, steps, plan)


def _fine_tune(photos: Sequence[Photo], cutouts: Sequence[Still], plan: Plan) -> None:
    """The transformer stays as it is. Each picture's features are worked out once, and the head learns from those."""
    assert plan.start
    source = batches(partial(drawing, photos, cutouts, plan.tuning))
    detector = SingleShot(imagenet=False)
    head = Head()
    load(detector, plan.start)
    start = Model(plan.start)
    # A detector of an earlier release has no verifier inside, and gets the shipped one.
    carrier = start if start.part("head") else shipped("detector")
    load(head, carrier.part("head"))
    backbone = backbone_of(carrier)

    mosaics = partial(Mosaics, photos=photos, cutouts=cutouts, tuning=plan.tuning)
    rounds = _work_out_features(Model(backbone), mosaics, plan.stage(0, FEATURES_SHARE))
    fit(head, partial(_head_loss, head, rounds), RATE, plan.stage(FEATURES_SHARE, HEAD_SHARE))

    def detector_loss() -> Tensor:
        pictures, labels = next(source)
        return box_loss(detector.guesses(pictures), labels)

    steps = fit(detector, detector_loss, RATE, plan.stage(1 - DETECTOR_SHARE, DETECTOR_SHARE))
    save(detector, backbone, head, steps, plan)


def _work_out_features(backbone: Model, mosaics: Callable[[Generator], Mosaics], plan: Plan) -> list[list[Example]]:
    """The features of one whole picture and then of its close-ups, round after round, while the plan lasts."""
    start = time.monotonic()
    rounds: list[list[Example]] = []

    def one_round(source: Mosaics) -> list[Example]:
        examples = []
        for size in [INPUT] + [CLOSE_UP] * CLOSE_UPS_PER_WHOLE:
            picture, labels = source.draw(size)
            fitted = Transformer.fitted(torch.as_tensor(picture[None])).byte().numpy()
            ((features,),) = backbone(fitted)
            examples.append((features.astype(np.float16), labels))
        return examples

    sources = [mosaics(np.random.default_rng()) for _ in range(FEATURE_THREADS)]
    with ThreadPoolExecutor(FEATURE_THREADS) as threads:
        done = 0.0
        while done < 1 and len(rounds) < MAX_ROUNDS:
            rounds += threads.map(one_round, sources)
            done = (time.monotonic() - start) / (plan.minutes * 60)
            plan.progress(min(done, 1), f"read {len(rounds) * (1 + CLOSE_UPS_PER_WHOLE)} pictures")
    return rounds


def _head_loss(head: Head, rounds: Sequence[list[Example]]) -> Tensor:
    head.eval()  # batches this small would spoil its normalization
    rng = np.random.default_rng()
    wholes = [rounds[n][0] for n in rng.integers(len(rounds), size=HEAD_WHOLES)]
    chosen = rng.integers(len(rounds), size=HEAD_CLOSE_UPS)
    close_ups = [rounds[n][1 + rng.integers(CLOSE_UPS_PER_WHOLE)] for n in chosen]

    def loss_on(batch: Sequence[Example]) -> Tensor:
        features, labels = zip(*batch, strict=True)
        thinned = functional.dropout2d(torch.as_tensor(np.stack(features)).float(), HEAD_DROPOUT)
        return box_loss(head.guesses(thinned), torch.as_tensor(padded(labels)))

    return loss_on(wholes) + loss_on(close_ups)


def save(detector: SingleShot, backbone: bytes, head: Head, steps: int, plan: Plan) -> None:
    with tempfile.TemporaryDirectory() as folder:
        head_file = Path(folder) / "head.onnx"
        export(head, head.example(), [2, 3], ["scores", "boxes", "turns"], {"classes": CLASSES}, head_file)
        parts = {"backbone": backbone, "head": head_file.read_bytes()}
    facts = {"job": "detector", "classes": CLASSES, "input": INPUT, "steps": steps, "tuned": plan.tuning}
    example = torch.zeros(1, *INPUT[::-1], 3, dtype=torch.uint8)
    export(detector, example, [1, 2], ["scores", "boxes"], facts, plan.out)
    add_parts(plan.out, parts)
