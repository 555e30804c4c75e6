from contextlib import closing
from itertools import takewhile

import cv2
import numpy as np
import PIL.Image
import pytest
import trimesh

from rgbtrack.demo.scene import Scene, with_noise
from rgbtrack.demo.shapes import backdrop
from rgbtrack.engine.target import Target
from rgbtrack.export.output import export
from rgbtrack.export.selection import ExportOptions
from rgbtrack.geometry.camera import Camera
from rgbtrack.geometry.transforms import change_between, changed, interpolate
from rgbtrack.hypotheses.findings import SeedKind
from rgbtrack.inputs.media import open_clip
from rgbtrack.project import edits
from rgbtrack.project.document import CameraSource, Seed
from rgbtrack.project.project import Project
from rgbtrack.project.runner import run_plan
from rgbtrack.project.spans import Spans
from rgbtrack.refine.calibration import estimate_optics
from rgbtrack.refine.measuring import measure
from rgbtrack.refine.optics import Optics
from rgbtrack.refine.selected import Selected
from rgbtrack.render.model import Model
from rgbtrack.settings import Settings
from rgbtrack.tracking.results import State
from tests.scenes import CAMERA, CARTON, Footage, drift, errors, painted, plain, read_csv

POSES = drift(16, x=(-0.05, 0.05), turn=(0.3, 1.0), z=(0.5, 0.56))


@pytest.fixture(scope="module")
def footage(tmp_path_factory):
    return Footage(tmp_path_factory.mktemp("turning"), POSES)


@pytest.fixture(scope="module")
def original(footage):
    with footage.project() as project:
        project.save_as(footage.folder / "original.rgbtrack")
        project.track()
        return project.path


@pytest.fixture
def project(original, request):
    with Project.open(original, read_only=True) as project:
        project.save_as(original.with_stem(request.node.name))
        yield project


def test_refined_poses_are_nearer_the_truth_and_within_their_bounds(project, tmp_path):
    export(project, "csv", tmp_path / "refined.csv")
    project.edit(edits.set_settings, Settings(refine=False))
    assert all(task.stored for task in project.plan().tasks)
    project.track()
    export(project, "csv", tmp_path / "selected.csv")
    refined, selected = read_csv(tmp_path / "refined.csv"), read_csv(tmp_path / "selected.csv")
    ours, theirs = (errors([row["pose"] for row in rows], POSES) for rows in (refined, selected))
    assert np.median(ours[:, 0]) < np.median(theirs[:, 0]) / 2
    assert ours[:, 1].max() < 0.4
    bounds = np.array([(row["error_mm"], row["error_deg"]) for row in refined], float)
    assert (ours <= bounds).all()
    assert (bounds < (8, 2)).all()
    assert {row["error_mm"] + row["error_deg"] for row in selected} == {""}


@pytest.mark.parametrize("kind", [SeedKind.PLACED, SeedKind.CONFIRMED])
def test_a_persons_pose_stays_with_a_bound_that_holds_and_does_not_drag_its_neighbours(project, kind):
    given = changed(POSES[8], np.array([0.04, 0, 0, 0.02, 0, 0.05]), CARTON.diameter)
    project.edit(edits.set_seed, 1, 8, Seed.of(given, kind=kind))
    project.track()
    result = project.result(1, 8)
    assert result.state is State.TRACKING
    assert np.array_equal(result.pose, given)
    assert (errors([given], [POSES[8]])[0] <= (result.error_mm, result.error_deg)).all()
    assert (errors(project.tracks[1].poses()[[7, 9]], [POSES[7], POSES[9]]) < (2, 0.3)).all()


def test_a_correction_refines_only_the_frames_up_to_those_that_are_approved(project):
    before, bounds = project.tracks[1].poses(), project.tracks[1].errors()
    project.edit(edits.set_approved, 1, Spans.of(range(8, 10)))
    project.edit(edits.set_seed, 1, 13, Seed.of(POSES[13]))
    assert project.result(1, 12).error_mm is None
    project.track()
    assert np.array_equal(project.tracks[1].poses()[:10], before[:10])
    assert np.array_equal(project.tracks[1].errors()[:10], bounds[:10])
    assert (errors(project.tracks[1].poses(), POSES) <= project.tracks[1].errors()).all()


