"""Projects whose results are their true poses, so that nothing need be tracked."""

import json
import shutil

import cv2
import numpy as np
import PIL.Image
import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st
from pycocotools import mask as rle
from pycocotools.coco import COCO

from rgbtrack.errors import InputError
from rgbtrack.export.coco import run_lengths
from rgbtrack.export.splitting import validation_clips
from rgbtrack.export.yolo import one_polygon
from rgbtrack.geometry.region import Region
from rgbtrack.project import edits
from rgbtrack.project.document import CameraSource, Search
from rgbtrack.project.project import Project
from rgbtrack.project.spans import Spans
from rgbtrack.tracking.results import Result, State
from tests.scenes import CAMERA, CARTON, Footage, box, drift, painted
from tests.strategies import generators

BLOCK = box(0.06, 0.05, 0.04)
FINGER = slice(140, 152)
STATES = {"t": State.TRACKING, "p": State.PLACED, "r": State.RECOVERING, "l": State.LOST}


def shown(footage, frame, which):
    mask = footage.mask(frame, which)
    mask[FINGER] = False
    return mask


def saved(path, footage, **states):
    """A letter for each frame of each named object: see `STATES`; a for absent, and - for pending."""
    with Project.create(footage.folder / "rgb") as project:
        project.edit(edits.set_camera, CAMERA)
        for id, (name, letters) in enumerate(states.items(), 1):
            which = int(name == "block" and len(footage.meshes) > 1)
            footage.meshes[which].to_trimesh().export(file := footage.folder / f"{name}.glb")
            project.edit(edits.add_object, file)
            results = []
            for n, letter in enumerate(letters):
                mask = Region.from_mask(shown(footage, n, which)).pack() if letter == "t" else None
                pose, share = None if letter == "l" else footage.tracks[which][n], float(letter == "t")
                if letter in STATES:
                    results.append(Result(n, STATES[letter], 1, pose, share, mask, error_mm=2.0, error_deg=1.0))
            project.overwrite("tracking", id, results, lambda document: document)
            for n in (n for n, letter in enumerate(letters) if letter == "a"):
                project.edit(edits.set_absent, id, range(n, n + 1))
        project.save_as(path)
    return path


@pytest.fixture(scope="module")
def footage(tmp_path_factory):
    folder, tracks = tmp_path_factory.mktemp("clips"), (drift(8, x=(-0.1, -0.08)), drift(8, x=(0.1, 0.12)))
    return [Footage(folder / str(room), *tracks, meshes=[CARTON, BLOCK], room=room) for room in range(3)]


@pytest.fixture
def projects(footage, tmp_path):
    return [
        saved(tmp_path / "one.rgbtrack", footage[0], carton="ttrttttt", block="tttlap-t"),
        saved(tmp_path / "two é.rgbtrack", footage[1], block="tttttttt", milk="tttttttt"),
        saved(tmp_path / "three.rgbtrack", footage[2], carton="tatttttt", block="tatttttt"),
    ]


def overlap(a, b):
    return (a & b).sum() / (a | b).sum()


def test_coco_has_every_label_of_a_picture_or_leaves_it_out(run, projects, footage, tmp_path):
    status, _, summary = run("export", *projects, "--format", "coco", "-o", out := tmp_path / "set")
    assert status == 0
    coco = COCO(out / "instances_train.json")
    assert {id: category["name"] for id, category in coco.cats.items()} == {1: "carton", 2: "block"}
    labels = {image["file_name"]: coco.imgToAnns[id] for id, image in coco.imgs.items()}
    first = {int(name[-10:-4]): [a["category_id"] for a in own] for name, own in labels.items() if "/one_" in name}
    assert first == {0: [1, 2], 1: [1, 2], 4: [1], 5: [1], 7: [1, 2]}
    assert labels["images/train/three_000001.jpg"] == []
    for words in ("21 pictures from 3", "1 left out: an object is still", "in doubt", "lost", "2.0 to 2.0 mm"):
        assert words in summary
    assert summary.strip() in (out / "summary.txt").read_text(encoding="utf-8")
    assert PIL.Image.open(out / "contact_sheet.jpg").width > 1000
    for annotation in labels[name := "images/train/two_é_000003.jpg"]:
        mask = coco.annToMask(annotation) > 0
        assert overlap(mask, shown(footage[1], 3, annotation["category_id"] - 1)) > 0.9
        assert list(rle.toBbox(coco.annToRLE(annotation))) == annotation["bbox"]
        assert annotation["area"] == mask.sum()
    picture = np.asarray(PIL.Image.open(out / name), int)
    assert abs(picture - np.asarray(PIL.Image.open(footage[1].folder / "rgb/0003.png"))).mean() < 2


