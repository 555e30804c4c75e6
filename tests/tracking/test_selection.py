"""Selection looks at no picture, so these clips are made of numbers."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rgbtrack.engine.target import Target
from rgbtrack.hypotheses.copies import with_crossings_doubted
from rgbtrack.hypotheses.findings import Candidate, Finding, SeedKind, Sighting
from rgbtrack.project.rows import finding_from_text, finding_to_text
from rgbtrack.render.model import Model
from rgbtrack.settings import Settings
from rgbtrack.tracking.context import CONTEXT
from rgbtrack.tracking.selection import Selector
from rgbtrack.verify.measurements import as_row
from rgbtrack.verify.verifier import INPUTS, Scorer, Verifier, load_verifier, with_leads
from tests.scenes import CAMERA, CARTON, pose

TARGET = Target.of(Model(CARTON), CAMERA, Settings())
POSES = pose(), pose(roll=3)
SHADING = Scorer(("shading",), np.zeros(1), np.full(1, 3), np.full(1, 3), 0)
VERIFIER = Verifier(SHADING, SHADING, Scorer(CONTEXT, *np.array([0, 1, 0])[:, None] * np.ones(len(CONTEXT)), 20))


def clip(odds, cuts=()):
    """Each frame's log-odds for the upright pose and for the flipped one. None is no candidate."""
    findings = []
    for frame, pair in enumerate(odds):
        finding = Finding(Sighting(frame, frame / 30, 1, True, b"mask", cut=float(frame in cuts)))
        for which, value in enumerate(pair):
            if value is not None:
                row = as_row({"shading": value, "overlap": 1, "visible share": 1, "firmness": 6})
                finding = finding.with_candidate(TARGET, Candidate((0, which), "test", POSES[which], row))
        findings.append(finding)
    return findings


def held(findings, kinds=None, persons=(), verifier=VERIFIER):
    choices = Selector(TARGET, kinds or {}, persons).select(findings, verifier)
    return [
        finding.candidates[choice.index].hypothesis[1] if choice and choice.confidence >= 0.8 else None
        for finding, choice in zip(findings, choices, strict=True)
    ]


def test_a_late_frame_settles_early_ones():
    assert held(clip([(4, 4)] * 6)) == [None] * 6
    assert held(clip([(4, 4)] * 6 + [(-4, 9)])) == [1] * 7


def test_the_best_of_several_poor_poses_is_not_believed():
    assert held(clip([(-2, -9)] * 6)) == [None] * 6


@pytest.mark.parametrize(("distance", "visible", "is_held"), [(1.6, 1.0, True), (0.55, 0.5, True), (1.6, 0.5, False)])
def test_a_far_object_that_is_partly_hidden_does_not_tell_its_distance(distance, visible, is_held):
    row = as_row({"shading": 7, "overlap": 1, "visible share": visible, "firmness": 6})
    candidate = Candidate((0, 0), "test", pose(z=distance), row)
    findings = [finding.with_candidate(TARGET, candidate) for finding in clip([()] * 4)]
    assert held(findings) == [0 if is_held else None] * 4


def test_a_jump_is_not_believed_unless_the_footage_is_cut():
    odds = [(7, None)] * 4 + [(None, 7)] * 4
    assert None in held(clip(odds))[3:5]
    assert held(clip(odds, cuts=[4])) == [0] * 4 + [1] * 4


@given(st.lists(st.tuples(*[st.none() | st.floats(-12, 12)] * 2), min_size=2, max_size=12))
def test_two_neighbours_are_never_both_held_across_a_flip(odds):
    found = held(clip(odds))
    assert all({*found[n : n + 2]} != {0, 1} for n in range(len(found)))


def test_a_confirmed_frame_never_yields():
    assert held(clip([(-9, 9)] * 5), {2: SeedKind.CONFIRMED})[2] == 0
    assert held(clip([(-9, 9)] * 5), {2: SeedKind.PLACED}) == [1, 1, None, 1, 1]


def test_a_persons_pose_outweighs_a_slight_lasting_lead_and_no_clear_one():
    placed = {10: SeedKind.PLACED}
    assert held(clip([(3, 4)] * 21), placed)[0] == 1
    assert held(clip([(3, 4)] * 21), placed, placed) == [0] * 21
    assert held(clip([(-9, 9)] * 21), placed, placed) == [1] * 10 + [None] + [1] * 10


def test_a_persons_pose_vouches_for_near_frames_and_further_between_two():
    unsure, findings = replace(VERIFIER, chosen=replace(VERIFIER.chosen, bias=0)), clip([(4, None)] * 30, cuts=[28])
    one, two = (dict.fromkeys(frames, SeedKind.CONFIRMED) for frames in ([12], [2, 26]))
    assert held(findings, one, (), unsure).count(0) == 1
    near = held(findings, one, one, unsure)
    assert near[9:16] == [0] * 7
    assert near[:6] + near[19:] == [None] * 17
    assert held(findings, two, two, unsure) == [0] * 28 + [None] * 2


def test_a_finding_is_stored_to_the_bit():
    [finding] = clip([(0.1, 1 / 3)])
    again = finding_from_text(finding_to_text(finding := finding.with_identity(0, {(0, 1)})))
    assert again.sighting == finding.sighting
    assert [candidate.identity for candidate in again.candidates] == [1, 0]
    for part in ("inputs", "poses", "distances"):
        assert np.array_equal(getattr(again, part), getattr(finding, part), equal_nan=True)


@pytest.mark.parametrize("grade", ["networks", "masks", "no model"])
def test_the_shipped_weights_are_for_the_measurements_that_are_made(grade):
    verifier = load_verifier(grade)
    assert {*verifier.key.names, *verifier.between.names} <= {*INPUTS}
    assert verifier.chosen.names == CONTEXT
    assert ("features, against the best" in verifier.key.names) == (grade == "networks")


def test_what_is_named_against_a_pose_was_measured():
    row = as_row({"likeness, loosely": 9, "firmness": 6})
    inputs = with_leads(row[None])[0]
    name, value, _ = load_verifier("networks").weakest(inputs, has_won=True)
    assert (name, value) in {("likeness, loosely", 9), ("firmness", 6)}


def test_a_follower_that_was_beside_the_held_object_is_in_doubt_until_a_mask_bears_it_out():
    findings = []
    for frame, outside in enumerate([(0, 1), None, None, (0.3, 0.8), None, (0.3, 0.1), None]):
        finding = Finding(Sighting(frame, frame / 30, 1, bool(outside)))
        for which in (0, 1):
            masked = {"overlap": 1 - outside[which], "mask outside": outside[which]} if outside else {}
            row = as_row({"shading": 4} | masked)
            finding = finding.with_candidate(TARGET, Candidate((0, which), "test", POSES[which], row))
        findings.append(finding)
    identities = np.array([[c.identity for c in f.candidates] for f in with_crossings_doubted(findings, VERIFIER)])
    assert identities.T.tolist() == [[1] * 7, [0.5] * 5 + [1] * 2]
