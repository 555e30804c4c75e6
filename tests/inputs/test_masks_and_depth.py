import cv2
import numpy as np
import PIL.Image
import pytest

from rgbtrack.errors import InputError
from rgbtrack.inputs.depth import read_depth
from rgbtrack.inputs.mask import SeveralIdsError, read_mask
from rgbtrack.inputs.presentation import Presentation

MASK = np.zeros((60, 80), np.uint8)
MASK[10:40, 20:50] = 1


def palette(labels):
    image = PIL.Image.fromarray(labels).convert("P")
    image.putpalette([0, 0, 0, 128, 0, 0, 0, 128, 0])
    return image


KINDS = {
    "ones.png": MASK,
    "white.png": MASK * 255,
    "wide.png": MASK.astype(np.uint16) * 1000,
    "bits.png": MASK > 0,
    "red.png": MASK[..., None] * np.uint8([255, 0, 0]),
    "opaque.png": np.dstack([MASK * 255] * 3 + [MASK * 0 + 255]),
    "cut-out.png": np.dstack([MASK * 0 + 90] * 3 + [MASK * 255]),
    "black cut-out.png": np.dstack([MASK * 0] * 3 + [MASK * 255]),
    "clear edge.png": np.dstack([MASK * 255] * 3 + [np.pad(MASK[5:] * 0 + 255, ((5, 0), (0, 0)))]),
    "voc.png": MASK + 255 * (cv2.dilate(MASK, None) - MASK),
    "wide border.png": MASK + 255 * (cv2.dilate(MASK, None, iterations=5) - MASK),
    "noisy.png": cv2.imdecode(cv2.imencode(".jpg", MASK * 255)[1], 0),
    "unsure rim.png": MASK * 254 + cv2.erode(MASK, None, iterations=5),
    "near black.png": MASK * 254 + 1,
    "soft.png": cv2.blur(MASK * 255, (3, 3)),
    "lossy.jpg": MASK * 255,
}


@pytest.mark.parametrize("name", [*KINDS, "palette.png"])
def test_every_kind_of_mask(tmp_path, name):
    (PIL.Image.fromarray(KINDS[name]) if name in KINDS else palette(MASK)).save(tmp_path / name)
    assert np.count_nonzero(read_mask(tmp_path / name, 80, 60).to_mask(80, 60) != MASK) <= 4


@pytest.mark.parametrize("make", [palette, PIL.Image.fromarray])
def test_several_ids_are_asked_about(tmp_path, make):
    labels = MASK.copy()
    labels[50:57, 60:67] = 2
    make(labels).save(path := tmp_path / "ids.png")
    with pytest.raises(SeveralIdsError, match="ids 1, 2"):
        read_mask(path, 80, 60)
    assert read_mask(path, 80, 60, 2).area == 49


@pytest.mark.parametrize("ids", [(250, 255), (1001, 1002), (3, 200), (1, 255)])
@pytest.mark.parametrize("other", [np.s_[10:40, 50:70], np.s_[50:52, 5:70]], ids=["beside", "thin"])
def test_near_and_far_ids_are_asked_about_too(tmp_path, ids, other):
    (labels := MASK.astype(np.uint8 if ids[1] < 256 else np.uint16) * ids[0])[other] = ids[1]
    PIL.Image.fromarray(labels).save(path := tmp_path / "ids.png")
    with pytest.raises(SeveralIdsError, match=f"ids {ids[0]}, {ids[1]}"):
        read_mask(path, 80, 60)
    assert read_mask(path, 80, 60, ids[0]).area == MASK.sum()


def test_soft_objects_of_near_ids_are_asked_about(tmp_path):
    (labels := MASK * 250)[10:40, 60:75] = 255
    PIL.Image.fromarray(cv2.GaussianBlur(labels, (5, 5), 0)).save(tmp_path / "ids.png")
    with pytest.raises(SeveralIdsError, match="ids 250, 255"):
        read_mask(tmp_path / "ids.png", 80, 60)


@pytest.mark.parametrize("colour", [[224, 224, 192], [255, 255, 255]])
@pytest.mark.parametrize("width", [1, 5])
def test_a_palettes_void_border_is_not_the_object(tmp_path, colour, width):
    image = PIL.Image.fromarray(MASK + 255 * (cv2.dilate(MASK, None, iterations=width) - MASK)).convert("P")
    image.putpalette([0, 0, 0, *[128, 0, 0] * 254, *colour])
    image.save(tmp_path / "voc.png")
    assert np.array_equal(read_mask(tmp_path / "voc.png", 80, 60).to_mask(80, 60), MASK)


@pytest.mark.parametrize(
    ("pixels", "cause"), [(MASK * 0, "empty"), (MASK[:50], "80×50"), (255 - MASK * 255, "every corner")]
)
def test_unusable_masks(tmp_path, pixels, cause):
    PIL.Image.fromarray(pixels).save(tmp_path / "mask.png")
    with pytest.raises(InputError, match=cause):
        read_mask(tmp_path / "mask.png", 80, 60)


def test_depth_in_millimetres_or_metres(tmp_path):
    PIL.Image.fromarray(MASK.astype(np.uint16) * 750).save(tmp_path / "depth.png")
    np.save(tmp_path / "depth.npy", np.where(MASK, 0.75, np.nan))
    for name in ("depth.png", "depth.npy"):
        assert np.allclose(read_depth(tmp_path / name, Presentation((80, 60))), MASK * 0.75)


def test_depth_in_a_unit_that_is_given_or_that_its_bop_scene_states(tmp_path):
    (tmp_path / "depth").mkdir()
    PIL.Image.fromarray(MASK.astype(np.uint16) * 3000).save(path := tmp_path / "depth/000007.png")
    assert np.allclose(read_depth(path, Presentation((80, 60)), 0.25), MASK * 0.75)
    (tmp_path / "scene_camera.json").write_text('{"6": {"depth_scale": 1}, "7": {"depth_scale": 0.1}}')
    assert np.allclose(read_depth(path, Presentation((80, 60))), MASK * 0.3)


def test_unusable_depth(tmp_path):
    PIL.Image.fromarray(MASK).save(tmp_path / "eight.png")
    np.save(tmp_path / "pickled.npy", np.array([{}]), allow_pickle=True)
    np.save(tmp_path / "small.npy", np.ones((3, 4)))
    for name, cause in {"eight.png": "16-bit", "pickled.npy": "as an array", "small.npy": "4×3"}.items():
        with pytest.raises(InputError, match=cause):
            read_depth(tmp_path / name, Presentation((80, 60)))