def test_yolo_has_one_line_for_an_object_that_a_finger_splits_and_whole_clips_on_each_side(
    run, projects, footage, tmp_path
):
    copy = shutil.copy(projects[1], tmp_path / "copy.rgbtrack")
    options = "--format", "yolo", "--val", 0.4, "--stride", 2, "-o", tmp_path / "set"
    assert run("export", *projects, copy, *options)[0] == 0
    data = yaml.safe_load((tmp_path / "set/data.yaml").read_text(encoding="utf-8"))
    assert data["names"] == {0: "carton", 1: "block"}
    pictures = {split: sorted((tmp_path / "set" / data[split]).iterdir()) for split in ("train", "val")}
    clips = [{file.stem[:-7].replace("copy", "two_é") for file in files} for files in pictures.values()]
    assert all(clips)
    assert not set.intersection(*clips)
    files = {file.stem: file for own in pictures.values() for file in own}
    assert sorted(name[-1] for name in files if name.startswith("three")) == ["0", "2", "4", "6"]
    lines = (tmp_path / "set/labels" / files["three_000002"].parent.name / "three_000002.txt").read_text().splitlines()
    assert [line[0] for line in lines] == ["0", "1"]
    polygon = (np.array(lines[0].split()[1:], float).reshape(-1, 2) * (400, 300)).astype(np.int32)
    drawn = cv2.fillPoly(np.zeros((300, 400), np.uint8), [polygon], 1) > 0
    assert overlap(drawn, shown(footage[2], 2, 0)) > 0.93
    assert drawn[FINGER.start + 6].sum() <= 2


def test_bop_has_a_scene_for_each_project_and_one_id_for_each_mesh(run, projects, footage, tmp_path):
    with Project.open(projects[1]) as project:
        project.edit(edits.set_camera, CAMERA, CameraSource.FIELD_OF_VIEW)
    status, _, summary = run("export", *projects, "--format", "bop", "-o", out := tmp_path / "set")
    assert (status, "Estimated in 1 of the projects: focal length" in summary) == (0, True)
    assert sorted(file.name for file in out.glob("models/*.ply")) == ["obj_000001.ply", "obj_000002.ply"]
    scenes = [json.loads((out / f"test/00000{n}/scene_gt.json").read_text()) for n in (1, 2, 3)]
    assert [[entry["obj_id"] for entry in scene["0"]] for scene in scenes] == [[1, 2], [2, 1], [1, 2]]
    assert ({n: len(own) for n, own in scenes[0].items()}, "1" in scenes[2]) == (
        dict(zip("01457", (2, 2, 1, 2, 2), strict=True)),
        False,
    )
    assert scenes[1]["3"][1]["cam_t_m2c"] == pytest.approx(1000 * footage[1].tracks[0][3][:3, 3])
    assert run("export", *projects, "--format", "bop", "--val", 0.3, "-o", out)[0] == 2
    assert run("export", *projects, "--format", "bop", "--val", 0.3, "-o", out, "--overwrite")[0] == 0
    assert sorted(scene.parent.name for scene in out.glob("*/00000?")) == ["train", "train", "val"]


def test_projects_of_one_clip_give_each_other_the_labels_that_they_lack(run, footage, tmp_path):
    both = (
        saved(tmp_path / "a.rgbtrack", footage[0], carton="tttttttt"),
        saved(tmp_path / "b.rgbtrack", footage[0], block="ttttrrrr"),
    )
    assert run("export", *both, "--format", "coco", "-o", tmp_path / "set")[0] == 0
    coco = COCO(tmp_path / "set/instances_train.json")
    assert [[annotation["category_id"] for annotation in coco.imgToAnns[id]] for id in coco.imgs] == [[1, 2]] * 4


