from fractions import Fraction

import av
import numpy as np
import PIL.Image
import pytest

from rgbtrack.errors import InputError
from rgbtrack.inputs.clip import read_ahead, read_frame, walk
from rgbtrack.inputs.media import open_clip

TIMES = np.cumsum([0, *np.random.default_rng(0).integers(20, 90, 39)]) / 1000


def numbered(index):
    """Grey by its number, with a white corner at the top left."""
    image = np.full((64, 96, 3), 20 + 5 * index, np.uint8)
    image[:16, :16] = 255
    return image


def number_of(frame):
    return round((frame.image[28:36, 28:36].mean() - 20) / 5)


def encode(path, codec="libx264", pixels="yuv420p", rotation=0, options=None):
    with av.open(path, "w", options=options) as container:
        stream = container.add_stream(codec, 30, {"g": "8", "bf": "3", "crf": "8", "x265-params": "log-level=none"})
        context = stream.codec_context
        context.width, context.height, context.pix_fmt, context.time_base = 96, 64, pixels, Fraction(1, 1000)
        if rotation:
            stream.set_display_rotation(rotation)
        for index, time in enumerate(TIMES):
            frame = av.VideoFrame.from_ndarray(numbered(index), format="rgb24")
            frame.pts, frame.time_base = round(time * 1000), Fraction(1, 1000)
            container.mux(stream.encode(frame))
        container.mux(stream.encode(None))
    return path


@pytest.mark.parametrize(
    ("name", "codec", "pixels"), [("a b é.mkv", "libx264", "yuv420p"), ("a.MOV", "libx265", "yuv420p10le")]
)
def test_any_order_of_reading_gives_the_same_frames_and_times(tmp_path, name, codec, pixels):
    clip = open_clip(encode(tmp_path / name, codec, pixels))
    assert np.allclose(clip.times, TIMES, atol=1e-3)
    assert [number_of(frame) for frame in walk(clip, range(40))] == list(range(40))
    assert [number_of(frame) for frame in walk(clip, range(37, 2, -1))] == list(range(37, 2, -1))
    order = np.random.default_rng(1).permutation(40).tolist()
    assert [number_of(read_frame(clip, index)) for index in order] == order


def test_a_rotation_flag_is_applied(tmp_path):
    clip = open_clip(encode(tmp_path / "phone.mp4", rotation=-90))
    assert (clip.width, clip.height) == (64, 96)
    assert read_frame(clip, 3).image[:12, -12:].min() > 240


def test_a_cut_off_video_keeps_the_frames_before_the_cut(tmp_path):
    path = encode(tmp_path / "cut.mp4", options={"movflags": "faststart"})
    path.write_bytes(path.read_bytes()[:-200])
    clip = open_clip(path)
    found = [(index, frame) for index, frame in read_ahead(clip, range(len(clip.times))) if frame]
    assert 25 < len(found) < len(clip.times) == 40
    assert all(number_of(frame) == index for index, frame in found[:25])


def test_a_folder_as_people_keep_it(tmp_path):
    for index, (name, mode) in enumerate([("frame1.png", "L"), ("frame2.JPG", "RGB"), ("frame10.png", "RGBA")]):
        PIL.Image.fromarray(numbered(index)).convert(mode).save(tmp_path / name)
    (tmp_path / "frame5.png").write_text("damaged")
    for stray in (".DS_Store", "._frame1.png", "notes.txt"):
        (tmp_path / stray).write_text("x")
    clip = open_clip(tmp_path, 10)
    assert [frame and number_of(frame) for _, frame in read_ahead(clip, range(4))] == [0, 1, None, 2]
    assert clip.times[3] == pytest.approx(0.3)


def test_frames_named_by_their_times(tmp_path):
    for index, name in enumerate(("1.25", "1.5", "2.0", "10.125")):
        PIL.Image.fromarray(numbered(index)).save(tmp_path / f"{name}.png")
    assert [number_of(frame) for frame in walk(open_clip(tmp_path), range(4))] == [0, 1, 2, 3]


def test_an_orientation_tag_is_applied(tmp_path):
    exif = PIL.Image.Exif()
    exif[274] = 6
    PIL.Image.fromarray(numbered(0)).save(tmp_path / "a.jpg", exif=exif)
    clip = open_clip(tmp_path / "a.jpg")
    assert (clip.width, clip.presentation.quarter_turns) == (64, 3)
    assert read_frame(clip, 0).image[:12, -12:].min() > 240


@pytest.mark.parametrize("name", ["a.mp4", "a.png", "a.txt"])
@pytest.mark.parametrize("content", [b"", b"words\n" * 500])
def test_garbage_gets_a_message(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=name):
        open_clip(tmp_path / name)


def test_the_size_limit(tmp_path):
    PIL.Image.new("1", (20_000, 2)).save(tmp_path / "wide.png")
    with pytest.raises(InputError, match="limit is 16384"):
        open_clip(tmp_path)


def test_a_cut_off_matroska_file_keeps_about_its_length(tmp_path):
    path = encode(tmp_path / "cut.mkv")
    path.write_bytes(path.read_bytes()[:-700])
    clip = open_clip(path)
    assert abs(clip.times[-1] - TIMES[-1]) < 0.15
    assert 5 < len(list(walk(clip, range(len(clip.times))))) < len(clip.times) - 4


def test_a_hole_in_a_transport_stream_spoils_frames_up_to_a_keyframe_and_no_times(tmp_path):
    whole = encode(tmp_path / "whole.ts").read_bytes()
    with av.open(tmp_path / "whole.ts") as container:
        place = [packet.pos for packet in container.demux()][17]
    (path := tmp_path / "hole.ts").write_bytes(whole[:place] + whole[place + 188 :])
    clip = open_clip(path)
    frames = list(walk(clip, range(len(clip.times))))
    assert 25 < len(frames) < len(clip.times) - 1
    assert np.allclose([frame.time for frame in frames], TIMES[[number_of(frame) for frame in frames]], atol=2e-3)


@pytest.mark.parametrize("bits", [8, 10, 12, 16])
def test_grey_frames_use_the_whole_range_whatever_their_bits(tmp_path, bits):
    for index, level in enumerate((10, 250)):
        PIL.Image.fromarray(np.full((8, 8), level << (bits - 8), np.uint16)).save(tmp_path / f"{index}.png")
    assert [frame.image.max() for frame in walk(open_clip(tmp_path), range(2))] == [10, 250]


def test_a_keyframe_is_the_quickest_of_some_frames(tmp_path):
    with av.open(path := tmp_path / "keys.mp4", "w") as container:
        stream = container.add_stream("libx264", 30, options={"g": "10", "sc_threshold": "0"}, width=64, height=48)
        for grey in range(35):
            container.mux(stream.encode(av.VideoFrame.from_ndarray(np.full((48, 64, 3), grey, np.uint8))))
        container.mux(stream.encode())
    ranges = range(35), range(1, 35), range(3, 10), range(20, 21), range(31, 35)
    assert [open_clip(path).quickest(frames) for frames in ranges] == [0, 10, 3, 20, 31]
