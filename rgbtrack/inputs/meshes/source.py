"""A mesh file while it is read: the files that it names, and what there is to say of it."""

import codecs
import io
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import PIL.EpsImagePlugin
import PIL.Image

from rgbtrack.arrays import Image
from rgbtrack.errors import InputError

MAX_FACES = 20_000_000
MAX_BYTES = 2**30
LARGEST_TEXTURE = 2048

PIL.EpsImagePlugin.gs_binary = False  # a texture can claim to be PostScript, which Pillow would have Ghostscript run


@dataclass(eq=False)
class Source:
    """Readers leave here whatever they cannot read, so that nothing is dropped in silence."""

    path: Path
    found: list[Path] = field(default_factory=list)
    missing: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    reshaped: bool = False
    """Whether the shape is more than the stored vertices under their placements: posed, say, or rid of a speck."""
    faces: int = 0

    def content(self) -> bytes:
        """The mesh file's."""
        return self.path.read_bytes().removeprefix(codecs.BOM_UTF8)

    def locate(self, name: str, beside: Path | None = None) -> Path | None:
        """A file that is named in the mesh, or in the file `beside`. Exporters write paths of their own machine."""
        named = Path(name.strip().strip('"').replace("\\", "/"))
        ends = [named, *(Path(*named.parts[first:]) for first in range(1, len(named.parts)))]
        options = (folder / end for folder in ((beside or self.path).parent, self.path.parent) for end in ends)
        return next((path for path in options if path.is_file() and path.stat().st_size <= MAX_BYTES), None)

    def get(self, name: str, beside: Path | None = None) -> bytes:
        """The content of such a file."""
        if (path := self.locate(name, beside)) is None:
            self.missing.append(name.strip())
            raise FileNotFoundError(name)
        self.found.append(path)
        return path.read_bytes().removeprefix(codecs.BOM_UTF8)

    def texture(self, content: bytes, name: str) -> Image | None:
        """A picture of bounded size, or None and a note."""
        try:
            return bounded(PIL.Image.open(io.BytesIO(content)))
        except (OSError, SyntaxError, ValueError, PIL.Image.DecompressionBombError):
            self.lacks(f"the texture {name}, which is damaged or of an unknown format")
            return None

    def lacks(self, colours: str) -> None:
        """Name colours that cannot be read."""
        self.notes.append(f"{self.path} is read without {colours}.")

    def refusal(self, feature: str, advice: str = "Export it again without that") -> InputError:
        """For whatever would change the shape and is not applied."""
        return InputError(f"{self.path} uses {feature}, which is not supported. {advice}.")

    def count(self, faces: int) -> None:
        """Call for each part as it is placed, since a small file can place one part any number of times."""
        self.faces += faces
        if self.faces > MAX_FACES:
            raise InputError(f"{self.path} has more than {MAX_FACES:,} faces, which is the limit.")


def bounded(picture: PIL.Image.Image) -> Image:
    """As RGB, and no larger than a texture needs to be."""
    if picture.mode.startswith("I;16"):  # Pillow would clip it
        picture = PIL.Image.fromarray((np.asarray(picture) >> 8).astype(np.uint8))
    return np.array(picture.convert("RGB").reduce(-(-max(picture.size) // LARGEST_TEXTURE)))