def test_a_run_that_is_stopped_while_it_refines_ends_the_same(project):
    before = project.tracks[1].poses()
    project.edit(edits.retrack_all)
    with closing(run_plan(project.plan())) as run:
        assert all(map(project.accept, takewhile(lambda progress: not (progress.activity and progress.index > 5), run)))
    assert np.isnan(project.tracks[1].errors()).all()
    project.track()
    assert np.array_equal(project.tracks[1].poses(), before)


@pytest.mark.parametrize("options", [ExportOptions("first-frame"), ExportOptions(smoothing=0.3)])
def test_bounds_grow_with_what_an_export_does_to_the_poses(project, tmp_path, options):
    export(project, "csv", tmp_path / "poses.csv", options)
    rows = read_csv(tmp_path / "poses.csv")
    bounds = np.array([(row["error_mm"], row["error_deg"]) for row in rows], float)
    truth = POSES if options.smoothing else np.linalg.inv(POSES[0]) @ POSES
    assert (errors([row["pose"] for row in rows], truth) <= bounds).all()
    assert (bounds >= project.tracks[1].errors() - 0.006).all()
    assert bounds.sum() > project.tracks[1].errors().sum() + 0.1


def test_an_estimated_scale_widens_the_bounds(project):
    project.edit(edits.set_size, 1, project.document.object(1).units, 1.0001, True)
    project.track()
    assert project.result(1, 5).error_mm > 200


@pytest.mark.parametrize("factor", [0.85, 1.2])
def test_a_guessed_focal_length_is_refined_with_the_poses(tmp_path, factor):
    poses = drift(16, x=(-0.06, 0.06), z=(0.33, 0.38), turn=(0.3, 1.5), tilt=(0.5, -0.2))
    with Footage(tmp_path, poses).project() as project:
        project.edit(edits.set_camera, guess := CAMERA.with_focal(factor), CameraSource.FIELD_OF_VIEW)
        project.save_as(tmp_path / "p.rgbtrack")
        project.track()
    with Project.open(tmp_path / "p.rgbtrack") as project:
        track = project.tracks[1]
        assert project.document.camera.fx == pytest.approx(CAMERA.fx, rel=0.015)
        assert project.document.estimates() == ["focal length from estimate"]
        assert track.where(State.TRACKING).all()
        assert (errors(track.poses(), poses) <= track.errors()).all()
        assert track.errors()[:, 0].min() > 9
        project.undo()
        project.undo()
        assert project.document.camera == guess


@pytest.mark.parametrize("factor", [1.0, 1.08])
def test_an_estimated_focal_length_settles(project, factor):
    project.edit(edits.set_camera, CAMERA.with_focal(factor), CameraSource.ESTIMATE)
    project.edit(edits.retrack_all)
    project.track()
    assert project.document.camera.fx == pytest.approx(CAMERA.fx, rel=0.025)


def test_a_field_of_view_that_the_footage_bears_out_stays(project):
    project.edit(edits.set_camera, CAMERA, CameraSource.FIELD_OF_VIEW)
    calibrated = project.tracks[1].errors()
    project.edit(edits.retrack_all)
    project.track()
    assert (project.document.camera, project.document.camera_source) == (CAMERA, CameraSource.FIELD_OF_VIEW)
    assert (project.tracks[1].errors()[:, 0] > 2 * calibrated[:, 0]).all()


def test_an_approved_frame_keeps_a_guessed_focal_length_and_its_wide_bounds(project):
    project.edit(edits.set_camera, guess := CAMERA.with_focal(1.1), CameraSource.FIELD_OF_VIEW)
    project.edit(edits.set_seed, 1, 0, project.document.object(1).seeds[0].but(kind=SeedKind.CONFIRMED))
    project.track()
    assert project.document.camera == guess
    assert (errors(project.tracks[1].poses(), POSES) <= project.tracks[1].errors()).all()


def test_depth_still_sets_the_distance(project, footage, tmp_path):
    for file in (footage.folder / "depth").iterdir():
        PIL.Image.fromarray(np.rint(np.array(PIL.Image.open(file)) * 1.03).astype(np.uint16)).save(tmp_path / file.name)
    project.edit(edits.set_depth, tmp_path)
    project.track()
    assert np.allclose(project.tracks[1].poses()[:, 2, 3] / np.array(POSES)[:, 2, 3], 1.028, atol=0.006)


