"""Pictures to an H.264 file, each at its own time."""

from collections.abc import Iterable
from fractions import Fraction
from pathlib import Path

import av
import numpy as np

from rgbtrack.arrays import Image

_TICK = Fraction(1, 90_000)


def write_video(path: Path, pictures: Iterable[tuple[float, Image]], comment: str = "") -> None:
    """Write (seconds, picture) pairs as MP4. An odd side gains a pixel, as H.264 needs."""
    with path.open("wb") as file, av.open(file, "w", format="mp4") as container:
        container.metadata["comment"] = comment
        # With reordered frames, the muxer cuts a clip of uneven timing short.
        stream = container.add_stream("libx264", 30, {"crf": "16", "preset": "veryfast", "bf": "0"})
        stream.time_base = stream.codec_context.time_base = _TICK
        for time, image in pictures:
            even = np.pad(image, ((0, len(image) % 2), (0, image.shape[1] % 2), (0, 0)), "edge")
            if not stream.codec_context.is_open:
                stream.height, stream.width = even.shape[:2]
            frame = av.VideoFrame.from_ndarray(even, format="rgb24")
            frame.pts, frame.time_base = round(time / _TICK), _TICK
            container.mux(stream.encode(frame))
        container.mux(stream.encode(None))
