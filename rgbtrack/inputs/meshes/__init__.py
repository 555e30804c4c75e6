"""One reader for each family of mesh formats. Importing trimesh takes a second, so they are imported on first use."""
