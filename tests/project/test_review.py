"""The review list reads only stored results, so these are made of numbers."""

import json

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from rgbtrack.geometry.units import Units
from rgbtrack.project.document import TrackedObject
from rgbtrack.project.media import Media
from rgbtrack.project.review import Reason, jumps, review, unbroken_around
from rgbtrack.project.spans import Spans
from rgbtrack.project.track import Track
from rgbtrack.tracking.results import IDENTITY, IN_VIEW, RIVAL, SHARPNESS, Check, Result, State
from tests.scenes import pose

LETTERS = {
    ".": (State.TRACKING, 0.999, {}),
    "f": (State.TRACKING, 0.999, {}),  # flipped
    "r": (State.RECOVERING, 0.6, {}),
    "b": (State.RECOVERING, 0.6, {SHARPNESS: 0.3}),
    "h": (State.RECOVERING, 0.6, {IN_VIEW: 0.5}),
    "v": (State.RECOVERING, 0.5, {RIVAL: 0.5}),
    "c": (State.RECOVERING, 0.5, {IDENTITY: 0.5}),
    "l": (State.LOST, 0.0, {}),
    "_": (State.LOST, 0.0, {IN_VIEW: 0.0}),
}


def track_of(letters, **marks):
    """A space is a frame that is still to be tracked."""
    thing = TrackedObject.model_construct(id=1, name="part", colour="#000000", mesh=Media, units=Units.METRES, **marks)
    track = Track(thing, len(letters))
    for frame, letter in enumerate(letters):
        if letter != " ":
            state, confidence, values = LETTERS[letter]
            checks = tuple(Check(name, value, 0) for name, value in ({IN_VIEW: 1, SHARPNESS: 1} | values).items())
            own = None if state is State.LOST else pose(roll=3 * (letter == "f"))
            track.put(1, Result(frame, state, confidence, own, checks=checks), settled=True)
    return track


def listed(letters, **marks):
    return [(d.frames[0], d.frames[-1], d.reason, d.frame) for d in review({1: track_of(letters, **marks)})]


def test_the_most_doubt_that_can_be_mended_comes_first():
    assert listed("..rrr......____________________......vvvvvvv......ccccc......ll..  ") == [
        (37, 43, Reason.RIVAL, 40),
        (50, 54, Reason.COPY, 52),
        (2, 4, Reason.WEAK, 3),
        (61, 62, Reason.LOST, 61),
        (11, 30, Reason.UNSEEN, 20),
        (65, 66, Reason.OPEN, 65),
    ]


def test_the_frame_to_mend_is_sharp_and_in_view():
    assert listed("..bbbbbbrb..")[0][3] == 8
    assert listed("..hrhhhhhh..")[0][2:] == (Reason.COVERED, 3)


def test_a_few_held_frames_do_not_part_a_doubt_and_a_hidden_stretch_takes_its_fringe():
    assert [entry[:3] for entry in listed("rrr..rrr......h_____h..")] == [(0, 7, Reason.WEAK), (14, 20, Reason.UNSEEN)]


def test_a_flip_among_tracking_frames_is_listed_until_it_is_approved():
    letters = "......ffffff__...."
    assert [entry[:3] for entry in listed(letters)] == [(5, 6, Reason.JUMP), (12, 13, Reason.UNSEEN)]
    assert listed(letters, approved=Spans.of(range(5, 7)), absent=Spans.of(range(12, 14))) == []
    assert [unbroken_around(track_of(letters), n) for n in (0, 8, 17)] == [range(6), range(6, 12), range(14, 18)]


def test_a_fast_steady_spin_is_no_jump():
    track = track_of("." * 12)
    track.fill(Result(n, State.TRACKING, 1.0, pose(roll=n)) for n in range(12))
    assert not len(jumps(track))


@given(st.text([*LETTERS, " "], min_size=1, max_size=40))
def test_every_frame_that_is_not_held_is_listed_and_no_entry_begins_on_a_held_one(letters):
    track, covered = track_of(letters), np.zeros(len(letters), bool)
    doubts = review({1: track})
    for doubt in doubts:
        covered[doubt.frames] = True
        assert doubt.frame in doubt.frames
        ends = doubt.frames[0], doubt.frame, doubt.frames[-1]
        assert doubt.reason is Reason.JUMP or State.TRACKING not in map(track.state, ends)
    assert covered[~track.where(State.TRACKING)].all()
    assert [doubt.worth for doubt in doubts] == sorted((doubt.worth for doubt in doubts), reverse=True)


def test_inspect_gives_the_list(tracked, run):
    entries = json.loads(run("inspect", tracked, "--json")[1])["review"]
    assert {tuple(entry) for entry in entries} == {("object", "first", "last", "reason", "frame")}
    [hidden] = [entry for entry in entries if entry["first"] <= 60 <= entry["last"]]
    assert (hidden["object"], hidden["reason"]) == (1, "it was not seen")
    assert f"Look at frame {hidden['frame']}." in run("inspect", tracked)[1]
