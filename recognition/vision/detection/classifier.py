"""Asks a network that knows cranes, piling rigs, dozers and site furniture by sight what a box holds."""

import threading

import numpy as np

from recognition import boxes
from recognition.io.pictures import crop
from recognition.runtime import shipped

SIDE = 224  # of the crop, in pixels
MARGIN = 1.25  # the crop's side, over the box's
MIN_CROP_PX = 16.0
_opening = threading.Lock()  # several live cameras may be the first to ask, and each would open its own copy


def chances(picture: np.ndarray, box: np.ndarray) -> dict[str, float]:
    """The chance that the box holds an excavator, and that it holds a truck."""
    side = max(MIN_CROP_PX, MARGIN * boxes.size(box).max())
    cropped = crop(picture, boxes.centre(box) - side / 2, side, SIDE)
    with _opening:
        model = shipped("classifier")
    ((found,),) = model(cropped[None])
    return dict(zip(model.facts["classes"], found.tolist(), strict=True))
