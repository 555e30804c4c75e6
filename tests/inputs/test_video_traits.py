import av
import cv2
import numpy as np
import PIL.Image
import pytest

from rgbtrack.errors import InputError
from rgbtrack.inputs.calibration import parse_calibration
from rgbtrack.inputs.camera import fit_camera
from rgbtrack.inputs.clip import read_frame, sample, walk
from rgbtrack.inputs.depth import ClipWithDepth
from rgbtrack.inputs.mask import read_mask
from rgbtrack.inputs.media import open_clip
from rgbtrack.project.project import Project
from rgbtrack.render.encoder import write_video
from tests import videos
from tests.inputs.test_clips import number_of, numbered
from tests.videos import join, record, trim


def pictures(frames):
    return [numbered(index) for index in frames]


def shows(clip, numbers):
    """Played through, and sought in any order."""
    order = np.random.default_rng(0).permutation(len(numbers)).tolist()
    assert len(clip.times) == len(numbers)
    assert [number_of(frame) for frame in walk(clip, range(len(numbers)))] == list(numbers)
    assert [number_of(read_frame(clip, index)) for index in order] == [numbers[index] for index in order]
    assert [frame.index for frame in sample(clip, [0, 2, len(numbers) - 1])] == [0, 2, len(numbers) - 1]


@pytest.mark.parametrize(("first", "count"), [(0, 12), (11, 15), (19, 21)])
def test_an_edit_list_says_which_frames_there_are(tmp_path, first, count):
    shows(open_clip(trim(record(tmp_path / "a.mp4", pictures(range(40))), first, count)), range(first, first + count))


def test_joined_recordings_follow_each_other(tmp_path):
    clip = open_clip(join(tmp_path / "a.ts", pictures(range(19)), pictures(range(19, 31)), pictures(range(31, 45))))
    shows(clip, range(45))
    assert np.allclose(clip.times, np.arange(45) / 30)


def test_frames_with_one_stamp_are_all_kept(tmp_path):
    stamps = [index - index % 2 for index in range(20)]
    clip = open_clip(record(tmp_path / "a.mkv", pictures(range(20)), stamps, x264="bframes=0"))
    shows(clip, range(20))
    assert np.allclose(clip.times, np.arange(20) / 30, atol=2e-3)


@pytest.mark.parametrize(
    ("matrix", "shown"),
    [
        (videos.LEFT_RIGHT, lambda image: image[:, ::-1]),
        (videos.TOP_BOTTOM, lambda image: image[::-1]),
        (videos.DIAGONAL, lambda image: image.transpose(1, 0, 2)),
        (videos.OTHER_DIAGONAL, lambda image: image.transpose(1, 0, 2)[::-1, ::-1]),
    ],
)
def test_a_mirror_flag_is_applied(tmp_path, matrix, shown):
    (stored := numbered(0))[:16, 16:32] = 255
    frame = read_frame(open_clip(record(tmp_path / "a.mp4", [stored] * 2, matrix=matrix)), 1)
    assert abs(frame.image.astype(int) - shown(stored)).mean() < 2


@pytest.mark.parametrize(
    "text",
    [
        "100 0 63.5 0 100 31.5 0 0 1",
        "75 0 47.5 0 100 31.5 0 0 1",
        '{"fx": 100, "fy": 100, "cx": 63.5, "cy": 31.5, "width": 128, "height": 64}',
        '{"fx": 150, "fy": 200, "cx": 95.5, "cy": 63.5, "width": 192, "height": 128}',
    ],
)
def test_pixels_are_made_square_and_a_calibration_may_be_of_either_size(tmp_path, text):
    clip = open_clip(record(tmp_path / "a.mp4", pictures(range(2)), pixel_aspect=(4, 3)))
    assert read_frame(clip, 0).image.shape == (64, 128, 3)
    assert np.count_nonzero(read_frame(clip, 0).image[4, :, 0] > 128) == 21
    camera = fit_camera(parse_calibration(text, "file"), clip.presentation, "file")
    assert (camera.fx, camera.fy, camera.cx, camera.cy) == pytest.approx((100, 100, 63.5, 31.5))


