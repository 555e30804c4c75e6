"""What one camera's keys mean. One that may describe the lens and is not understood is refused, never dropped."""

import re
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from rgbtrack.geometry.lens import Lens
from rgbtrack.inputs.intrinsics import Calibration, check_skew, checked_calibration, from_matrix

_MATRIX = r"(camera|intrinsics?)?(matrix|mat|mtx)|(cam(era)?)?(k|intrinsics?)(matrix)?"
_SEPARATE = (
    "fx|flx|fu|focallengthx",
    "fy|fly|fv|focallengthy",
    "cx|ppx|cu|principalpointx",
    "cy|ppy|cv|principalpointy",
)
_FOCALS, _CENTRE = "focallengths?|fc", "principalpoint|cc"
_OF_DISTORTION = "co?ef[a-z]{0,8}|vec.*|param.*|matrix|array|values|estimated"
_COEFFICIENTS = rf"(cam(era)?)?(d|kc|coef[a-z]*|(lens)?dist(ortions?)?({_OF_DISTORTION})?)"
_RADIAL, _TANGENTIAL = (rf"({word}(dist(ortion)?)?|{word[0]}distort)(coef.*)?" for word in ("radial", "tangential"))
_TERMS = ("k1", "k2", "p1", "p2", "k3", "k4", "k5", "k6", "s1", "s2", "s3", "s4")
"""In OpenCV's order."""
_PICTURE = r"(cam(era)?|im|img|image|picture|frame|video|capture|calib(ration)?)?"
_SIZE = rf"{_PICTURE}(resolution|res|size|dims?|dimensions?|shape)(px|(in)?pixels|wh|hw)?"
_SIDES = [
    rf"{_PICTURE}(resolution|res|size|n|num)?({side})(px|(in)?pixels)?|(resolution|res|size){axis}"
    for side, axis in (("width|w|cols|columns", "x"), ("height|h|rows", "y"))
]
_LEAST_SIDE = 32
"""Pixels. A smaller number counts a board's squares, or is a height above the floor."""
_REGION = "(roi|regionofinterest)"

_MODELS = {
    "plumbbob|rational(polynomial)?|radtan|radialtangential|(full)?opencv": Lens.PINHOLE,
    "(inverse|modified)?brown(conrady)?": Lens.PINHOLE,
    "(opencv)?fisheye|kannalabrandt[0-9]?|kb[0-9]?|(pinhole)?equi(distant)?": Lens.FISHEYE,
}
"""librealsense projects with all three of its Brown-Conrady models as OpenCV does, to hundredths of a pixel."""
_NO_MODEL = re.compile("|none|pinhole|perspective|rectified")
_OTHER_MODEL = re.compile(
    "fisheye|kannala|omni|theta|spher|eucm|equi|division|scaramuzza|panoram|graphic|cylindr|^(ds|ucm|mei|fov|atan)$"
)
_REALSENSE = ("none", "modified_brown_conrady", "inverse_brown_conrady", "ftheta", "brown_conrady", "kannala_brandt4")

_LENS_WORD = re.compile(
    r"(?<!min)(?<!max)(?<!marker)dist(?!ance|to)|radial|tangent|coef|fisheye|prism|omni|polyn|barrel|pincushion|division|kappa|skew|warp|^[kpsb][0-9]$"
)
_LENS_WORD_BESIDE_A_CAMERA = re.compile(
    r"lens|crop|roi.|binning|zoom|tilt|poly|stretch|^(xi|alpha|beta|omega|lambda|tau[xy]|cod[xy]|d)$"
)
_ABOUT_A_FIT = re.compile(
    "err|^rms|(?<!te)rms$|std|sigma|covar|uncertain|flag|fix|^num(?!col|row)|^estimate|^per(view|image)|names$|order$"
)
_NOT_OF_THE_LENS = re.compile(
    r"noise|bias|time|board|pattern|square|marker|point|fov|angle|focal|mm$|rot|trans|quat|pos|orient|extrins|euler|rpy"
    r"|origin|gravity|baseline|range|sensor|pixel|aperture|gain|balance|rect|lookat|inv"
    r"|^t.*cam|world|base|imu|hand|^(cam)?[rtqef](vecs?|[12]|bs|w2c|c2w)?$"
)


