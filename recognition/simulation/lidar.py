"""A LiDAR on a mast: each ray returns the first thing that it meets, with range noise, unless dust takes it."""

from collections.abc import Sequence

import numpy as np
from numpy.random import Generator

from recognition.simulation.dust import Plume, active
from recognition.simulation.mesh import Mesh, merge, rotation
from recognition.simulation.render import Camera, nearest_faces

SIZE, FOCAL = (480, 256), 270  # the rays that a scan picks from: 83° by 51°, 0.2° apart
RANGE_M = 60
BACKSCATTER = 0.15  # of the rays that dust takes, the share that return from the dust itself


class Lidar:
    def __init__(self, rng: Generator) -> None:
        u = rng.uniform
        distance, height, self._turn = u(15, 32), u(2.5, 10), u(0, 2 * np.pi)
        self._camera = Camera(
            (u(-3, 3), 0, 2), distance, np.arcsin((height - 2) / distance), FOCAL, (SIZE[0] / 2, SIZE[1] / 2)
        )
        self.position = self._camera.position @ rotation(self._turn).T
        down, right = (np.indices(SIZE[::-1]).reshape(2, -1) - [[SIZE[1] / 2], [SIZE[0] / 2]]) / FOCAL
        rays = np.column_stack([np.ones_like(down), -right, -down]) / np.sqrt(1 + down**2 + right**2)[:, None]
        self._rays = (rays @ rotation(np.pi / 2 + self._turn, -self._camera.elevation).T).astype(np.float32)
        self._noise_m, self._lost, self._rings = u(0.01, 0.04), u(0, 0.1), rng.random() < 0.6
        self._rows, self._columns = int(rng.integers(2, 4)), int(rng.integers(1, 3))
        self._bumps = rng.normal(0, 0.4, (3, 3)).astype(np.float32), u(0, 0.08)
        self.survey([])

    def survey(self, scenery: Sequence[Mesh]) -> None:
        """Note the range of the uneven ground, and of all that never moves."""
        fall, (waves, height) = np.maximum(-self._rays[:, 2], 1e-4), self._bumps
        flat = self._rays * (self.position[2] / fall)[:, None]
        self._still = (self.position[2] - height * np.sin(flat @ waves).sum(1)) / fall
        if scenery:
            self._still = self._ranges(scenery, np.arange(len(self._rays)))

    def scan(self, rng: Generator, meshes: Sequence[Mesh], dust: Sequence[Plume], time: float) -> np.ndarray:
        """Points in the site's axes."""
        fired = self._pattern(rng)
        rays, ranges = self._rays[fired], self._ranges(meshes, fired)
        back = rng.random(len(fired)) > self._lost
        for plume in active(dust, time):
            depth, densest = plume.along(time, self.position, rays, ranges)
            taken = rng.random(len(fired)) > np.exp(-2 * depth)  # the light crosses it twice
            back &= ~taken | (rng.random(len(fired)) < BACKSCATTER)
            inside = densest[taken] + plume.radius * rng.normal(-0.4, 0.5, taken.sum())
            ranges[taken] = inside.clip(0.5, ranges[taken])
        back &= ranges < RANGE_M
        return self.position + rays[back] * rng.normal(ranges[back], self._noise_m)[:, None]

    def _pattern(self, rng: Generator) -> np.ndarray:
        """Fixed rings that start anywhere, as from a spinning sensor, or rays that never repeat."""
        if not self._rings:
            return np.flatnonzero(rng.random(len(self._rays), np.float32) < 1 / (self._rows * self._columns))
        rows, first = np.arange(0, SIZE[1], self._rows), rng.integers(self._columns)
        return np.add.outer(rows * SIZE[0], np.arange(first, SIZE[0], self._columns)).ravel()

    def _ranges(self, meshes: Sequence[Mesh], fired: np.ndarray) -> np.ndarray:
        faces = merge(meshes).faces - self.position
        normals = np.cross(faces[:, 1] - faces[:, 0], faces[:, 2] - faces[:, 0])
        offsets = (faces[:, 0] * normals).sum(1)
        projected = self._camera.project((faces + self.position) @ rotation(self._turn))
        shown = np.flatnonzero((offsets < 0) & (projected[..., 2].max(1) < 1))
        met = nearest_faces(projected[shown], SIZE).ravel()[fired]
        hit, ranges = np.flatnonzero(met), self._still[fired]
        face = shown[met[hit] - 1]
        exact = offsets[face] / np.minimum((self._rays[fired[hit]] * normals[face]).sum(1), -1e-9)
        corners = np.linalg.norm(faces, axis=2)  # a ray that grazes an edge meets the face's plane far beyond it
        ranges[hit] = np.minimum(ranges[hit], exact.clip(0.97 * corners.min(1)[face], corners.max(1)[face]))
        return ranges
