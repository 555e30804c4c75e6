"""What a mesh file says beyond its vertices is applied, or named."""

import base64
import io
import json
import zipfile

import numpy as np
import PIL.Image
import pytest
import trimesh
from hypothesis import given
from hypothesis import strategies as st

from rgbtrack.errors import InputError
from rgbtrack.geometry.mesh import Mesh
from rgbtrack.inputs.mesh import read_mesh, read_mesh_file

BOX = trimesh.creation.box((0.1, 0.06, 0.04))
CORNERS = np.float32(BOX.vertices)
RED, BLUE = [255, 0, 0], [0, 0, 255]


def red_and_blue():
    """Red on the left."""
    PIL.Image.fromarray(np.uint8([[RED] * 4 + [BLUE] * 4] * 8)).save(file := io.BytesIO(), "png")
    return file.getvalue()


class Gltf:
    """A box, to which a test adds one feature."""

    def __init__(self, folder):
        self.path, self.blob = folder / "box.gltf", b""
        self.tree = {"asset": {"version": "2.0"}, "bufferViews": [], "accessors": [], "scenes": [{"nodes": [0]}]}
        self.attributes, self.node = {"POSITION": self.add(CORNERS)}, {"mesh": 0}
        self.primitive = {"attributes": self.attributes, "indices": self.add(np.uint16(BOX.faces).reshape(-1, 1))}
        self.tree |= {"nodes": [self.node], "meshes": [{"primitives": [self.primitive]}]}

    def add(self, values, **more):
        kind = {"int16": 5122, "uint16": 5123, "float32": 5126}[values.dtype.name]
        self.tree["bufferViews"].append({"buffer": 0, "byteOffset": len(self.blob), "byteLength": values.nbytes})
        shape = {1: "SCALAR", 16: "MAT4"}.get(values.shape[1], f"VEC{values.shape[1]}")
        view, self.blob = len(self.tree["accessors"]), self.blob + values.tobytes()
        self.tree["accessors"].append(
            {"bufferView": view, "componentType": kind, "count": len(values), "type": shape} | more
        )
        return view

    def paint(self, **colour):
        self.primitive["material"], self.tree["materials"] = 0, [{"pbrMetallicRoughness": colour}]
        self.tree |= {"textures": [{"source": 0}], "images": [{"uri": "my%20tex.png"}]}
        self.path.with_name("my tex.png").write_bytes(red_and_blue())

    def read(self):
        self.tree["buffers"] = [
            {"byteLength": len(self.blob), "uri": f"data:;base64,{base64.b64encode(self.blob).decode()}"}
        ]
        self.path.write_text(json.dumps(self.tree))
        return read_mesh_file(self.path)


def quantised(file):
    file.attributes["POSITION"] = file.add(np.int16(CORNERS / 0.05 * 32767), normalized=True)
    file.node["scale"], file.tree["extensionsRequired"] = [0.05] * 3, ["KHR_mesh_quantization"]


def morphed(file):
    file.primitive["targets"], file.node["weights"] = [{"POSITION": file.add(CORNERS)}], [0.5]


def skinned(file):
    file.attributes |= {
        "JOINTS_0": file.add(np.zeros((8, 4), np.uint16)),
        "WEIGHTS_0": file.add(np.float32([[1, 0, 0, 0]] * 8)),
    }
    file.node |= {"skin": 0, "scale": [7, 7, 7]}
    file.tree["nodes"].append({"scale": [0.5] * 3})
    file.tree["skins"] = [
        {"joints": [1], "inverseBindMatrices": file.add(np.float32(np.diag([4, 4, 4, 1])).reshape(1, 16))}
    ]


def sparse(file):
    places, values = file.add(np.uint16([[7]])), file.add(np.float32([[0.08, 0.03, 0.02]]))
    indices = {"bufferView": places, "componentType": 5123}
    file.tree["accessors"][0]["sparse"] = {"count": 1, "indices": indices, "values": {"bufferView": values}}


