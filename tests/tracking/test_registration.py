import pytest

from rgbtrack.appearance.morphology import grow
from rgbtrack.demo.scene import Scene
from rgbtrack.demo.shapes import backdrop
from rgbtrack.engine.target import Target
from rgbtrack.errors import RegistrationError
from rgbtrack.geometry.frame import Frame
from rgbtrack.geometry.region import Region
from rgbtrack.hypotheses.key_frame import KeyFrame
from rgbtrack.propose.registration import register
from rgbtrack.render.model import Model
from rgbtrack.settings import PRESETS, Settings
from tests.scenes import CAMERA, CARTON, box, gap, plain, pose

MODEL = Model(CARTON)


def view(placed, mesh=CARTON):
    image, depth = Scene(CAMERA, backdrop(400, 300), [mesh]).picture([placed])
    return image, depth > 0


def registered(image, mask, model=MODEL, settings=None, **options):
    key = KeyFrame(Target.of(model, CAMERA, settings or Settings()), Frame(0, 0, image), Region.from_mask(mask), None)
    return register(key.target, key.frame, key.mask, **options)


@pytest.mark.parametrize(
    "truth", [pose(), pose(0.1, -0.05, 0.8, 2.6, -0.7, 1.9), pose(-0.24, 0, 0.55, 3.7)], ids=["ahead", "turned", "cut"]
)
def test_the_pose_is_found_from_a_mask(truth):
    found = registered(*view(truth))
    assert gap(found.poses[0], truth) < 0.08
    assert len(found.poses) > 1
    assert found.steps[-1].high / found.steps[-1].low < 1.2


def test_a_hidden_third_does_not_push_the_object_away():
    image, mask = view(pose())
    image[165:], mask[165:] = (205, 160, 140), False
    assert gap(registered(image, mask).poses[0], pose()) < 0.1


def test_a_mask_that_is_too_large_does_not_pull_it_closer():
    image, mask = view(pose())
    assert gap(registered(image, grow(mask, 2)).poses[0], pose()) < 0.08


@pytest.mark.parametrize("z_range", [(0.1, 0.45), (0.7, 5), (20, 50)])
def test_an_interval_that_misses_gives_advice_and_no_pose(z_range):
    with pytest.raises(RegistrationError, match="Check the interval and the mesh's units"):
        registered(*view(pose()), z_range=z_range)


def test_a_symmetric_object_takes_the_equivalent_pose_nearest_to_the_last():
    mesh = box(0.12, 0.08, 0.05)
    model = Model(plain(mesh))
    for near in model.symmetry.equivalents(pose())[::3]:
        assert gap(registered(*view(pose(), mesh), model, near=near).poses[0], near, mesh) < 0.1


def test_the_published_registration_bisects_on_area():
    found = registered(*view(pose()), settings=PRESETS["paper"], z_range=(0.3, 1.0))
    assert found.steps[0].z == pytest.approx(0.65)
    assert found.steps[1].high == pytest.approx(0.65)
    assert gap(found.poses[0], pose()) < 0.1
