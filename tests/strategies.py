"""Inputs for property tests."""

import numpy as np
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from rgbtrack.geometry.camera import Camera
from rgbtrack.geometry.transforms import make_pose

generators = st.integers(0, 2**32 - 1).map(np.random.default_rng)
rotations = generators.map(lambda random: Rotation.random(rng=random).as_matrix())
poses = st.builds(make_pose, rotations, st.tuples(st.floats(-0.1, 0.1), st.floats(-0.1, 0.1), st.floats(0.4, 1.0)))
cameras = st.builds(
    Camera,
    st.floats(500, 900),
    st.floats(500, 900),
    st.floats(300, 340),
    st.floats(220, 260),
    st.just(640),
    st.just(480),
    st.just(())
    | st.tuples(
        st.floats(-0.15, 0.2), st.floats(0, 0.1), st.floats(-0.004, 0.004), st.floats(-0.004, 0.004), st.just(0.0)
    ),
)
fisheyes = st.builds(
    Camera,
    st.floats(330, 400),
    st.floats(330, 400),
    st.floats(300, 340),
    st.floats(220, 260),
    st.just(640),
    st.just(480),
    st.tuples(st.floats(-0.05, 0.1), st.floats(0, 0.05), st.floats(-0.005, 0.01), st.floats(0, 0.005)),
    st.just(True),
)


@st.composite
def saved(draw, lines, comments=True):
    """The bytes of a text file as an editor or a person may leave it."""
    filler = ["", "  ", *(["# a note: 1, 2, 3"] if comments else [])]
    noisy = [entry for line in lines for entry in (*draw(st.lists(st.sampled_from(filler), max_size=1)), line)]
    ending = draw(st.sampled_from(["\n", "\r\n"]))
    return (ending.join(noisy) + ending * draw(st.integers(0, 2))).encode(draw(st.sampled_from(["utf-8", "utf-8-sig"])))


def saved_rows(rows):
    """The same for rows of numbers, with any separator."""
    separators = st.sampled_from([" ", "\t", ",", ", ", "   ", ";"])
    return separators.flatmap(
        lambda between: saved([between.join(repr(float(value)) for value in row) for row in rows])
    )
