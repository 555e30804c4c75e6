"""Pose errors and recalls against a reference."""
