"""The RGBTrack window."""