def test_a_finger_that_moves_over_the_object_is_left_out_of_its_masks(tmp_path):
    def finger(index):
        return cv2.line(np.zeros((300, 400), np.uint8), (150 + 4 * index, 300), (172 + 3 * index, 150), 1, 15) > 0

    def cover(index, image):
        image[finger(index)] = (205, 150, 125)

    footage = Footage(tmp_path / "clip", POSES, alter=cover)
    with footage.project(mask=footage.mask(0) & ~finger(0)) as project:
        project.track()
        export(project, "masks", tmp_path / "masks")
    for index in range(len(POSES)):
        ours, whole = np.array(PIL.Image.open(tmp_path / f"masks/{index:04d}.png")) > 0, footage.mask(index)
        covered, shown = whole & finger(index), whole & ~finger(index)
        assert (ours & covered).sum() < 0.12 * covered.sum()
        assert (ours & shown).sum() > 0.9 * (ours | shown).sum()


def filmed(folder, mesh, poses, gamma=1.0, blur=0.6, shutter=0.0, camera=CAMERA):
    """By a camera that blurs that power of the levels. Returns the clip, and its true poses as `Selected`."""
    fine = camera.resized(3 * camera.width, 3 * camera.height)
    scene, selected = Scene(fine, backdrop(fine.width, fine.height) // 3, [mesh]), []
    for n, (before, pose, after) in enumerate(zip(poses, poses[1:], poses[2:], strict=False)):
        instants = [interpolate(pose, after, t * shutter) for t in np.linspace(-0.4, 0.4, 5)] if shutter else [pose]
        light = np.mean([(scene.picture([instant])[0] / np.float32(255)) ** gamma for instant in instants], axis=0)
        light = cv2.GaussianBlur(cv2.resize(light, (camera.width, camera.height), interpolation=3), (0, 0), blur)
        PIL.Image.fromarray(with_noise(255 * light ** (1 / gamma), 1, n)).save(folder / f"{n}.png", compress_level=1)
        selected.append(Selected(n, pose, change_between(before, after, mesh.diameter) / 2, n > 0, None, None))
    return open_clip(folder), selected


@pytest.mark.parametrize(("gamma", "blur", "shutter"), [(1.0, 0.7, 0.0), (2.2, 1.2, 0.6)])
def test_the_optics_are_estimated_from_the_clip(tmp_path, gamma, blur, shutter):
    camera, poses = Camera(400, 400, 99.5, 74.5, 200, 150), drift(10, x=(-0.04, 0.04), turn=(0.3, 1.2))
    clip, selected = filmed(tmp_path, mesh := plain(CARTON), poses, gamma, blur, shutter, camera)
    optics = estimate_optics(Target.of(Model(mesh), camera, Settings()), clip, selected, Optics())
    assert (optics.gamma, optics.blur) == pytest.approx((gamma, blur), abs=0.3)
    assert optics.shutter == pytest.approx(shutter, abs=0.2)


def test_print_that_the_file_lacks_ties_the_spin_of_a_can(tmp_path):
    shape = trimesh.creation.cylinder(0.04, 0.1, sections=64).subdivide_to_size(0.004)
    can = painted(shape, (np.sin(shape.vertices @ np.random.default_rng(0).normal(0, 250, (3, 3))) + 1.3) * 100)
    camera, poses = Camera(400, 400, 99.5, 74.5, 200, 150), drift(4, tilt=(1.2, 1.2), turn=(0, 0.1), z=(0.4, 0.4))
    clip, (first, second) = filmed(tmp_path, can, poses, camera=camera)
    spin = np.append(0.02 * second.pose[:3, 2], np.zeros(3))
    off = Selected(1, changed(second.pose, spin, can.diameter), second.velocity, True, None, None)
    key, frame = measure(Target.of(Model(plain(can)), camera, Settings()), clip, [first, off], Optics(1.0))

    def spin_left(pose):
        left = change_between(pose @ np.linalg.inv(key.pose), second.pose @ np.linalg.inv(first.pose), 1)[:3]
        return abs(left @ second.pose[:3, 2])

    information = frame.tie.information[:6, :6] + frame.picture.information[:6, :6]
    change = np.linalg.solve(information, frame.tie.pull[:6] + frame.picture.pull[:6])
    assert spin_left(frame.pose) > 0.015
    assert spin_left(changed(frame.pose, change, can.diameter)) < spin_left(frame.pose) / 3