def test_so_may_a_mask(tmp_path):
    clip = open_clip(record(tmp_path / "a.mp4", pictures(range(2)), pixel_aspect=(4, 3)))
    for width in (96, 128):
        PIL.Image.fromarray(np.pad(np.ones((20, width // 2), bool), ((22, 22), (width // 4,) * 2))).save(
            tmp_path / "m.png"
        )
        mask = read_mask(tmp_path / "m.png", clip.width, clip.height, stored=clip.presentation.unstretched)
        assert (mask.window.left, mask.window.width) == (32, 64)


@pytest.mark.parametrize("suffix", [".mp4", ".ts", ".mkv", ".mov"])
@pytest.mark.parametrize("fields", ["tff", "bff"])
def test_the_first_field_of_an_interlaced_frame_is_used(tmp_path, fields, suffix):
    woven = np.zeros((64, 96, 3), np.uint8)
    first = int(fields == "bff")
    woven[20 + first : 41 + first : 2, 16:32], woven[1 - first :: 2, 64:80] = 220, 220
    clip = open_clip(record(tmp_path / f"a{suffix}", [woven] * 12, fields=fields))
    image = read_frame(clip, 1).image[..., 0]
    assert (image[22:40, 18:30].min() > 190, image[:, 66:78].max() < 30) == (True, True)
    assert np.average(np.arange(64), weights=image[:, 24]) == pytest.approx(30 + first, abs=0.3)
    assert "interlaced" in clip.notes[0]


def test_another_shape_is_named_and_another_size_is_scaled(tmp_path):
    larger, other = ([cv2.resize(numbered(n), size) for n in range(8)] for size in ((192, 128), (96, 48)))
    clip = open_clip(join(tmp_path / "a.ts", pictures(range(8)), larger, other))
    assert [frame.image.shape for frame in walk(clip, range(24))] == [(64, 96, 3)] * 16
    assert "from 96×64 to 96×48 at frame 16" in clip.fault


@pytest.mark.parametrize(
    ("names", "fps", "last"),
    [
        (("1700000000.000000", "1700000000.100000", "1700000005.900000"), None, 5.9),
        (("1403636579763555584", "1403636579813555584", "1403636580763555584"), None, 1),
        (("rgb_1700000000000", "rgb_1700000000040", "rgb_1700000000500"), None, 0.5),
        (("frame_1700000000.1", "frame_1700000000.135", "frame_1700000000.2"), None, 0.1),
        (("1700000000.5000000", "1700000000.105000000", "1700000000.205000000"), None, 0.2),
        (("1.001", "1.002", "1.003"), None, 2 / 30),
        (("0.5", "0.75", "2.5"), None, 2),
        (("1700000000.0", "1700000000.1", "1700000005.9"), 10, 0.2),
        (("000001", "000010", "000500"), None, 2 / 30),
        (("1700000000_000001", "1700000000_000002", "1700000000_000003"), None, 2 / 30),
    ],
)
def test_times_are_taken_from_names_that_are_times(tmp_path, names, fps, last):
    for name in names:
        PIL.Image.fromarray(numbered(0)).save(tmp_path / f"{name}.png")
    assert open_clip(tmp_path, fps).times[[0, -1]] == pytest.approx([0, last])


@pytest.mark.parametrize(
    ("colour", "depth"), [("{}-color.jpg", "{}-depth.png"), ("{}.jpg", "{}.png"), ("rgb{}.png", "d{}.png")]
)
def test_colour_and_depth_in_one_folder(tmp_path, colour, depth):
    for index in range(3):
        PIL.Image.fromarray(numbered(index)).save(tmp_path / colour.format(index))
        PIL.Image.fromarray(np.full((64, 96), 500 + index, np.uint16)).save(tmp_path / depth.format(index))
        PIL.Image.fromarray(numbered(0)[..., 0] > 128).save(tmp_path / f"{index}-mask.png")
    frames = list(walk(ClipWithDepth(open_clip(tmp_path), tmp_path), range(3)))
    assert [(number_of(frame), round(frame.depth[0, 0] * 1000)) for frame in frames] == [(0, 500), (1, 501), (2, 502)]


def test_a_word_in_the_frames_names_does_not_make_them_masks(tmp_path):
    for name in (*(f"bottle_label_{n}" for n in range(6)), "cover"):
        PIL.Image.fromarray(numbered(0)).save(tmp_path / f"{name}.png")
    assert open_clip(tmp_path).name(0) == "bottle_label_0"


def test_two_views_in_one_folder_are_refused(tmp_path):
    for name in ("0-left", "0-right", "1-left", "1-right"):
        PIL.Image.fromarray(numbered(0)).save(tmp_path / f"{name}.png")
    with pytest.raises(InputError, match=r"0-left\.png and 0-right\.png"):
        Project.create(tmp_path)


@pytest.mark.parametrize("suffix", [".png", ".tif", ".ppm"])
@pytest.mark.parametrize("bits", [10, 12, 16])
def test_colour_frames_use_the_whole_range_whatever_their_bits(tmp_path, suffix, bits):
    cv2.imwrite(str(tmp_path / f"0{suffix}"), np.full((8, 8, 3), (10, 120, 250), np.uint16) << (bits - 8))
    assert read_frame(open_clip(tmp_path), 0).image[0, 0].tolist() == [250, 120, 10]


def test_tags_that_are_not_utf_8_do_not_keep_a_video_from_opening(tmp_path):
    data = record(path := tmp_path / "camcorder.mp4", [numbered(0), numbered(1)]).read_bytes()
    assert b"Lavf" in data and b"VideoHandler" in data  # a tag of the file, and one of its stream
    path.write_bytes(data.replace(b"Lavf", b"Caf\xe9").replace(b"VideoHandler", b"Vid\xe9oHandler"))
    assert number_of(read_frame(open_clip(path), 1)) == 1


def test_a_written_video_says_what_its_colours_mean(tmp_path):
    write_video(path := tmp_path / "a.mp4", [(0.0, np.full((64, 96, 3), (200, 40, 90), np.uint8))])
    with av.open(path) as container:
        codec = container.streams.video[0].codec_context
        assert (codec.colorspace, codec.color_primaries, codec.color_trc, codec.color_range) == (1, 1, 1, 1)
    assert read_frame(open_clip(path), 0).image[30, 30] == pytest.approx((200, 40, 90), abs=3)
