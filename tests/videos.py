"""Video files with the traits that recorders and editors give them."""

import struct
from fractions import Fraction

import av
import numpy as np

LEFT_RIGHT, TOP_BOTTOM, DIAGONAL, OTHER_DIAGONAL = (-1, 0, 0, 1), (1, 0, 0, -1), (0, 1, 1, 0), (0, -1, -1, 0)
"""Display matrices that mirror."""


def record(path, pictures, stamps=None, matrix=None, pixel_aspect=None, x264="", fields=None):
    """At 30 frames a second, with a keyframe every eighth."""
    with av.open(path, "w") as container:
        stream = container.add_stream(
            "libx264", 30, {"g": "8", "crf": "8", "x264-params": f"scenecut=0:{x264}".strip(":")}
        )
        stream.codec_context.height, stream.codec_context.width = pictures[0].shape[:2]
        if matrix:
            a, b, c, d = (value << 16 for value in matrix)
            stream.set_display_matrix([a, b, 0, c, d, 0, 0, 0, 1 << 30])
        if pixel_aspect:
            stream.codec_context.sample_aspect_ratio = Fraction(*pixel_aspect)
        if fields:
            stream.codec_context.flags |= av.codec.context.Flags.interlaced_dct
        packets = []
        for index, picture in enumerate(pictures):
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(picture), format="rgb24")
            frame.pts, frame.time_base = index, Fraction(1, 30)
            packets += stream.encode(_flagged(frame, fields) if fields else frame)
        for packet in packets + stream.encode(None):
            if stamps:
                packet.pts = packet.dts = stamps[packet.pts]
            container.mux(packet)
    return path


def _flagged(frame, fields):
    graph = av.filter.Graph()
    source = graph.add_buffer(None, frame.width, frame.height, frame.format, None, frame.time_base)
    graph.link_nodes(source, graph.add("setfield", fields), graph.add("buffersink")).configure()
    graph.vpush(frame)
    return graph.vpull()


def join(path, *recordings):
    """As `cat` joins transport streams."""
    path.write_bytes(b"".join([record(path, pictures).read_bytes() for pictures in recordings]))
    return path


def trim(path, first, count):
    """As a phone trims an MP4 file: by its edit list alone."""
    content = bytearray(path.read_bytes())
    movie_scale, track_scale = (
        struct.unpack_from(">I", content, content.rindex(box) + 16)[0] for box in (b"mvhd", b"mdhd")
    )
    delay = struct.unpack_from(">I", content, (entry := content.rindex(b"elst") + 12) + 4)[0]
    struct.pack_into(">II", content, entry, count * movie_scale // 30, delay + first * track_scale // 30)
    path.write_bytes(content)
    return path
