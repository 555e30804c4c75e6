"""Small ONNX graphs with the real signatures stand in for the networks, and compute known answers from their inputs."""

import math
import os

import numpy as np
import onnx
import onnx.parser
import onnxruntime
import pytest

from rgbtrack.demo.scene import Scene
from rgbtrack.demo.shapes import backdrop
from rgbtrack.engine.seam import Effort
from rgbtrack.engine.target import Target
from rgbtrack.errors import ModelUnavailableError
from rgbtrack.geometry.camera import Camera
from rgbtrack.geometry.frame import Frame
from rgbtrack.geometry.mesh import Mesh
from rgbtrack.geometry.transforms import rotation_from_vector
from rgbtrack.render.model import Model
from rgbtrack.settings import Settings
from rgbtrack_foundationpose.networks import Network
from tests.scenes import CAMERA, CARTON, Footage, drift, gap, pose, read_csv

# A square whose diameter is 0.2 m, at 0.6 m: the refiner's crop is 240 pixels wide, and the scorer's 220.
HALF = 0.1 / math.sqrt(2)
SQUARE = Mesh(
    HALF * np.array([(-1.0, -1, 0), (1, -1, 0), (1, 1, 0), (-1, 1, 0)]),
    np.int32([(2, 1, 0), (3, 2, 0)]),
    np.float32([(51, 102, 255)] * 4),
)
LENS = Camera(600, 600, 320, 240, 640, 480)
AHEAD = pose(0, 0, 0.6, 0, 0)
RAMPS = np.dstack(
    [np.tile(np.arange(640) // 4, (480, 1)), np.tile(np.arange(480)[:, None] // 2, 640), np.full((480, 640), 51)]
).astype(np.uint8)


def save(folder, refiner, scorer, isaac=False):
    """Each body sees `a` and `b` as N×6×160×160, whatever the file's own names and layout."""
    names, shape, order = (
        (("input1", "input2"), "160,160,6", "0,3,1,2") if isaac else (("inputA", "inputB"), "6,160,160", "0,1,2,3")
    )
    files = ("refine_model.onnx", "score_model.onnx") if isaac else ("refiner_net.onnx", "score_net.onnx")
    for file, outputs, body in zip(
        files, ("float[N,3] trans, float[N,3] rot", "float[N,1] score_logit"), (refiner, scorer), strict=True
    ):
        text = f"""<ir_version: 9, opset_import: ["": 17]>
            net (float[N,{shape}] {names[0]}, float[N,{shape}] {names[1]}) => ({outputs}) {{
            a = Transpose<perm=[{order}]>({names[0]})
            b = Transpose<perm=[{order}]>({names[1]})
            {body} }}"""
        onnx.save(onnx.parser.parse_model(text), folder / file)
    return Settings(engine="foundationpose", foundationpose_model=str(folder))


def part(name, source, starts, ends):
    """The mean of each channel of a block of channels, rows and columns."""
    return f"""{name}_s = Constant<value_ints={list(starts)}>()
        {name}_e = Constant<value_ints={list(ends)}>()
        {name}_a = Constant<value_ints=[1,2,3]>()
        {name}_p = Slice({source}, {name}_s, {name}_e, {name}_a)
        {name} = ReduceMean<axes=[2,3], keepdims=0>({name}_p)
        """


def pixel(name, source, channel, row, column, count=3):
    return part(name, source, (channel, row, column), (channel + count, row + 1, column + 1))


def engine_and_view(settings, depth=None):
    target = Target.of(Model(SQUARE), LENS, settings)
    return target.engine, target.observe(Frame(0, 0, RAMPS, depth), AHEAD)


@pytest.mark.parametrize("isaac", [False, True])
@pytest.mark.parametrize(
    ("probe", "expected"),
    [
        (("a", 0, 80, 80), (0.26, 0.52, 1.0)),  # albedo × 1.3, clipped
        (("a", 0, 80, 130), (0, 0, 0)),
        (("a", 3, 60, 120), (0.6, -0.3, 0)),  # 40 and −20 crop pixels of 1.5 mm, over the radius
        (("a", 3, 5, 5), (0, 0, 0)),
        (("b", 0, 40, 120), (95 / 255, 90 / 255, 0.2)),  # the picture at x = 200 + 180, y = 120 + 60
        (("b", 3, 80, 80), (0, 0, 0)),
    ],
)
def test_the_refiners_inputs_and_how_its_outputs_are_applied(tmp_path, isaac, probe, expected):
    settings = save(tmp_path, pixel("trans", *probe) + "rot = Neg(trans)", pixel("score_logit", "a", 0, 0, 0, 1), isaac)
    engine, view = engine_and_view(settings)
    [moved] = engine.refine(view, [AHEAD], Effort.FOLLOW)
    assert np.allclose(moved[:3, 3] - AHEAD[:3, 3], np.multiply(expected, 0.1), atol=3e-4)
    assert np.allclose(moved[:3, :3], rotation_from_vector(np.tanh(expected) * math.radians(20)), atol=2e-3)


def test_the_turn_is_applied_on_the_cameras_side(tmp_path):
    engine, view = engine_and_view(
        save(tmp_path, pixel("rot", "b", 0, 40, 120) + "trans = Sub(rot, rot)", pixel("score_logit", "a", 0, 0, 0, 1))
    )
    tilted = pose(0, 0, 0.6, 0.7, 0.4)
    turn = rotation_from_vector(np.tanh([95 / 255, 90 / 255, 0.2]) * math.radians(20))
    assert np.allclose(engine.refine(view, [tilted], Effort.FOLLOW)[0][:3, :3], turn.T @ tilted[:3, :3], atol=2e-3)


@pytest.mark.parametrize(
    ("channel", "depth", "expected"), [(3, 0.66, 0.605), (5, 0.66, 0.6), (5, 0.9, 0), (3, 0.9, 0.825), (3, 0.09, 0)]
)
def test_the_scorers_crop_and_observed_points(tmp_path, channel, depth, expected):
    engine, view = engine_and_view(
        save(
            tmp_path, pixel("trans", "a", 0, 0, 0) + "rot = Neg(trans)", pixel("score_logit", "b", channel, 80, 120, 1)
        ),
        np.full((480, 640), depth, np.float32),
    )
    assert engine.score(view, [AHEAD], Effort.FINE) == pytest.approx([expected], abs=1e-3)


def test_the_scorer_sees_all_hypotheses_at_once(tmp_path):
    scorer = pixel("red", "a", 0, 80, 80, 1) + "total = ReduceSum(red)\nscore_logit = Add(red, total)"
    engine, view = engine_and_view(save(tmp_path, pixel("trans", "a", 0, 0, 0) + "rot = Neg(trans)", scorer))
    assert engine.score(view, [AHEAD] * 70, Effort.FINE) == pytest.approx([0.26 * 71] * 70, abs=0.01)


def test_a_whole_run_follows_what_the_refiner_says(tmp_path, run):
    # It reports how far the warm-coloured pixels of B lie from those of A, in the units of A's points.
    def centre(name):
        return f"""{name}_r, {name}_g, {name}_b, {name}_x, {name}_y, {name}_z = Split<axis=1>({name})
            {name}_d = Sub({name}_r, {name}_b)
            {name}_t = Greater({name}_d, least)
            {name}_w = Cast<to=1>({name}_t)
            {name}_m = Mul({name}_w, grid)
            {name}_s = ReduceMean<axes=[2,3], keepdims=0>({name}_m)
            {name}_n = ReduceMean<axes=[2,3], keepdims=0>({name}_w)
            {name}_c = Div({name}_s, {name}_n)
            """

    grid = np.concatenate([np.indices((160, 160))[::-1] * 1.2 / 80, np.zeros((1, 160, 160))]).round(4).ravel().tolist()
    constants = (
        f"least = Constant<value_float=0.05>()\ngrid = Constant<value=float[1,3,160,160] {{{str(grid)[1:-1]}}}>()\n"
    )
    save(
        tmp_path,
        constants + centre("a") + centre("b") + "trans = Sub(b_c, a_c)\nrot = Sub(trans, trans)",
        pixel("score_logit", "a", 0, 0, 0, 1),
    )
    truth = drift(8, x=(-0.02, 0.03), y=(0.02, -0.02))
    Footage(tmp_path, truth)
    np.savetxt(tmp_path / "pose.txt", truth[0])
    options = ("--engine", "foundationpose", "--foundationpose-model", tmp_path, "--preset", "paper")
    assert run("track", tmp_path, "--pose", tmp_path / "pose.txt", *options, "-o", tmp_path / "poses.csv")[0] == 0
    last = read_csv(tmp_path / "poses.csv")[-1]
    assert last["state"] == "tracking"
    assert gap(last["pose"], truth[-1]) < 0.03


def test_missing_weights_are_explained_and_no_other_engine_steps_in(tmp_path, run):
    Footage(tmp_path, [pose()])
    status, _, message = run(
        "track", tmp_path, "--engine", "foundationpose", "--foundationpose-model", tmp_path, "-o", tmp_path / "p.csv"
    )
    assert status == 2
    assert "huggingface.co/nvidia/foundationpose" in message
    assert not (tmp_path / "p.csv").exists()


def test_the_real_weights_improve_and_rank_poses():
    source = os.environ.get("RGBTRACK_FOUNDATIONPOSE", Settings().foundationpose_model)
    try:
        target = Target.of(Model(CARTON), CAMERA, Settings(engine="foundationpose", foundationpose_model=source))
    except ModelUnavailableError as error:
        pytest.skip(str(error))
    start = pose(0.01, -0.01, 0.57, 0.7, 0.25)
    view = target.observe(Frame(0, 0, Scene(CAMERA, backdrop(400, 300), [CARTON]).picture([pose()])[0]), start)
    assert gap(target.engine.refine(view, [start], Effort.FINE)[0], pose()) < gap(start, pose()) / 2
    assert np.argmax(target.engine.score(view, [pose(turn=2), pose(), pose(roll=3)], Effort.FINE)) == 1


def identity_networks(folder):
    means = part("m", "a", (0, 0, 0), (3, 160, 160))
    return save(
        folder, f"{means} trans = Identity(m) rot = Identity(m)", part("score_logit", "a", (0, 0, 0), (1, 160, 160))
    )


@pytest.mark.filterwarnings("ignore:Specified provider")
@pytest.mark.parametrize("device", ["auto", "cuda"])
def test_a_gpu_that_does_not_start_is_not_replaced_by_the_cpu(tmp_path, monkeypatch, device):
    """The CPU build stands in for one whose CUDA libraries are missing: it too drops the provider."""
    asked, real = [], onnxruntime.InferenceSession
    offered = ["TensorrtExecutionProvider", "CUDAExecutionProvider", "CPUExecutionProvider"]
    monkeypatch.setattr(onnxruntime, "get_available_providers", lambda: offered)
    monkeypatch.setattr(
        onnxruntime, "InferenceSession", lambda *a, **k: asked.append(k) or real(*a, providers=offered[2:])
    )
    identity_networks(tmp_path)
    with pytest.raises(ModelUnavailableError, match="cannot start its CUDA"):
        Network(tmp_path / "refiner_net.onnx", device)
    assert (asked[0]["providers"][0][0], asked[0]["enable_fallback"]) == ("CUDAExecutionProvider", False)


def test_a_fixed_batch_is_refused_on_loading(tmp_path):
    identity_networks(tmp_path)
    model = onnx.load(path := tmp_path / "refiner_net.onnx")
    model.graph.input[0].type.tensor_type.shape.dim[0].dim_value = 1
    onnx.save(model, path)
    with pytest.raises(ModelUnavailableError, match="fixed batch of 1"):
        Network(path, "cpu")
