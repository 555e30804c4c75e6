import numpy as np
import PIL.Image
import pytest

from rgbtrack.geometry.camera import Camera
from rgbtrack.project.project import Project
from tests.scenes import CARTON, Footage, drift, gap, pose, read_csv


@pytest.mark.parametrize("factor", [0.011, 3, 90])
def test_scale_from_a_depth_image_with_a_hand_in_the_frame(tmp_path, run, factor):
    def hand(_, image):
        image[168:] = (205, 160, 140)

    footage = Footage(tmp_path, [pose()] * 2, alter=hand, file_mesh=CARTON.scaled(factor))
    mask, depth = footage.mask(0), np.array(PIL.Image.open(tmp_path / "depth/0000.png"))
    mask[172:], depth[168:] = False, 430
    PIL.Image.fromarray(mask).save(tmp_path / "masks/0000.png")
    PIL.Image.fromarray(depth).save(tmp_path / "depth.png")
    assert run("track", tmp_path, "--scale-from", tmp_path / "depth.png", "-o", tmp_path / "p.rgbtrack")[0] == 0
    with Project.open(tmp_path / "p.rgbtrack") as project:
        assert project.document.object(1).scale * factor == pytest.approx(1, rel=0.03)
        assert project.document.estimates() == []


def test_scale_from_a_measured_length(tmp_path, run):
    Footage(tmp_path, [pose()] * 2, file_mesh=CARTON.scaled(7))
    assert run("track", tmp_path, "--length", 0.14, "-o", tmp_path / "poses.csv")[0] == 0
    assert gap(read_csv(tmp_path / "poses.csv")[1]["pose"], pose()) < 0.08


def test_scale_from_a_network_is_called_an_estimate(tmp_path, run):
    import torch
    import transformers

    backbone = transformers.Dinov2Config(
        hidden_size=8, num_hidden_layers=4, num_attention_heads=1, out_indices=[1, 2, 3, 4], reshape_hidden_states=False
    )
    config = transformers.DepthAnythingConfig(
        backbone_config=backbone,
        reassemble_hidden_size=8,
        neck_hidden_sizes=[4] * 4,
        fusion_hidden_size=4,
        depth_estimation_type="metric",
        max_depth=2,
    )
    network = transformers.DepthAnythingForDepthEstimation(config)
    torch.nn.init.zeros_(network.head.conv3.weight)  # a sigmoid of zero: everything is half of max_depth away
    network.save_pretrained(tmp_path / "network")
    (tmp_path / "network/preprocessor_config.json").write_text('{"ensure_multiple_of": 14}')
    Footage(tmp_path, [pose()] * 2)
    assert (
        run("track", tmp_path, "--estimate-scale", "--depth-model", tmp_path / "network", "-o", tmp_path / "poses.csv")[
            0
        ]
        == 0
    )
    row = read_csv(tmp_path / "poses.csv")[1]
    assert row["estimates"] == "scale from estimated depth"
    assert row["pose"][2, 3] == pytest.approx(1.05, abs=0.05)


def test_the_focal_length_from_the_footage_is_called_an_estimate(tmp_path, run):
    poses = drift(24, x=(-0.08, 0.08), z=(0.4, 0.45), turn=(0.3, 2.2), tilt=(0.5, -0.4))
    Footage(tmp_path, poses, camera=Camera(440, 440, 199.5, 149.5, 400, 300))
    assert run("track", tmp_path, "--estimate-focal", "-o", tmp_path / "p.rgbtrack")[0] == 0
    with Project.open(tmp_path / "p.rgbtrack") as project:
        assert project.document.camera.fx == pytest.approx(440, rel=0.08)
    assert run("export", tmp_path / "p.rgbtrack", "--format", "tum", "-o", tmp_path / "poses.txt")[0] == 0
    assert "focal length from estimate" in (tmp_path / "poses.txt").read_text()


def test_footage_that_cannot_tell_the_focal_length_says_so(tmp_path, run):
    Footage(tmp_path, [pose(z=0.9)] * 3)
    status, _, message = run("track", tmp_path, "--estimate-focal", "-o", tmp_path / "poses.csv")
    assert status == 2
    assert "does not tell the focal length" in message
