"""Drawing is covered by the renderers' conformance test, wherever nvdiffrast is installed."""

import numpy as np
from hypothesis import given

from rgbtrack_nvdiffrast.renderer import clip_from_camera
from tests.scenes import CAMERA
from tests.strategies import poses


@given(poses)
def test_clip_space_puts_a_point_on_its_pixel(pose):
    x, y, z, w = clip_from_camera(CAMERA, 400, 304) @ pose[:, 3]
    assert np.allclose((np.array([x, y]) / w + 1) / 2 * (400, 304) - 0.5, CAMERA.project(pose[None, :3, 3])[0])
    assert -1 < z / w < 1
