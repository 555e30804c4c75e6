"""Made-up things to track and to hide them behind."""

import cv2
import numpy as np

from rgbtrack.arrays import Floats, Image
from rgbtrack.geometry.mesh import Mesh

_PROFILE = np.array([(-0.04, 0.07), (0.04, 0.07), (0.04, -0.04), (0.015, -0.07), (-0.04, -0.07)])
"""The carton from the front, in metres, with y down. One corner is cut, so that it has no symmetry of its own."""
_THICKNESS = 0.05
_PANEL = 256
_PANELS = (
    ("RGB", (228, 84, 34)),
    ("6D", (250, 196, 40)),
    ("", (120, 52, 30)),
    ("track", (244, 150, 36)),
    ("", (252, 232, 190)),
    ("", (200, 44, 44)),
    ("pose", (250, 196, 40)),
)


def carton() -> Mesh:
    """A printed carton, 8 × 14 × 5 cm."""
    front, back = (np.column_stack([_PROFILE, np.full(5, z)]) for z in (-_THICKNESS / 2, _THICKNESS / 2))
    across = (_PROFILE - _PROFILE.min(axis=0)) / np.ptp(_PROFILE, axis=0) * (1, -1) + (0, 1)
    polygons = [(front, across), (back, across * (-1, 1) + (1, 0))]
    for a, b in zip(range(5), (1, 2, 3, 4, 0), strict=True):
        corners = np.array([front[a], back[a], back[b], front[b]])
        square = np.array([(0, 0), (1, 0), (1, 1), (0, 1)])
        polygons.append((corners, square if a != 4 else 1 - square))
    vertices, faces, uv = list[Floats](), list[Floats](), list[Floats]()
    for panel, (corners, places) in enumerate(polygons):
        first = len(vertices)
        fan = np.array([(first, first + k - 1, first + k) for k in range(2, len(corners))])
        outward = np.cross(corners[1] - corners[0], corners[2] - corners[0]) @ corners.mean(axis=0) > 0
        faces.append(fan if outward else fan[:, ::-1])
        vertices += list(corners)
        uv += list((places * 0.96 + 0.02 + (panel, 0)) / (len(_PANELS), 1))
    texture = np.hstack([_panel(index, *panel) for index, panel in enumerate(_PANELS)])
    return Mesh(np.array(vertices), np.vstack(faces).astype(np.int32), uv=np.array(uv, np.float32), texture=texture)


def _panel(seed: int, word: str, colour: tuple[int, int, int]) -> Image:
    random = np.random.default_rng(seed)
    panel = np.full((_PANEL, _PANEL, 3), colour, np.uint8)
    inks = [(255, 246, 224), (92, 28, 24), (190, 36, 40), (255, 214, 70)]
    for index in range(14):
        x, y = random.integers(20, _PANEL - 20, 2).tolist()
        size = int(random.integers(10, 26))
        cv2.ellipse(panel, (x, y), (size, round(size * 0.6)), 0, 0, 360, inks[index % 4], -1, cv2.LINE_AA)
    if word:
        cv2.rectangle(panel, (0, 96), (_PANEL, 160), inks[1], -1)
        scale = min(200 / cv2.getTextSize(word, cv2.FONT_HERSHEY_DUPLEX, 1, 2)[0][0], 2.0)
        width, height = cv2.getTextSize(word, cv2.FONT_HERSHEY_DUPLEX, scale, 4)[0]
        cv2.putText(
            panel, word, (128 - width // 2, 122 + height // 2), cv2.FONT_HERSHEY_DUPLEX, scale, inks[0], 4, cv2.LINE_AA
        )
    return panel


def backdrop(width: int, height: int, seed: int = 0) -> Image:
    """A cluttered wall in cool colours."""
    random = np.random.default_rng(seed)
    image = np.full((height, width, 3), (96, 120, 140), np.uint8)
    for _ in range(70):
        corner, size = random.random(2) * (width, height), random.uniform(0.04, 0.25, 2) * height
        colour = (random.uniform(50, 170) + random.uniform(0, 50, 3) * (0.3, 0.8, 1.2)).tolist()
        cv2.rectangle(image, (corner - size).astype(int).tolist(), (corner + size).astype(int).tolist(), colour, -1)
    return cv2.GaussianBlur(image, (0, 0), height / 300)


def pillar(width: int, height: int) -> Image:
    """A round column of grey stone, lit from the left."""
    stone = cv2.resize(np.random.default_rng(1).uniform(-14, 14, (height // 12 + 2, width // 12 + 2)), (width, height))
    light = 95 + 95 * np.cos(np.linspace(-1.0, 1.5, width))
    return ((light + stone)[..., None] * (0.94, 1.0, 1.0)).astype(np.uint8)
