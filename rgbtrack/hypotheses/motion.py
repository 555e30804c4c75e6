"""How objects move: an error-state Kalman filter on SE(3) to predict with, and the prior that selection weighs."""

import math

import numpy as np

from rgbtrack.arrays import Floats, Pose
from rgbtrack.compiled import kernel
from rgbtrack.engine.target import Target
from rgbtrack.geometry.transforms import rotation_from_vector, unit, vector_from_rotation
from rgbtrack.settings import Settings

_COAST = 0.4
"""Seconds over which an unobserved velocity fades. Hand-held things do not fly on for ever."""
_MEASUREMENT_NOISE = np.diag(np.square([0.01, 0.01, 0.05, 0.015, 0.015, 0.015]))
"""Diameters, then radians. One camera tells distance far worse than direction."""
_UNKNOWN_SPEED = 5.0
"""Diameters or radians a second."""
_USUAL_TURN, _USUAL_SHIFT, _USUAL_ZOOM = 0.14, 0.25, 0.04
"""Radians, diameters and a share of the distance between the poses of two frames in a row, noise included."""
_FREEDOM = 2.0
"""How many times that is added for a picture that has changed wholly."""


class MotionFilter:
    """The nominal pose and velocities live here; filterpy's state is their error, reset after each injection.

    The error's order is position, rotation, velocity, spin, all along the camera's axes. Lengths are in diameters.
    """

    def __init__(self, pose: Pose, time: float, diameter: float, settings: Settings) -> None:
        from filterpy.kalman import KalmanFilter  # it imports for a second, so not before it is needed

        self.pose = pose
        self._time, self._diameter = time, diameter
        self._velocity = np.zeros(6)
        self._noise = np.repeat([settings.linear_noise**2, settings.angular_noise**2], 3)
        self._error = KalmanFilter(dim_x=12, dim_z=6)
        self._error.H = np.eye(6, 12)
        self._error.P = np.diag(np.concatenate([_MEASUREMENT_NOISE.diagonal(), np.full(6, _UNKNOWN_SPEED**2)]))

    def predict(self, time: float) -> Pose:
        """Advance to `time`, which may lie in either direction as long as it keeps to one."""
        dt, self._time = abs(time - self._time), time
        self.pose, transition, noise = _coast(self.pose, self._velocity, dt, self._diameter, self._noise)
        self._error.predict(F=transition, Q=noise)
        return self.pose

    def update(self, measured: Pose, information: Floats | None = None) -> None:
        """Correct the prediction with a followed pose.

        A position that its `Comparison.information` leaves loose gains little speed, or the solver's own slips would
        run away. Spin is not held back so: it is what carries a pose on while the feature that tells it is hidden.
        """
        self._error.R = _MEASUREMENT_NOISE.copy()
        if information is not None:
            self._error.R[:3, :3] += np.linalg.inv(information + np.eye(6))[3:, 3:]
        shift = (measured[:3, 3] - self.pose[:3, 3]) / self._diameter
        self._error.update(np.concatenate([shift, vector_from_rotation(measured[:3, :3] @ self.pose[:3, :3].T)]))
        self.pose, reset = _inject(self.pose, self._velocity, self._error.x.ravel(), self._diameter)
        self._error.P = reset @ self._error.P @ reset.T
        self._error.x[:] = 0


@kernel
def _coast(pose: Pose, velocity: Floats, dt: float, diameter: float, noise: Floats) -> tuple[Pose, Floats, Floats]:
    """The pose after `dt`, and the error's transition and process noise. The velocity fades in place."""
    fade = math.exp(-dt / _COAST)
    travel = _COAST * (1 - fade)
    pose, transition = _moved(pose, velocity * travel, diameter, 1.0)
    spread = np.zeros((12, 12))
    for k in range(6):
        velocity[k] *= fade
        transition[k, k + 6], transition[k + 6, k + 6] = travel, fade
        spread[k, k], spread[k + 6, k + 6] = noise[k] * dt**3 / 3, noise[k] * dt
        spread[k, k + 6] = spread[k + 6, k] = noise[k] * dt**2 / 2
    return pose, transition, spread


@kernel
def _inject(pose: Pose, velocity: Floats, error: Floats, diameter: float) -> tuple[Pose, Floats]:
    """The pose with the error taken in, and the Jacobian of the reset. The velocity changes in place."""
    for k in range(6):
        velocity[k] += error[k + 6]
    return _moved(pose, error, diameter, 0.5)


@kernel
def _moved(pose: Pose, step: Floats, diameter: float, share: float) -> tuple[Pose, Floats]:
    """The pose after a shift and a turn, and the identity on the error with `share` of that turn on its rotation."""
    turn, part = rotation_from_vector(step[3:6]), rotation_from_vector(step[3:6] * share)
    moved, jacobian = pose.copy(), np.eye(12)
    for i in range(3):
        moved[i, 3] += step[i] * diameter
        for j in range(3):
            moved[i, j] = turn[i, 0] * pose[0, j] + turn[i, 1] * pose[1, j] + turn[i, 2] * pose[2, j]
            jacobian[3 + i, 3 + j] = part[i, j]
    return moved, jacobian


def link(target: Target, a: Pose, b: Pose, seconds: float, step: float) -> float:
    """The motion prior: the log-probability, against no motion, that the object goes from one pose to another.

    The more its picture has changed (`step`), the more it may have moved.
    """
    near, far = sorted((math.hypot(*a[:3, 3]), math.hypot(*b[:3, 3])))
    across = math.dist(unit(a[:3, 3]), unit(b[:3, 3])) * near / target.model.diameter
    pace = math.sqrt(max(seconds * 30, 1)) * (1 + _FREEDOM * min(step, 1))
    sizes = (target.like_poses.angle(a, b) / _USUAL_TURN, across / _USUAL_SHIFT, math.log(far / near) / _USUAL_ZOOM)
    return -0.5 * (math.hypot(*sizes) / pace) ** 2
