"""Failures that a person can act on. Their text is shown as it is, without a traceback."""


class RGBTrackError(Exception):
    """Base of every expected failure."""


class InputError(RGBTrackError):
    """A file or a value cannot be used."""


class ProjectError(RGBTrackError):
    """A project cannot be opened, written or changed in this way."""


class FileLostError(ProjectError):
    """An open project's file was moved, deleted or replaced. The project can still be saved elsewhere."""


class RegistrationError(RGBTrackError):
    """No pose of the mesh explains the mask."""


class ModelUnavailableError(RGBTrackError):
    """A neural network's weights or device cannot be had."""
