"""The options of `rgbtrack track` for a new clip."""

from dataclasses import dataclass
from pathlib import Path

from rgbtrack.errors import InputError
from rgbtrack.geometry.lens import Lens
from rgbtrack.geometry.units import Units


@dataclass(frozen=True)
class Request:
    """The options, as `rgbtrack track --help` describes them."""

    video: Path
    mesh: Path | None
    name: str | None
    units: Units | None
    camera: Path | None
    intrinsics: str | None
    lens: Lens | None
    centre_crop: bool
    fov: float | None
    estimate_focal: bool
    scale_from: Path | None
    length: float | None
    estimate_scale: bool
    box: str | None
    click: list[str]
    exclude: list[str]
    mask: Path | None
    mask_id: int | None
    pose: Path | None
    frame: int | None
    z_range: tuple[float, float]
    depth: Path | None
    depth_unit: float | None
    masks: Path | None
    fps: float | None
    preset: str
    settings: Path | None
    overrides: dict[str, str | bool]

    def __post_init__(self) -> None:
        if sum([*(option is not None for option in (self.camera, self.intrinsics, self.fov)), self.estimate_focal]) > 1:
            raise InputError("Give only one of --camera, --intrinsics, --fov and --estimate-focal.")
        if sum([self.scale_from is not None, self.length is not None, self.estimate_scale]) > 1:
            raise InputError("Give only one of --scale-from, --length and --estimate-scale.")
        if self.lens and (self.fov is not None or self.estimate_focal):
            raise InputError("--lens says how a calibration is meant; --fov and --estimate-focal know no distortion.")
        if self.depth_unit is not None and not (self.depth or self.scale_from):
            raise InputError("--depth-unit needs --depth or --scale-from.")
        if self.depth_unit is not None and not 0 < self.depth_unit < float("inf"):
            raise InputError(f"--depth-unit must be above zero, not {self.depth_unit:g}.")
        if self.seeds > 1:
            raise InputError("Give one kind of seed: --box and --click, or --mask, or --pose.")
        if self.exclude and not (self.box or self.click):
            raise InputError("--exclude needs a --click or a --box.")
        if self.pose and (self.scale_from or self.estimate_scale or self.estimate_focal):
            raise InputError("Scale and focal length are found from a mask, a box or a click, not from --pose.")

    @property
    def seeds(self) -> int:
        """How many kinds of seed are given."""
        return sum(map(bool, (self.box or self.click, self.mask, self.pose)))

    @property
    def inputs(self) -> list[Path]:
        """Every file and folder that is named."""
        return [value for value in vars(self).values() if isinstance(value, Path)]
