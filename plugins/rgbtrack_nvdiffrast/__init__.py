"""nvdiffrast as a renderer, for those who have installed it."""
