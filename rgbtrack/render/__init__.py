"""The rasteriser, and what is precomputed from a mesh with it."""