class Entry(NamedTuple):
    """A value, and the keys that lead to it as the file spells them."""

    path: str
    value: Any

    @property
    def numbers(self) -> list[float]:
        """From a number, text, a list or rows. Raises `ValueError` for anything else."""
        rows = self.value if isinstance(self.value, list) else [] if self.value is None else [self.value]
        items = [item for row in rows[:64] for item in (row[:64] if isinstance(row, list) else [row])]
        if any(isinstance(item, dict | list) for item in items):
            raise ValueError(f"the key '{self.path}' holds no plain numbers")
        words = [word for item in items for word in re.findall(r"[^\s,;\[\]()]+", str(item).replace("−", "-"))]
        try:
            return [float(word) for word in words if word.lower() not in ("null", "~", "none")]
        except ValueError:
            raise ValueError(f"the key '{self.path}' holds {' '.join(words)[:40]!r}, not numbers") from None

    @property
    def is_numeric(self) -> bool:
        """Whether it holds numbers, and nothing else."""
        try:
            return bool(self.numbers)
        except ValueError:
            return False


Keys = dict[str, list[Entry]]
"""By their letters and digits, in lower case."""


def has_intrinsics(keys: Keys) -> bool:
    """Whether the keys are a camera's."""
    return any(
        re.fullmatch(f"{_MATRIX}|{_SEPARATE[0]}", name) or (re.fullmatch(_CENTRE, name) and entry.is_numeric)
        for name, entries in keys.items()
        for entry in entries
        if entry.value
    )


def refuse_strays(keys: Keys) -> None:
    """For keys that stand under no camera, and yet may be of the lens."""
    for name, entries in keys.items():
        for entry in entries if _LENS_WORD.search(name) and not _ABOUT_A_FIT.search(name) else ():
            if entry.is_numeric and any(entry.numbers):
                raise _not_understood(entry)