def instanced(file):
    shifts = file.add(np.float32([[0, 0, 0], [0.15, 0, 0]]))
    file.node["extensions"] = {"EXT_mesh_gpu_instancing": {"attributes": {"TRANSLATION": shifts}}}


@pytest.mark.parametrize(
    ("feature", "length"), [(quantised, 0.1), (morphed, 0.15), (skinned, 0.2), (sparse, 0.13), (instanced, 0.25)]
)
def test_what_changes_a_gltf_shape_is_applied(tmp_path, feature, length):
    feature(file := Gltf(tmp_path))
    assert file.read().mesh.extents[0] == pytest.approx(length, abs=1e-5)


@pytest.mark.parametrize("mode", [5, 6])
def test_strips_and_fans(tmp_path, mode):
    file = Gltf(tmp_path)
    file.primitive |= {"mode": mode, "indices": file.add(np.uint16([[0, 1, 2, 3] if mode == 5 else [0, 1, 3, 2]]).T)}
    assert file.read().mesh.face_vectors.sum(axis=0) == pytest.approx((-0.06 * 0.04, 0, 0))


@pytest.mark.parametrize(
    ("extension", "name"),
    [("KHR_draco_mesh_compression", "Draco"), ("EXT_meshopt_compression", "meshopt"), ("ACME_bend", "ACME_bend")],
)
def test_what_cannot_be_applied_is_refused_by_name(tmp_path, extension, name):
    (file := Gltf(tmp_path)).tree["extensionsRequired"] = [extension]
    with pytest.raises(InputError, match=name):
        file.read()


@pytest.mark.parametrize(
    ("use", "colour"),
    [
        ({}, RED),
        ({"texCoord": 1}, BLUE),
        ({"extensions": {"KHR_texture_transform": {"offset": [0.5, 0]}}}, BLUE),
        ({"extensions": {"KHR_texture_transform": {"scale": [3, 1]}}}, BLUE),
        ({"extensions": {"KHR_texture_transform": {"rotation": np.pi / 2}}}, BLUE),
    ],
)
def test_a_gltf_texture_is_placed_as_its_material_says(tmp_path, use, colour):
    (file := Gltf(tmp_path)).paint(baseColorTexture={"index": 0} | use)
    file.attributes["TEXCOORD_0"] = file.add(np.float32([[0.25, 0.75]] * 8))
    file.attributes["TEXCOORD_1"] = file.add(np.uint16([[49000, 9000]] * 8), normalized=True)
    assert file.read().mesh.vertex_colours().tolist() == [colour] * 8


def test_gltf_colours_are_linear_and_outlast_a_material(tmp_path):
    (file := Gltf(tmp_path)).paint(baseColorFactor=[1, 0.2158, 0, 1])
    assert file.read().mesh.colours[0].tolist() == [255, 128, 0]
    file.attributes["COLOR_0"] = file.add(np.float32([[0.2158, 1, 1]] * 8))
    assert file.read().mesh.colours[0].tolist() == [128, 128, 0]


def test_our_own_gltf_keeps_its_colours(tmp_path):
    Mesh(BOX.vertices, BOX.faces, np.float32([[200, 100, 50]] * 8)).to_trimesh().export(tmp_path / "a.glb")
    assert read_mesh(tmp_path / "a.glb").colours[0] == pytest.approx((200, 100, 50), abs=1)


def test_a_texture_that_cannot_be_read_is_named(tmp_path):
    (file := Gltf(tmp_path)).paint(baseColorTexture={"index": 0})
    (tmp_path / "my tex.png").write_text("KTX 20")
    assert "my%20tex.png" in file.read().notes[0]


def obj_lines(first=1, shift=0.0, colour="", uv=""):
    vertices = [f"v {x + shift} {y} {z} {colour}" for x, y, z in BOX.vertices]
    return [*vertices, *("f " + " ".join(f"{corner + first}{uv}" for corner in face) for face in BOX.faces)]


