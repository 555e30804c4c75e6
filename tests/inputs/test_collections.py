from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rgbtrack.files import MANIFEST
from rgbtrack.inputs.collection import clips_in, distinct_stems


def test_a_folders_clips_are_its_videos_and_layouts(tmp_path):
    names = "take10.MOV take2.mp4 ._take2.mp4 notes.txt thumb.jpg day/a.mkv day/b/rgb/0.png .trash/c.mp4 out/d.mp4"
    for name in (*names.split(), f"out/{MANIFEST}", "frames/0.png"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    assert clips_in(tmp_path) == [tmp_path / name for name in ("take2.mp4", "take10.MOV", "day/a.mkv", "day/b")]
    for name in ("overlay.mp4", *(f"{n}.png" for n in range(20))):
        (tmp_path / "frames" / name).touch()
    for name in ("frames", "day/b", "take2.mp4", "missing"):
        assert clips_in(tmp_path / name) == [tmp_path / name]


@pytest.mark.parametrize(
    ("clips", "stems"),
    [
        ("/a/one.mp4 /b/two.v2.mp4", "one two.v2"),
        ("/a/video.mp4 /b/Video.mp4 /b/other.mp4", "a_video b_Video other"),
        ("/mon/cam/0.mp4 /tue/cam/0.mp4", "mon_cam_0 tue_cam_0"),
        ("/a/take.mp4 /a/take.mov", "take_mp4 take_mov"),
    ],
)
def test_folders_names_go_in_front_of_stems_that_are_alike(clips, stems):
    assert distinct_stems([Path(clip) for clip in clips.split()]) == stems.split()


words = st.sampled_from(["a", "A", "b", "a_b"])


@given(st.lists(st.tuples(st.lists(words, min_size=1, max_size=3), st.sampled_from([".mp4", ".mov"])), max_size=8))
def test_no_two_clips_get_one_name(clips):
    paths = list({Path("/", *parts).with_suffix(suffix) for parts, suffix in clips})
    assert len({stem.casefold() for stem in distinct_stems(sorted(paths))}) == len(paths)
