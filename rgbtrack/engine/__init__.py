"""The pose-engine seam and the built-in engine: one file per cue, one solver."""