@pytest.mark.parametrize(
    ("statement", "colour"),
    [
        ("map_Kd /tex/my t.png", RED),
        ("map_Kd C:\\scans\\tex\\my t.png # made by a scanner", RED),
        ("map_Kd -s 1 1 1 -blendu on tex/my t.png", RED),
        ("map_Kd -o 0.5 0 0 tex/my t.png", BLUE),
        ("Kd 0 0 1", BLUE),
    ],
)
def test_an_obj_material_as_exporters_write_it(tmp_path, statement, colour):
    (tmp_path / "tex").mkdir()
    (tmp_path / "tex/my t.png").write_bytes(red_and_blue())
    (tmp_path / "b.mtl").write_text(f"newmtl my paint\n{statement}\n")
    (tmp_path / "a.mtl").write_text("newmtl other\n")
    (tmp_path / "a.obj").write_text(
        "\n".join(["mtllib a.mtl b.mtl", "usemtl my paint", "vt 0.25 0.5", *obj_lines(uv="/1")])
    )
    file = read_mesh_file(tmp_path / "a.obj")
    assert (file.mesh.vertex_colours().tolist(), file.notes) == ([colour] * 8, ())


def test_several_materials_become_one_texture(tmp_path):
    (tmp_path / "t.png").write_bytes(red_and_blue())
    (tmp_path / "a.mtl").write_text("newmtl Material #25\nmap_Kd t.png\nnewmtl Material #26\nKd 0 1 0\n")
    lines = [
        "mtllib a.mtl",
        "vt 2.75 0.5",
        "usemtl Material #25",
        *obj_lines(uv="/1"),
        "usemtl Material #26",
        *obj_lines(9, 0.1),
    ]
    (tmp_path / "a.obj").write_text("\n".join(lines))
    mesh = read_mesh(tmp_path / "a.obj")
    ends = mesh.vertex_colours()[[mesh.vertices[:, 0].argmin(), mesh.vertices[:, 0].argmax()]]
    assert ends.tolist() == [BLUE, [0, 255, 0]]


@given(st.lists(st.booleans(), min_size=1, max_size=4))
def test_negative_indices_count_from_their_own_line(tmp_path_factory, backwards):
    lines = [line for n, back in enumerate(backwards) for line in obj_lines(-8 if back else 8 * n + 1, 0.1 * n)]
    (path := tmp_path_factory.getbasetemp() / "negative.obj").write_text("\n".join(lines))
    mesh = read_mesh(path)
    assert (mesh.extents[0], len(mesh.vertices)) == pytest.approx((0.1 * len(backwards), 8 * len(backwards)))


def table(colour="", of_faces=""):
    return "".join(f"{x} {y} {z} {colour}\n" for x, y, z in BOX.vertices) + "".join(
        f"3 {a} {b} {c} {of_faces}\n" for a, b, c in BOX.faces
    )


def ply(kind, names):
    properties = "".join(f"property float {axis}\n" for axis in "xyz") + "".join(
        f"property {kind} {n}\n" for n in names
    )
    faces = "element face 12\nproperty list uchar int vertex_indices"
    return f"ply\nformat ascii 1.0\nelement vertex 8\n{properties}{faces}\nend_header\n"


COLOURED = {
    "bytes.obj": "\n".join(obj_lines(colour="200 100 50")),
    "shares.obj": "\n".join(obj_lines(colour="0.7843 0.3922 0.1961")),
    "diffuse.ply": ply("uchar", ("diffuse_red", "diffuse_green", "diffuse_blue")) + table("200 100 50"),
    "short.ply": ply("ushort", "rgb") + table("51400 25700 12850"),
    "floats.ply": ply("float", ("red", "green", "blue")) + table("200 100 50"),
    "vertices.off": "COFF\n8 12 0\n" + table("200 100 50 255"),
    "faces.off": "OFF\n8 12 0\n" + table(of_faces="200 100 50"),
}


