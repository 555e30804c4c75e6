"""With the real weights, which are downloaded on first use."""

import json
import socket

import pytest

from rgbtrack.demo.clip import CAMERA
from rgbtrack.errors import ModelUnavailableError
from rgbtrack.inputs.clip import read_frame, walk
from rgbtrack.inputs.mask import read_mask
from rgbtrack.inputs.media import open_clip
from rgbtrack.segment.sam2 import Prompt, Segmenter, load_sam2
from rgbtrack.segment.sam2_memory import Sam2MaskTracker
from rgbtrack.settings import Settings
from rgbtrack.verify.features import load_dinov2


@pytest.fixture(scope="module")
def first(demo):
    return read_frame(open_clip(demo / "video.mp4"), 0), read_mask(demo / "mask.png", CAMERA.width, CAMERA.height)


def test_a_click_or_a_box_gives_the_whole_object_first(first):
    frame, truth = first
    segmenter = Segmenter(frame, Settings())
    clicked = segmenter.candidates(Prompt(include=((110, 240),)))
    assert len(clicked) > 1
    assert clicked[0].overlap(truth) > 0.85
    assert segmenter.candidates(Prompt(box=tuple(truth.corners[(0, 2), :].ravel())))[0].overlap(truth) > 0.85
    without = segmenter.candidates(Prompt(include=((110, 200),), exclude=((110, 290),)))[0].to_mask(640, 480)
    assert without[200, 110]
    assert not without[290, 110]


def test_a_model_that_cannot_be_had_is_explained(first, tmp_path):
    with pytest.raises(ModelUnavailableError, match="A mask file works without it"):
        Segmenter(first[0], Settings(sam2_model=str(tmp_path)))


def test_a_cached_model_does_not_wait_for_the_network(first, monkeypatch):
    def refuse(*_):
        pytest.fail("it went to the network")

    Segmenter(first[0], Settings())
    load_dinov2(Settings().dinov2_model, "cpu")
    load_sam2.cache_clear()
    monkeypatch.setattr(socket.socket, "connect", refuse)
    monkeypatch.setattr(socket.socket, "send", refuse)
    assert Segmenter(first[0], Settings())
    assert load_dinov2(Settings().dinov2_model, "cpu")


def test_the_memory_follows_the_object_in_bounded_space(demo, first):
    tracker = Sam2MaskTracker(Settings())
    tracker.learn(*first)
    masks = [
        tracker.find(frame, first[1])
        for frame in walk(open_clip(demo / "video.mp4"), range(1, 20))
        if frame.index % 3 == 1
    ]
    assert masks[-1].corners[0, 0] > first[1].corners[0, 0] + 40
    assert 0.7 < masks[-1].area / first[1].area < 1.3
    assert tracker.remembered_frames == 3


@pytest.mark.parametrize("name", ["toy_block_1222", "toy_arch_1222"])
def test_a_small_toy_comes_first_wherever_it_is_clicked(data, name):
    folder = data / "wild" / name
    frame, truth = (
        read_frame(open_clip(data / "wild/toy_block_1222/video.mp4"), 0),
        read_mask(folder / "mask.png", 640, 480),
    )
    segmenter, (x, y) = Segmenter(frame, Settings()), json.loads((folder / "sequence.json").read_text())["click"]
    for shift in (0, 0.4, -0.7, 2):
        assert segmenter.candidates(Prompt(include=((x + shift, y - shift),)))[0].overlap(truth) > 0.85
