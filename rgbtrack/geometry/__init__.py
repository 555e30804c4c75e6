"""Value types: transforms, cameras, meshes, frames, regions and symmetries."""