@pytest.mark.parametrize("name", COLOURED)
def test_colours_under_any_name_and_range(tmp_path, name):
    (tmp_path / name).write_text(COLOURED[name])
    assert np.unique(read_mesh(tmp_path / name).colours, axis=0).tolist() == [[200, 100, 50]]


@pytest.mark.parametrize("suffix", [".ply", ".off"])
def test_a_concave_polygon_keeps_its_notch(tmp_path, suffix):
    head = (
        "OFF\n6 1 0\n" if suffix == ".off" else ply("", ()).replace("vertex 8", "vertex 6").replace("face 12", "face 1")
    )
    corners = "".join(f"{x / 10} {y / 10} 0\n" for x, y in [(0, 0), (2, 0), (2, 1), (1, 1), (1, 2), (0, 2)])
    (path := tmp_path / f"L{suffix}").write_text(f"{head}{corners}6 1 2 3 4 5 0\n")
    assert np.linalg.norm(read_mesh(path).face_vectors, axis=1).sum() == pytest.approx(0.03)


def three_mf(path, more="", files=()):
    vertices = "".join(f'<vertex x="{x}" y="{y}" z="{z}"/>' for x, y, z in BOX.vertices * 100)
    own = ['p1="1"'] * 6 + [""] * 6
    faces = "".join(f'<triangle v1="{a}" v2="{b}" v3="{c}" {own[n]}/>' for n, (a, b, c) in enumerate(BOX.faces))
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr(
            "3D/3dmodel.model",
            f"""<model unit="centimeter" xmlns="http://schemas.microsoft.com/3dmanufacturing/core/2015/02"><resources>
            <basematerials id="1"><base displaycolor="#FF0000"/><base displaycolor="#0000FFFF"/></basematerials>
            <object id="2" pid="1" pindex="0"><mesh><vertices>{vertices}</vertices><triangles>{faces}</triangles>{more}
            </mesh></object><object id="3"><components><component objectid="2"/>
            <component objectid="2" transform="1 0 0 0 1 0 0 0 1 10 0 0"/></components></object>
            </resources><build><item objectid="3" transform="0 1 0 -1 0 0 0 0 1 0 0 0"/></build></model>""",
        )
        for name, text in files:
            archive.writestr(name, text)
    return path


def test_a_3mf_file_has_its_placements_and_colours(tmp_path):
    mesh = read_mesh(three_mf(tmp_path / "a.3mf"))
    assert np.allclose([mesh.extents, mesh.centre], [(0.06, 0.2, 0.04), (0, 0.05, 0)])
    assert mesh.colours[mesh.faces[[0, 6], 0]].tolist() == [BLUE, RED]


def test_other_shapes_that_are_not_applied_are_refused_by_name(tmp_path):
    (tmp_path / "a.obj").write_text("\n".join([*obj_lines(), "cstype bspline", "surf 0 1 0 1 1 2 3 4"]))
    slicer = [("Metadata/model_settings.config", '<part subtype="negative_part"/>')]
    for path, name in (
        (tmp_path / "a.obj", "free-form"),
        (three_mf(tmp_path / "a.3mf", "<beamlattice/>"), "beamlattice"),
        (three_mf(tmp_path / "b.3mf", files=slicer), "negative_part"),
    ):
        with pytest.raises(InputError, match=name):
            read_mesh(path)


def test_a_far_speck_is_left_out_but_no_thin_or_near_part(tmp_path):
    def with_parts(*parts):
        trimesh.util.concatenate(
            [BOX, *(trimesh.creation.box(size).apply_translation((x, 0, 0)) for size, x in parts)]
        ).export(tmp_path / "a.stl")
        return read_mesh_file(tmp_path / "a.stl")

    file = with_parts(([0.002] * 3, 1.0))
    assert (file.mesh.extents[0], "1 stray speck" in file.notes[0]) == (pytest.approx(0.1), True)
    for parts in ([([0.002] * 3, 0.06)], [([0.02] * 3, 0.5)], [((0.2, 1e-5, 1e-5), 0.15), ([0.001] * 3, 0.25)]):
        assert with_parts(*parts).notes == ()
