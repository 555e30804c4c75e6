from dataclasses import replace

import cv2
import numpy as np

from rgbtrack.geometry.transforms import make_pose, transform
from rgbtrack.render.model import Model
from rgbtrack.render.overlay import Fill, Style, burn_in, draw_pose
from rgbtrack.render.picture import point_under
from tests.scenes import CAMERA, CARTON, pose

WIDE = replace(CAMERA, distortion=(-0.3, 0.08, 0, 0, 0))
BLACK = np.zeros((300, 400, 3), np.uint8)


def test_outline_and_fill_follow_the_lens():
    placed = pose(0.18, 0.08)
    pixels = WIDE.project(transform(placed, CARTON.sample_surface(20_000)[0]))
    for style in (Style(axes=False), Style(outline=False, fill=Fill.SHADED, opacity=1, axes=False)):
        drawn = burn_in(BLACK, draw_pose(Model(CARTON), WIDE, placed, (255, 255, 255), style))[..., 0] > 50
        x, y, width, height = cv2.boundingRect(drawn.view(np.uint8))
        assert np.allclose([(x, y), (x + width - 1, y + height - 1)], [pixels.min(axis=0), pixels.max(axis=0)], atol=2)


def test_the_axes_are_drawn_at_the_files_origin():
    model = Model(replace(CARTON, vertices=CARTON.vertices + np.array([0.2, 0, 0])))
    shapes = draw_pose(model, CAMERA, make_pose(np.eye(3), (0, 0, 1)), (255, 255, 255), Style(outline=False))
    assert np.allclose([shape.segments[0, 0] for shape in shapes], (CAMERA.cx, CAMERA.cy))


def test_a_click_finds_the_point_under_it():
    placed, point = pose(0.15), np.array([0.01, 0.02, -0.025])
    assert np.allclose(
        point_under(Model(CARTON), WIDE, placed, WIDE.project(transform(placed, point[None]))[0]), point, atol=1e-4
    )
    assert point_under(Model(CARTON), WIDE, placed, (5, 5)) is None
