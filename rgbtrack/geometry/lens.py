"""The ways in which a camera file can be meant."""

from enum import StrEnum


class Lens(StrEnum):
    """What took the footage."""

    PINHOLE = "pinhole"
    """With OpenCV's radial and tangential distortion."""
    FISHEYE = "fisheye"
    """Kannala and Brandt's model, which OpenCV calls fisheye and ROS equidistant."""
    RECTIFIED = "rectified"
    """Either, but the distortion has been removed from the footage."""
