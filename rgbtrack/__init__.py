"""A 6D pose for every frame of an ordinary video, from a CAD model and a click."""