def test_a_clip_that_shows_one_more_such_thing_waits_for_a_person(run, projects, tmp_path):
    with Project.open(projects[1]) as project:
        project.edit(edits.take_find, 1, Search(frames=8, found=(0,), another=2))
        assert (
            "8 left out: their clip shows one more"
            in run("export", *projects, "--format", "yolo", "-o", tmp_path / "a")[2]
        )
        project.edit(edits.set_approved, 1, Spans.of(range(2, 3)))
        assert "21 pictures" in run("export", *projects, "--format", "yolo", "-o", tmp_path / "b")[2]


def test_meshes_that_differ_only_in_colour_are_two_classes(run, tmp_path):
    paths = []
    for name, colour in (("a", (200, 0, 0)), ("b", (0, 200, 0))):
        own = Footage(tmp_path / name, drift(1), meshes=[painted(BLOCK, colour)])
        paths.append(saved(tmp_path / f"{name}.rgbtrack", own, part="t"))
    assert run("export", *paths, "--format", "yolo", "-o", tmp_path / "set")[0] == 0
    assert yaml.safe_load((tmp_path / "set/data.yaml").read_text())["names"] == {0: "part", 1: "part 2"}


@pytest.mark.parametrize(
    ("count", "options", "cause"),
    [
        (3, ("--format", "csv"), "for bop, coco and yolo"),
        (1, ("--format", "masks", "--stride", 2), "for bop, coco and yolo"),
        (3, ("--format", "yolo", "--stride", 0), "at least 1"),
        (3, ("--format", "yolo", "--val", 20), "such as 0.2"),
        (1, ("--format", "yolo", "--val", 0.2), "two different clips"),
        (3, ("--format", "coco", "--frames", 0, 3), "one project"),
        (3, ("--format", "coco", "--object", "cup"), "no object 'cup'"),
        (3, ("--format", "coco", "--approved-only"), "not approved"),
    ],
)
def test_what_cannot_be_done_is_refused_by_its_cause(run, projects, tmp_path, count, options, cause):
    status, _, message = run("export", *projects[:count], *options, "-o", tmp_path / "set")
    assert (status, cause in message, (tmp_path / "set").exists()) == (2, True, False)


@st.composite
def masks(draw):
    """From one pixel to many parts with holes."""
    random = draw(generators)
    noise = cv2.GaussianBlur(random.random((30, 40)), (0, 0), random.uniform(0.5, 4))
    return noise >= np.quantile(noise, draw(st.sampled_from([0, 0.3, 0.6, 0.9, 0.998, 1])))


@given(masks())
def test_run_lengths_decode_to_the_mask(mask):
    counts = {"size": mask.shape, "counts": run_lengths(mask)}
    assert np.array_equal(rle.decode(rle.frPyObjects(counts, *mask.shape)), mask)


@given(masks())
def test_a_polygon_fills_to_the_mask_and_its_links(mask):
    polygon = one_polygon(mask).astype(np.int32)
    drawn = cv2.fillPoly(np.zeros(mask.shape, np.uint8), [polygon], 1) > 0
    lines = cv2.polylines(np.zeros(mask.shape, np.uint8), [polygon], True, 1) > 0
    assert len(polygon) >= 3
    assert np.array_equal(drawn, mask | lines)


@given(
    st.lists(st.tuples(st.integers(0, 300), st.sets(st.integers(1, 3), min_size=1)), max_size=12), st.floats(0.01, 0.99)
)
def test_every_class_keeps_a_clip_to_train_on(clips, share):
    pictures, classes = ({str(n): clip[part] for n, clip in enumerate(clips)} for part in (0, 1))
    filled = {clip for clip in pictures if pictures[clip]}
    try:
        chosen = validation_clips(pictures, classes, share)
    except InputError:
        assert all(classes[a] - set().union(*(classes[b] for b in filled - {a})) for a in filled)
    else:
        assert set() < chosen < filled
        assert set().union(*(classes[clip] for clip in filled - chosen)) == set().union(*(classes[c] for c in filled))


def test_like_clips_are_split_in_the_share_that_was_asked_for():
    clips = [str(n) for n in range(20)]
    assert len(validation_clips(dict.fromkeys(clips, 50), {clip: {1} for clip in clips}, 0.2)) == 4
