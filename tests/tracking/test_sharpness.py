import cv2

from rgbtrack.appearance.sharpness import sharpness
from rgbtrack.inputs.clip import read_frame
from rgbtrack.inputs.mask import read_mask
from rgbtrack.inputs.media import open_clip


def test_blur_along_either_axis_counts_and_a_dim_picture_does_not(demo):
    image, mask = read_frame(open_clip(demo / "video.mp4"), 0).image, read_mask(demo / "mask.png", 640, 480)
    sharp = sharpness(image, mask)
    assert sharpness(image // 2, mask) > 0.8 * sharp
    assert max(sharpness(cv2.blur(image, streak), mask) for streak in ((9, 1), (1, 9))) < 0.65 * sharp
