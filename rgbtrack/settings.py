"""Every choice that a user can make about tracking, in units that do not depend on the object or the video."""

from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from rgbtrack.hub import model_source

DEFAULT_Z_RANGE = (0.1, 5.0)
"""Metres."""

Share = Annotated[float, Field(ge=0, le=1)]
Positive = Annotated[float, Field(gt=0)]


class Strict(BaseModel):
    """A frozen value that refuses unknown keys and numbers that are not finite."""

    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        allow_inf_nan=False,
        use_attribute_docstrings=True,
        ser_json_bytes="base64",
        val_json_bytes="base64",
    )

    def but(self, **changes: object) -> Self:
        """A copy with some fields changed. They are not checked again."""
        return self.model_copy(update=changes)


def explain(error: ValidationError) -> str:
    """What is wrong with a value, in one line."""
    fault = error.errors()[-1]
    key = ".".join(str(part) for part in fault["loc"] if str(part).isidentifier())
    return (
        f"there is no setting {key!r}."
        if fault["type"] == "extra_forbidden"
        else f"{key}: {fault['msg'].removeprefix('Value error, ')}.".lstrip(": ")
    )


class SymmetryOverride(Strict):
    """A symmetry given by hand, about the centre of the mesh's bounding box."""

    axis: tuple[float, float, float]
    """In the mesh file's axes."""
    order: Annotated[int, Field(ge=0, le=72)] = 0
    """Equivalent poses in a full turn about the axis; 0 if the object is round."""
    flip: tuple[float, float, float] | None = None
    """A second axis, across the first, about which a half turn also changes nothing."""

    @model_validator(mode="after")
    def _axes_are_usable(self) -> Self:
        if not any(self.axis) or (self.flip is not None and not any(self.flip)):
            raise ValueError("an axis cannot be zero")
        if self.flip is not None and abs(sum(a * b for a, b in zip(self.axis, self.flip, strict=True))) > 1e-3:
            raise ValueError("flip must be perpendicular to axis")
        return self


SymmetryChoice = Literal["auto", "none"] | SymmetryOverride


class Settings(Strict):
    """The defaults serve every sequence."""

    method: Literal["extended", "paper"] = "extended"
    """`paper` registers, judges and recovers as RGBTrack was published, with none of our additions."""
    engine: str = "builtin"
    """The pose engine."""
    mask_tracker: str = "auto"
    """The witness: `auto` for SAM2 on key frames if it can be had, `sam2` for every frame, `fast` for no download."""
    renderer: str = "numba"
    """The renderer."""
    sam2_model: str = "facebook/sam2.1-hiera-tiny"
    """A name on the Hugging Face hub, or a folder."""
    dinov2_model: str = "facebook/dinov2-small"
    """The network that compares the picture with a rendering: a name on the hub, or a folder."""
    depth_model: str = "Intel/zoedepth-nyu-kitti"
    """The metric monocular network that estimates scale: a name on the hub, or a folder."""
    foundationpose_model: str = "nvidia/foundationpose"
    """FoundationPose's two ONNX files: a name on the hub, or a folder."""
    device: str = "auto"
    """Where networks run: `auto`, `cpu`, `cuda`, `cuda:1`, `mps`."""

    keep_confidence: Share = 0.9
    """The probability of being right at which a pose is `tracking`."""
    candidate_confidence: Share = 0.05
    """Below this probability there is no candidate, and the object is `lost`."""
    min_visible_share: Share = 0.15
    """More than this part of the object must show."""
    check_camera: bool = True
    """Whether the camera and any depth are held against the footage. A contradicted frame is not `tracking`."""

    refine: bool = True
    """Whether the whole clip is refined at the end of a run. That also gives the error bounds and the finer masks."""
    still: bool = False
    """The objects do not move; the camera does. Each then has one pose in the scene, also while it is hidden."""

    min_mask_share: Share = 0.1
    """The paper's loss check: the least area of the tracked mask, over the rendered silhouette's."""
    max_centre_offset: Positive = 0.25
    """The paper's loss check: diameters between the centres of the tracked mask and of the silhouette."""
    max_area_ratio: Annotated[float, Field(gt=1)] = 1.8
    """The paper's loss check: the larger of those two areas over the smaller."""
    max_depth_offset: Positive = 0.5
    """The paper's loss check, with depth: diameters between the measured surface and the pose's."""

    linear_noise: Positive = 2.0
    """The motion filter: diameters a second by which speed may change in a second."""
    angular_noise: Positive = 2.0
    """The motion filter: radians a second by which spin may change in a second."""
    recovery_hypotheses: Annotated[int, Field(ge=1, le=500)] = 20
    """Rotations tried around the prediction after a loss."""
    search_interval: Annotated[float, Field(ge=0)] = 1.0
    """The longest wait, in seconds of video, between searches of the whole frame for a lost object."""
    smoothing: Annotated[float, Field(ge=0, le=5)] = 0.0
    """Seconds to either side over which exported poses are smoothed; 0 exports them raw."""

    @model_validator(mode="after")
    def _confidences_rise(self) -> Self:
        if self.candidate_confidence > self.keep_confidence:
            raise ValueError(
                f"candidate_confidence ({self.candidate_confidence:g}) must not exceed "
                f"keep_confidence ({self.keep_confidence:g})"
            )
        return self

    def with_absolute_folders(self) -> Self:
        """The same models, from whichever folder the project is opened."""
        return self.but(**{key: model_source(value) for key, value in self if key.endswith("_model")})


NOT_FOR_POSES = {"smoothing", "device", "depth_model", "check_camera"}
"""Settings that leave tracked poses as they are."""
NOT_FOR_HYPOTHESES = NOT_FOR_POSES | {"keep_confidence", "candidate_confidence", "min_visible_share", "refine", "still"}
"""The others only change what is derived from stored hypotheses."""

PRESETS = {"default": Settings(), "paper": Settings(method="paper", search_interval=0)}
