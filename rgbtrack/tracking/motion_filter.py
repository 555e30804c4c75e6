"""An error-state Kalman filter on SE(3), with real timestamps."""

import math

import numpy as np
from filterpy.kalman import KalmanFilter

from rgbtrack.arrays import Pose
from rgbtrack.geometry.transforms import make_pose, rotation_from_vector, vector_from_rotation
from rgbtrack.settings import Settings

_COAST = 0.4
"""Seconds over which an unobserved velocity fades. Hand-held things do not fly on for ever."""
_MEASUREMENT_NOISE = np.diag(np.square([0.01, 0.01, 0.05, 0.015, 0.015, 0.015]))
"""Diameters, then radians. One camera tells distance far worse than direction."""
_UNKNOWN_SPEED = 5.0
"""Diameters or radians a second."""


class MotionFilter:
    """The nominal pose and velocities live here; filterpy's state is their error, reset after each injection.

    The error's order is position, rotation, velocity, spin, all along the camera's axes. Lengths are in diameters.
    """

    def __init__(self, pose: Pose, time: float, diameter: float, settings: Settings) -> None:
        self.pose = pose
        self._time, self._diameter = time, diameter
        self._velocity = np.zeros(6)
        self._noise = np.diag(np.repeat([settings.linear_noise**2, settings.angular_noise**2], 3))
        self._error = KalmanFilter(dim_x=12, dim_z=6)
        self._error.H = np.eye(6, 12)
        self._error.R = _MEASUREMENT_NOISE
        self._error.P = np.diag(np.concatenate([_MEASUREMENT_NOISE.diagonal(), np.full(6, _UNKNOWN_SPEED**2)]))

    def predict(self, time: float) -> Pose:
        """Advance to `time`, which may lie in either direction as long as it keeps to one."""
        dt, self._time = abs(time - self._time), time
        fade = math.exp(-dt / _COAST)
        travel = _COAST * (1 - fade)
        turn = rotation_from_vector(self._velocity[3:] * travel)
        self.pose = make_pose(turn @ self.pose[:3, :3], self.pose[:3, 3] + self._velocity[:3] * travel * self._diameter)
        self._velocity *= fade
        transition = np.eye(12) + travel * np.eye(12, k=6)
        transition[3:6, 3:6] = turn
        transition[6:, 6:] *= fade
        spread = np.array([[dt**3 / 3, dt**2 / 2], [dt**2 / 2, dt]])
        self._error.predict(F=transition, Q=(spread[:, None, :, None] * self._noise[:, None]).reshape(12, 12))
        return self.pose

    def update(self, measured: Pose) -> None:
        """Correct the prediction with a confirmed pose."""
        shift = (measured[:3, 3] - self.pose[:3, 3]) / self._diameter
        self._error.update(np.concatenate([shift, vector_from_rotation(measured[:3, :3] @ self.pose[:3, :3].T)]))
        error = self._error.x.ravel().copy()
        rotation = rotation_from_vector(error[3:6]) @ self.pose[:3, :3]
        self.pose = make_pose(rotation, self.pose[:3, 3] + error[:3] * self._diameter)
        self._velocity += error[6:]
        reset = np.eye(12)
        reset[3:6, 3:6] = rotation_from_vector(error[3:6] / 2)
        self._error.P = reset @ self._error.P @ reset.T
        self._error.x[:] = 0
