"""The container of a glTF file: its JSON, buffers and accessors."""

import base64
import json
import struct
from functools import cache
from typing import Any
from urllib.parse import unquote

import numpy as np

from rgbtrack.arrays import Floats
from rgbtrack.inputs.meshes.source import MAX_FACES, Source

_COMPONENTS = {5120: "i1", 5121: "u1", 5122: "<i2", 5123: "<u2", 5125: "<u4", 5126: "<f4"}
_WIDTHS = {"SCALAR": 1, "VEC2": 2, "VEC3": 3, "VEC4": 4, "MAT4": 16}

Json = dict[str, Any]


class GltfFile:
    """Text or binary."""

    def __init__(self, source: Source) -> None:
        self._source, content = source, source.content()
        self._binary = memoryview(b"")
        if content.startswith(b"glTF"):
            version, size, length = struct.unpack_from("<3I", content, 4)
            if version != 2:
                raise source.refusal(f"glTF {version}", "Export it as glTF 2")
            if size > len(content):
                raise ValueError("it is cut off")
            content, self._binary = content[20 : 20 + length], memoryview(content)[28 + length :]
        self.tree: Json = json.loads(content)
        if not str(version := self.tree["asset"].get("version", "2")).startswith("2"):
            raise source.refusal(f"glTF {version}", "Export it as glTF 2")
        self._buffer = cache(self._read_buffer)

    def resource(self, entry: Json) -> bytes:
        """The content of an image or a buffer."""
        if "bufferView" in entry:
            return bytes(self._view(entry["bufferView"]))
        uri = entry["uri"]
        if uri.startswith("data:"):
            return base64.b64decode(uri.partition(",")[2])
        return self._source.get(uri if self._source.locate(uri) else unquote(uri))

    def values(self, index: int) -> Floats:
        """An accessor's rows, with sparse ones put in and normalised integers as fractions."""
        accessor = self.tree["accessors"][index]
        kind, shape = np.dtype(_COMPONENTS[accessor["componentType"]]), (accessor["count"], _WIDTHS[accessor["type"]])
        if shape[0] > 3 * MAX_FACES:
            self._source.count(shape[0])
        rows = self._rows(accessor, kind, shape) if "bufferView" in accessor else np.zeros(shape, kind)
        if sparse := accessor.get("sparse"):
            count, places = sparse["count"], sparse["indices"]
            changed = self._rows(places, np.dtype(_COMPONENTS[places["componentType"]]), (count, 1)).ravel()
            rows[changed] = self._rows(sparse["values"], kind, (count, shape[1]))
        return np.maximum(rows / np.iinfo(kind).max, -1) if accessor.get("normalized") and kind.kind != "f" else rows

    def _rows(self, entry: Json, kind: np.dtype[Any], shape: tuple[int, int]) -> Floats:
        view = self._view(entry["bufferView"])
        stride = self.tree["bufferViews"][entry["bufferView"]].get("byteStride") or shape[1] * kind.itemsize
        return np.ndarray(shape, kind, view, entry.get("byteOffset", 0), (stride, kind.itemsize)).copy()

    def _view(self, index: int) -> memoryview:
        view = self.tree["bufferViews"][index]
        return self._buffer(view["buffer"])[view.get("byteOffset", 0) :][: view["byteLength"]]

    def _read_buffer(self, index: int) -> memoryview:
        buffer = self.tree["buffers"][index]
        return memoryview(self.resource(buffer)) if "uri" in buffer else self._binary
