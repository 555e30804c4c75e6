import struct

import numpy as np
import pytest
import trimesh
from hypothesis import given
from hypothesis import strategies as st

from rgbtrack.errors import InputError
from rgbtrack.geometry.units import Units
from rgbtrack.inputs.mesh import AmbiguousUnitsError, read_mesh, read_mesh_file
from tests.scenes import CARTON
from tests.strategies import saved

SIZE = (0.1, 0.06, 0.03)
PYRAMID = ["v 0 0 0", "v 0.1 0 0", "v 0.1 0.06 0", "v 0 0.06 0", "v 0.05 0.03 0.08", "f 1 2 3 4", "f 1 2 5", "f 2 3 5"]


@pytest.mark.parametrize(
    ("suffix", "factor"), [(".obj", 1), (".PLY", 1000), (".STL", 1000), (".glb", 1), (".3mf", 1000)]
)
def test_formats_keep_size_and_origin(tmp_path, suffix, factor):
    shape = trimesh.creation.box(SIZE).apply_translation((0.5, 0, 0)).apply_scale(factor)
    shape.export(path := tmp_path / f"pièce 1{suffix}", suffix[1:].lower())
    mesh = read_mesh(path)
    assert np.allclose([mesh.extents, mesh.centre], [SIZE, (0.5, 0, 0)], atol=1e-6)


def test_a_size_between_1_and_20_needs_its_unit(tmp_path):
    trimesh.creation.box((5, 2, 1)).export(path := tmp_path / "part.stl")
    with pytest.raises(AmbiguousUnitsError, match="5 units long"):
        read_mesh(path)
    assert read_mesh(path, Units.INCHES).extents[0] == pytest.approx(0.127)


def test_gltf_nodes_become_one_rigid_object(tmp_path):
    scene = trimesh.Scene()
    for x in (0, 2):
        scene.add_geometry(trimesh.creation.box(SIZE), transform=trimesh.transformations.translation_matrix((x, 0, 0)))
    scene.export(path := tmp_path / "two.glb")
    assert read_mesh(path).extents[0] == pytest.approx(2.1)


def test_binary_ply_with_triangles_and_a_quad(tmp_path):
    header = "ply\nformat binary_little_endian 1.0\nelement vertex 5\n" + "".join(
        f"property float {axis}\n" for axis in "xyz"
    )
    header += "element face 3\nproperty list uchar uint vertex_indices\nend_header\n"
    vertices = np.array([line.split()[1:] for line in PYRAMID[:5]], "<f4").tobytes()
    triangles, quad = struct.pack("<B3IB3I", 3, 0, 1, 4, 3, 1, 2, 4), struct.pack("<B4I", 4, 0, 1, 2, 3)
    for faces in (quad + triangles, triangles + quad):
        (path := tmp_path / "mixed.ply").write_bytes(header.encode() + vertices + faces)
        assert len(read_mesh(path).faces) == 4


@given(st.sampled_from([" ", "\t", "  "]).flatmap(lambda space: saved([line.replace(" ", space) for line in PYRAMID])))
def test_an_obj_reads_the_same_however_it_was_saved(tmp_path_factory, content):
    (path := tmp_path_factory.getbasetemp() / "saved.obj").write_bytes(content)
    mesh = read_mesh(path)
    assert (len(mesh.faces), *mesh.extents) == pytest.approx((4, 0.1, 0.06, 0.08))


@pytest.mark.parametrize("lost", ["*.png", "*.mtl"])
def test_a_missing_material_or_texture_is_named(tmp_path, lost):
    CARTON.to_trimesh().export(path := tmp_path / "carton.obj")
    assert read_mesh(path).is_patterned
    (gone := next(tmp_path.glob(lost))).unlink()
    file = read_mesh_file(path)
    assert gone.name in file.notes[0]
    assert not file.mesh.is_patterned


@pytest.mark.parametrize("suffix", [".obj", ".ply", ".stl", ".glb", ".gltf", ".3mf", ".step"])
@pytest.mark.parametrize("content", [b"", b"not a mesh\n" * 30, bytes(range(256))])
def test_garbage_gets_a_message(tmp_path, suffix, content):
    (path := tmp_path / f"bad{suffix}").write_bytes(content)
    with pytest.raises(InputError, match=path.name):
        read_mesh(path)


def test_a_concave_polygon_keeps_its_notch(tmp_path):
    corners = [(0, 0), (2, 0), (2, 1), (1, 1), (1, 2), (0, 2)]
    (path := tmp_path / "L.obj").write_text("".join(f"v {x / 10} {y / 10} 0\n" for x, y in corners) + "f 2 3 4 5 6 1")
    assert np.linalg.norm(read_mesh(path).face_vectors, axis=1).sum() == pytest.approx(0.03)


@pytest.mark.parametrize(
    ("suffix", "options"), [(".ply", {}), (".ply", {"encoding": "ascii"}), (".off", {}), (".stl", {}), (".glb", {})]
)
def test_a_cut_off_file_is_not_taken_for_a_smaller_mesh(tmp_path, suffix, options):
    trimesh.creation.icosphere(radius=0.1).export(path := tmp_path / f"cut{suffix}", **options)
    if options:
        path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n\r\n"))
    assert len(read_mesh(path).faces) == 1280
    path.write_bytes(path.read_bytes()[:-1300])
    with pytest.raises(InputError, match=path.name):
        read_mesh(path)


def test_coordinates_must_be_finite(tmp_path):
    (path := tmp_path / "nan.obj").write_text("\n".join(["v nan 0 0", *PYRAMID[1:]]))
    with pytest.raises(InputError, match="not finite"):
        read_mesh(path)


@pytest.mark.parametrize("name", ["featuretype.STEP", "featuretype.3MF"])
def test_a_stated_unit_wins(data, name):
    assert read_mesh(data / "files/meshes" / name, Units.MILLIMETRES).extents == pytest.approx(
        (0.127, 0.0635, 0.0349), abs=1e-4
    )
