"""Cut-outs of one subject among its surroundings, from any viewpoint, with exact labels."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from recognition.labels import CLASSES
from recognition.simulation import paint, props
from recognition.simulation.excavator import Excavator, Pose
from recognition.simulation.mesh import Mesh, circle, column
from recognition.simulation.render import Camera, Light, render

EXCAVATOR, TRUCK, OTHER_MACHINE = map(CLASSES.index, ("excavator", "truck", "other_machine"))
SCENERY = len(CLASSES)
SUBJECT_PX = 240


@dataclass(frozen=True)
class Still:
    picture: np.ndarray  # BGRA
    boxes: np.ndarray  # (object, [kind, x1, y1, x2, y2]) in pixels, the subject first
    keypoints: np.ndarray  # (5, 2) in pixels; NaN where the subject is no excavator
    joints: np.ndarray  # slew, boom, stick, bucket; likewise
    soil: np.ndarray | None = None  # the colour of a render's soil; None for a photo


def excavator_still(rng: Generator) -> Still:
    machine = Excavator(rng, detail=rng.choice([0.05, 0.5, 0.9], p=[0.25, 0.3, 0.45]))
    stick, bucket = rng.uniform(0.35, 2.55), rng.uniform(-0.65, 2.45)
    height = rng.uniform(-0.8, 2.2) if rng.random() < 0.45 else rng.uniform(2, 7)
    boom = float(machine.arm.boom_for(height, stick))
    pose = Pose(rng.uniform(-np.pi, np.pi), boom, stick, bucket, full=boom - stick - bucket < -2 and rng.random() < 0.6)
    keypoints = machine.keypoints(pose)
    things = [(EXCAVATOR, machine.mesh(pose)), *_surroundings(rng, pose, keypoints, machine.soil)]
    joints = np.array([pose.slew, pose.boom, pose.stick, pose.bucket])
    return replace(_shoot(rng, things, keypoints, joints), soil=machine.soil)


def other_still(rng: Generator) -> Still:
    makers = [(TRUCK, props.truck)] * 3 + [(OTHER_MACHINE, props.crane)] * 3 + [(OTHER_MACHINE, props.loader)]
    makers += [(SCENERY, make) for make in (props.container, props.building, props.tower_crane)]
    kind, make = makers[rng.integers(len(makers))]
    return _shoot(rng, [(kind, make(rng).moved(yaw=rng.uniform(0, 7)))], np.full((5, 3), np.nan), np.full(4, np.nan))


def _surroundings(rng: Generator, pose: Pose, keypoints: np.ndarray, soil: np.ndarray) -> list[tuple[int, Mesh]]:
    def place(mesh: Mesh, bearing: float, distance: float, yaw: float) -> Mesh:
        return mesh.moved(distance * np.cos(bearing), distance * np.sin(bearing), yaw=yaw)

    u, things, (x, y, z) = rng.uniform, [], keypoints[4]
    if rng.random() < 0.5:
        under = keypoints[3:, 2].min() > 2.3 and rng.random() < 0.7
        bearing = pose.slew + (u(-0.15, 0.15) if under else u(0.7, 5.6))
        distance = max(6.0, np.hypot(x, y) + u(-1, 1)) if under else u(6.5, 9)
        things.append(
            (TRUCK, place(props.truck(rng), bearing, distance, bearing + rng.choice([u(-1.7, 1.7), u(-0.3, 0.3)])))
        )
    if z > 2 and 0 < pose.bucket < 1.4 and rng.random() < 0.25:  # soil on its way down
        things.append((SCENERY, column(circle(x, y, u(0.3, 0.7)), (z - u(1, 2.5), z), soil * u(0.5, 1), 0.8)))
    if z < 1 and rng.random() < 0.3:  # the bucket is in the ground
        things.append((SCENERY, props.heap(rng).scaled(0.6).moved(x, y)))
    for make, chance, distance in (
        (props.container, 0.3, u(7, 11)),
        (props.heap, 0.25, u(4, 7)),
        (props.person, 0.25, u(3, 7)),
    ):
        if rng.random() < chance:
            bearing = u(0.3, 2.8) if make is props.container else u(0, 7)
            things.append((SCENERY, place(make(rng), bearing, distance, u(0, 7))))
    return things


def _shoot(rng: Generator, things: list[tuple[int, Mesh]], keypoints: np.ndarray, joints: np.ndarray) -> Still:
    meshes, u = [mesh for _, mesh in things], rng.uniform
    elevation = u(-0.04, 0.2) if rng.random() < 0.35 else u(0.2, 0.85)
    distance = max(np.exp(u(np.log(15), np.log(70))), 1.7 * np.abs(meshes[0].faces).max())
    camera = Camera((0, 0, 2), distance, elevation, 1)
    outlines = [camera.project(mesh.faces.reshape(-1, 3))[:, :2] for mesh in meshes]
    bounds = np.array([[*points.min(0), *points.max(0)] for points in outlines])
    focal = SUBJECT_PX / (bounds[0, 2:] - bounds[0, :2]).max()
    bounds *= focal
    low = np.maximum(bounds[:, :2].min(0) - 25, bounds[0, :2] - 170)
    width, height = (np.minimum(bounds[:, 2:].max(0) + 25, bounds[0, 2:] + 170) - low).astype(int)
    camera = replace(camera, focal_px=focal, centre_px=(-low[0], -low[1]))
    light = Light(u(0, 7), u(0.5, 1.4), u(0.35, 0.85), u(0, 0.6))
    picture, owners = render(meshes, camera, light, (width, height))
    bounds = (bounds - np.tile(low, 2)).clip(0, [width, height] * 2)
    boxes = [
        [kind, *box]
        for i, ((kind, _), box) in enumerate(zip(things, bounds, strict=True))
        if i == 0 or (kind != SCENERY and (owners == i).sum() > 0.15 * np.prod(box[2:] - box[:2]))
    ]
    return Still(picture, np.array(boxes, np.float32), camera.project(keypoints)[:, :2], joints, paint.soil(rng))