def read_keys(keys: Keys) -> Calibration:
    """Raises `ValueError` with the cause."""
    reader = _Reader(keys)
    intrinsics, lens = reader.intrinsics(), reader.lens()
    distortion, lens, may_be_fisheye = reader.distortion(lens)
    size, projection = reader.size(intrinsics), reader.projection()
    left, top, *region = reader.region(bool(projection))
    steps = np.array([max(sum(reader.take(f"binning{axis}?", again=True)), 1) for axis in "xy"])

    def cropped(numbers: list[float]) -> list[float]:
        """A ROS camera is calibrated at its full size, whatever part it sends and however binned."""
        if not numbers or not (left or top or steps.max() > 1):
            return numbers
        return [
            *(numbers[:2] / steps).tolist(),
            *((np.subtract(numbers[2:], (left, top)) + 0.5) / steps - 0.5).tolist(),
        ]

    size = region if min(region) > 0 else size
    found = checked_calibration(cropped(intrinsics), distortion, (size // steps).tolist() if size else [], lens)
    upright = any(reader.take("upright"))
    reader.refuse_the_rest()
    return replace(found, upright=upright, may_be_fisheye=may_be_fisheye, projection=tuple(cropped(projection)))


class _Reader:
    """Remembers which keys were understood."""

    def __init__(self, keys: Keys) -> None:
        self._keys, self._taken = keys, set[str]()

    def take(self, pattern: str, again: bool = False, least: float = -np.inf) -> list[float]:
        """The numbers under the keys that match, which must agree."""
        names = [name for name in self._keys if re.fullmatch(pattern, name) and (again or name not in self._taken)]
        names = [name for name in names if not _ABOUT_A_FIT.search(name)]
        entries = [
            entry for name in names for entry in self._keys[name] if entry.numbers and not max(entry.numbers) < least
        ]
        self._taken.update(names)
        for other in entries[1:]:
            ours, theirs = entries[0].numbers, other.numbers
            if len(ours) != len(theirs) or not np.allclose(sorted(ours), sorted(theirs), 1e-4, 1e-5):
                raise ValueError(f"the keys '{entries[0].path}' and '{other.path}' disagree")
        return entries[0].numbers if entries else []

    def intrinsics(self) -> list[float]:
        separate = [number for pattern in _SEPARATE for number in self.take(pattern)]
        names = [name for name in self._keys if re.fullmatch(_MATRIX, name)]
        matrices = [numbers for name in names if (numbers := self.take(name))]
        forms = [separate] * (len(separate) == 4) + [from_matrix(matrix) for matrix in matrices]
        if not forms and len(pairs := self.take(_FOCALS) + self.take(_CENTRE)) == 4:
            forms = [pairs]
        if not forms:
            raise ValueError("it needs a camera matrix, or all of fx, fy, cx and cy")
        if not np.allclose(forms, forms[0], 1e-3, equal_nan=True):
            raise ValueError("it gives the intrinsics twice, and they disagree")
        self._taken.update(name for name in self._keys if re.fullmatch(f"{_FOCALS}|{_CENTRE}", name))
        check_skew(sum(self.take("skew")) + forms[0][0] * sum(self.take("alphac")), forms[0][0])
        return forms[0]

    def lens(self) -> Lens | None:
        """`model` and `type` may name the product, so there only a known other lens is refused."""
        named = set()
        for name, entries in self._keys.items():
            for entry in (
                entries
                if re.search("model$|type$|^(is|use)?(opencv)?fisheye$|^(lens|projection|distortion)$", name)
                else ()
            ):
                value = _REALSENSE[int(entry.value)] if _is_realsense_number(name, entry) else str(entry.value or "")
                word = re.sub("[^a-z0-9]", "", value.lower()).removeprefix("rs2").removeprefix("distortion")
                if "fisheye" in name:
                    named.add(Lens.PINHOLE if word in ("0", "false", "no", "none", "") else Lens.FISHEYE)
                elif known := [lens for pattern, lens in _MODELS.items() if re.fullmatch(pattern, word)]:
                    named.update(known)
                elif name in ("lens", "projection", "distortion") and entry.is_numeric:
                    continue
                elif not _NO_MODEL.fullmatch(word) and ("dist" in name or _OTHER_MODEL.search(word)):
                    raise ValueError(
                        f"the lens model '{value}' is not supported; OpenCV's standard and fisheye ones are"
                    )
                self._taken.add(name)
        return Lens.FISHEYE if Lens.FISHEYE in named else next(iter(named), None)

    def distortion(self, lens: Lens | None) -> tuple[list[float], Lens | None, bool]:
        """The coefficients in OpenCV's order, their model, and whether that must be asked for."""
        listed, radial, tangential = self.take(_COEFFICIENTS), self.take(_RADIAL), self.take(_TANGENTIAL)
        if any(listed) and (
            android := [e for e in self._keys.get("lensdistortion", ()) if "LENS_DISTORTION" in e.path]
        ):
            raise _not_understood(android[0])  # its order is not OpenCV's
        if len(listed) <= 3 and not radial:
            listed, radial = [], listed
        if len(radial) > 6 or len(tangential) > 2 or (len(listed) not in (4, 5, 8, 12, 14) and any(listed[5:])):
            raise ValueError(f"no supported lens model has {len(listed + radial + tangential)} such coefficients")
        terms = {f"k{n}": k for n, k in enumerate(radial, 1)} | {f"p{n}": p for n, p in enumerate(tangential, 1)}
        terms |= {name: numbers[0] for name in _TERMS if (numbers := self.take(f"(dist(ortion)?)?{name}"))}
        if "k4" in terms and "k5" not in terms and "p1" not in terms:
            lens = lens or Lens.FISHEYE
        order = ("k1", "k2", "k3", "k4") if lens is Lens.FISHEYE else _TERMS
        for name, value in terms.items():
            # With no k5 and k6, a k4 is the next power of a polynomial, and not OpenCV's divisor.
            if value and (name not in order or (name == "k4" and order is _TERMS and "k5" not in terms)):
                raise ValueError(f"its {name} has no place in the {lens or Lens.PINHOLE} lens model")
        named = [terms.get(name, 0.0) for name in order]
        if any(listed) and any(named) and not np.allclose([*listed, *[0] * 12][: len(named)], named, 1e-3, 1e-5):
            raise ValueError("it gives the distortion twice, and they disagree")
        if any(listed):
            return listed, lens, lens is None and len(listed) == 4
        return named, lens or (Lens.PINHOLE if any(named) else None), False

    def size(self, intrinsics: list[float]) -> list[float]:
        """MATLAB and numpy put the rows first, so a pair is taken in the order that centres the principal point."""
        if len(sides := [side for pattern in _SIDES for side in self.take(pattern, least=_LEAST_SIDE)]) == 2:
            return sides
        for name, entries in self._keys.items():
            if re.fullmatch(_SIZE, name):
                self._taken.add(name)
                pair = entries[0].numbers if entries[0].is_numeric else re.findall(r"\d+", str(entries[0].value))
                if len(pair) in (2, 3) and min(sides := [float(side) for side in pair[:2]]) >= _LEAST_SIDE:
                    stated, swapped = (
                        abs(np.divide(intrinsics[2:], order) - 0.5).max() for order in (sides, sides[::-1])
                    )
                    rows_first = bool(re.search("shape|hw", name)) or (
                        name == "imagesize" and "radialdistortion" in self._keys
                    )
                    return sides[::-1] if 2 * swapped < stated or (rows_first and swapped < 2 * stated) else sides
        return []

    def projection(self) -> list[float]:
        numbers = self.take("p|projection(matrix)?") or self.take("(optimal|new)+(cam(era)?)?(matrix|mtx|k)")
        if len(numbers) not in (9, 12):
            return []
        (fx, _, cx), (_, fy, cy), _ = np.reshape(numbers, (3, -1))[:, :3].tolist()
        return [fx, fy, cx, cy] if np.isfinite(numbers).all() and min(fx, fy) > 1 else []

    def region(self, is_rectified_too: bool) -> list[float]:
        """ROS's left, top, width and height. OpenCV's region is no crop, but the rectified picture's valid part."""
        if any(re.fullmatch(f"{_REGION}[xy]offset", name) for name in self._keys):
            return [sum(self.take(_REGION + name)) for name in ("xoffset", "yoffset", "width", "height")]
        self._taken.update(name for name in self._keys if is_rectified_too and re.match(_REGION, name))
        return [0.0] * 4

    def refuse_the_rest(self) -> None:
        """Whatever has a lens's word in its name, or looks like a list of coefficients."""
        for name in (name for name in self._keys if name not in self._taken and not _ABOUT_A_FIT.search(name)):
            for entry in (entry for entry in self._keys[name] if entry.is_numeric and any(entry.numbers)):
                values = np.array(entry.numbers)
                like_terms = 2 <= len(values) <= 14 and abs(values).max() < 50 and (values % 1).any()
                doubtful = like_terms or (_LENS_WORD_BESIDE_A_CAMERA.search(name) and entry.numbers != [1])
                if _LENS_WORD.search(name) or (doubtful and not _NOT_OF_THE_LENS.search(name)):
                    raise _not_understood(entry)


def _is_realsense_number(name: str, entry: Entry) -> bool:
    return name == "model" and str(entry.value) in map(str, range(len(_REALSENSE)))


def _not_understood(entry: Entry) -> ValueError:
    return ValueError(f"the key '{entry.path}' may describe the lens, and is not understood. If it does not, remove it")
