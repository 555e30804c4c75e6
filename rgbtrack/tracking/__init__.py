"""Key frames, following, and the choice of one path through a clip; also the published method."""
