"""Labelled photos: a folder with images/, labels/ (YOLO boxes) and classes.txt."""

import csv
import re
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from recognition import boxes
from recognition.errors import BadInput, naming
from recognition.signals import POINTS
from recognition.simulation.stills import EXCAVATOR, OTHER_MACHINE, TRUCK, Still
from recognition.video.pictures import read_picture

KINDS = {"excavator": EXCAVATOR, "truck": TRUCK}
KEYPOINT_LABELS = Path(__file__).with_name("keypoints.csv")
HELD_OUT_EVERY = 8


@dataclass(frozen=True)
class Photo:
    name: str
    picture: np.ndarray  # BGR
    boxes: np.ndarray  # (object, [kind, x1, y1, x2, y2]) in pixels

    @property
    def held_out(self) -> bool:
        """Kept out of training. Frames of one video fall on the same side."""
        video = re.match(r".*?(mp4|mov|youtube|crawl)", re.sub(r"^css-(valid-|test-)?-?", "", self.name.lower()))
        return zlib.crc32((video[0] if video else self.name).encode()) % HELD_OUT_EVERY == 0


def read_photos(folders: Iterable[Path]) -> list[Photo]:
    return [photo for folder in folders for photo in _read_folder(folder)]


def _read_folder(folder: Path) -> Iterator[Photo]:
    if not all((folder / part).exists() for part in ("images", "labels", "classes.txt")):
        raise BadInput(f"{folder} needs images/, labels/ and classes.txt")
    names = (folder / "classes.txt").read_text("utf-8-sig").strip().lower().splitlines()
    kinds = [KINDS.get(name.strip(), OTHER_MACHINE) for name in names]
    for file in sorted((folder / "images").iterdir()):
        if file.suffix.lower() in {".jpg", ".jpeg", ".png", ".webp", ".bmp"}:
            with naming(file):
                picture = read_picture(file)
            labels = _read_boxes(folder / "labels" / f"{file.stem}.txt", kinds)
            yield Photo(file.name, picture, labels * [1, *picture.shape[1::-1] * 2])


def _read_boxes(file: Path, kinds: list[int]) -> np.ndarray:
    rows = []
    for number, line in enumerate(file.read_text("utf-8-sig").splitlines() if file.exists() else [], 1):
        if line.strip():
            try:
                kind, x, y, w, h = map(float, line.split())
                if kind not in range(len(kinds)) or not all(0 <= value <= 1.01 for value in (x, y, w, h)):
                    raise ValueError
            except ValueError:
                raise BadInput(f"{file}, line {number}: expected a class's number and four fractions") from None
            rows.append([kinds[int(kind)], x - w / 2, y - h / 2, x + w / 2, y + h / 2])
    return np.array(rows).reshape(-1, 5)


def posed(photos: Iterable[Photo]) -> Iterator[Still]:
    """The excavators of these photos that have model-labelled keypoints."""
    by_name = {photo.name: photo for photo in photos}
    with KEYPOINT_LABELS.open() as file:
        for row in csv.DictReader(file):
            if (photo := by_name.get(row["file"])) and len(photo.boxes):
                size = photo.picture.shape[1::-1]
                middle = np.array([row["box_x"], row["box_y"]], float) * size
                box = photo.boxes[np.abs(boxes.centre(photo.boxes[:, 1:]) - middle).sum(1).argmin()]
                points = np.array([row[name] or "nan" for name in POINTS], float).reshape(5, 2) * size
                yield Still(photo.picture, box[None], points, _joints(points, np.radians(float(row["slew_deg"]))))


def _joints(points: np.ndarray, slew: float) -> np.ndarray:
    """Angles from keypoints, where a level camera sees the arm enough from the side to undo its foreshortening."""
    if abs(np.cos(slew)) < 0.6:
        return np.array([slew, np.nan, np.nan, np.nan])
    links = np.diff(points[1:], axis=0)
    pitch = np.arctan2(-links[:, 1], links[:, 0] / np.cos(slew))
    return np.array([slew, pitch[0], *((pitch[:-1] - pitch[1:] + 2) % (2 * np.pi) - 2)])


def subjects(photos: Iterable[Photo]) -> Iterator[Still]:
    """Every boxed machine, without keypoints."""
    for photo in photos:
        yield from (Still(photo.picture, box[None], np.full((5, 2), np.nan), np.full(4, np.nan)) for box in photo.boxes)
