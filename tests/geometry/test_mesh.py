import numpy as np
import trimesh

from rgbtrack.geometry.mesh import Mesh
from rgbtrack.render.renderer import NumbaRenderer
from tests.scenes import CAMERA, CARTON, pose


def test_a_dense_mesh_looks_the_same_when_coarsened():
    vertices, faces = np.hstack([CARTON.vertices, CARTON.uv]), CARTON.faces
    for _ in range(7):
        vertices, faces = trimesh.remesh.subdivide(vertices, faces)
    dense = Mesh(
        vertices[:, :3].copy(), faces.astype(np.int32), uv=vertices[:, 3:].astype(np.float32), texture=CARTON.texture
    )
    coarse = dense.coarsened(100)
    ours, theirs = (NumbaRenderer(mesh).render(CAMERA, [pose()])[0] for mesh in (coarse, CARTON))
    assert len(coarse.faces) < len(dense.faces) / 5
    assert np.count_nonzero(ours.silhouette != theirs.silhouette) < 0.015 * np.count_nonzero(theirs.silhouette)
    assert np.abs(ours.colour.astype(int) - theirs.colour)[theirs.silhouette].mean() < 6
