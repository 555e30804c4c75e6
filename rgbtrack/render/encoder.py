"""Pictures to an H.264 file, each at its own time."""

from collections.abc import Iterable
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
from av.video.reformatter import ColorRange, Colorspace

from rgbtrack.arrays import Image

_TICK = Fraction(1, 90_000)
_BT709 = 1
"""As a matrix, as primaries and as a transfer function, in the numbers of H.273."""


def write_video(path: Path, pictures: Iterable[tuple[float, Image]], comment: str = "") -> None:
    """Write (seconds, picture) pairs as MP4. An odd side gains a pixel, as H.264 needs."""
    with path.open("wb") as file, av.open(file, "w", format="mp4") as container:
        container.metadata["comment"] = comment
        # With reordered frames, the muxer cuts a clip of uneven timing short.
        stream = container.add_stream("libx264", 30, {"crf": "16", "preset": "veryfast", "bf": "0"})
        stream.time_base = stream.codec_context.time_base = _TICK
        # Without tags a player guesses the colours from the picture's size.
        codec = stream.codec_context
        codec.colorspace = codec.color_primaries = codec.color_trc = _BT709
        codec.color_range = ColorRange.MPEG
        for time, image in pictures:
            even = np.pad(image, ((0, len(image) % 2), (0, image.shape[1] % 2), (0, 0)), "edge")
            if not codec.is_open:
                codec.height, codec.width = even.shape[:2]
            frame = av.VideoFrame.from_ndarray(even, format="rgb24").reformat(
                format="yuv420p", dst_colorspace=Colorspace.ITU709, dst_color_range=ColorRange.MPEG
            )
            frame.pts, frame.time_base = round(time / _TICK), _TICK
            container.mux(stream.encode(frame))
        container.mux(stream.encode(None))
