"""Finds and runs the two ONNX files."""

from functools import lru_cache
from importlib import import_module
from pathlib import Path

import numpy as np

from rgbtrack.arrays import Floats
from rgbtrack.errors import ModelUnavailableError
from rgbtrack.hub import from_hub, model_source

_FILES = (("refiner_net.onnx", "score_net.onnx"), ("refine_model.onnx", "score_model.onnx"))
"""As on the hub, and as Isaac ROS names them."""
_GPU_PROVIDERS = ("CUDAExecutionProvider", "TensorrtExecutionProvider")
"""The better first: TensorRT may build its engine again for each size of batch."""
_HOW = (
    "Download refiner_net.onnx and score_net.onnx from https://huggingface.co/nvidia/foundationpose into a folder, and "
    "give that with --foundationpose-model or in the tracker's settings. The engine 'builtin' needs no weights."
)


class Network:
    """A network of two inputs. Their names and layout are read from the file."""

    def __init__(self, path: Path, device: str) -> None:
        try:
            runtime = import_module("onnxruntime")
        except ImportError as error:
            raise ModelUnavailableError(
                "FoundationPose needs onnxruntime. Install RGBTrack with its extra: pip install '.[foundationpose]'."
            ) from error
        kind, _, index = device.partition(":")
        gpus = [name for name in _GPU_PROVIDERS if name in runtime.get_available_providers() and kind != "cpu"]
        if kind not in ("auto", "cpu") and not (kind == "cuda" and gpus):
            raise ModelUnavailableError(
                f"onnxruntime cannot use the device {device!r}. CUDA needs the package onnxruntime-gpu."
            )
        providers = [*((name, {"device_id": index or "0"}) for name in gpus[:1]), "CPUExecutionProvider"]
        try:
            self._runner = runtime.InferenceSession(str(path), providers=providers, enable_fallback=False)
        except Exception as error:  # onnxruntime's errors share no base of their own
            raise ModelUnavailableError(f"{path} cannot be loaded: {str(error).splitlines()[0]} {_HOW}") from error
        # A provider whose libraries are missing is dropped, with at most a line in onnxruntime's log.
        if gpus and gpus[0] not in self._runner.get_providers():
            raise ModelUnavailableError(
                f"onnxruntime cannot start its {gpus[0]}: the GPU, or its CUDA or cuDNN libraries, are missing. "
                "The device 'cpu' does without them."
            )
        inputs = sorted(self._runner.get_inputs(), key=lambda entry: entry.name)
        shapes = {tuple(entry.shape[1:]) for entry in inputs}
        if len(inputs) != 2 or shapes not in ({(6, 160, 160)}, {(160, 160, 6)}):
            raise ModelUnavailableError(
                f"{path} is not a FoundationPose network: it must take two 160×160 pictures of 6 channels."
            )
        if fixed := [entry.shape[0] for entry in inputs if isinstance(entry.shape[0], int)]:
            raise ModelUnavailableError(
                f"{path} has a fixed batch of {fixed[0]}. Export it with a dynamic batch axis. {_HOW}"
            )
        self._inputs, self._channels_first = [entry.name for entry in inputs], shapes == {(6, 160, 160)}

    def run(self, rendered: Floats, observed: Floats) -> dict[str, Floats]:
        """The outputs by name, in the file's order, for two batches (N, 160, 160, 6)."""
        batches = [
            np.ascontiguousarray(b.transpose(0, 3, 1, 2) if self._channels_first else b, np.float32)
            for b in (rendered, observed)
        ]
        outputs = self._runner.run(None, dict(zip(self._inputs, batches, strict=True)))
        return dict(zip((entry.name for entry in self._runner.get_outputs()), outputs, strict=True))


@lru_cache(1)
def load_networks(source: str, device: str) -> tuple[Network, Network]:
    """The refiner and the scorer, from a folder or a name on the hub."""
    folder = Path(model_source(source))
    if folder.is_absolute():
        paths = _in_folder(folder)
    else:
        try:
            download = import_module("huggingface_hub").hf_hub_download
            paths = [Path(from_hub(download, source, filename=name)) for name in _FILES[0]]
        except Exception as error:  # the hub client and its HTTP library each have their own
            raise ModelUnavailableError(
                f"FoundationPose's weights cannot be had from {source} ({type(error).__name__}). {_HOW}"
            ) from error
    return Network(paths[0], device), Network(paths[1], device)


def _in_folder(folder: Path) -> list[Path]:
    for names in _FILES:
        if all((folder / name).is_file() for name in names):
            return [folder / name for name in names]
    raise ModelUnavailableError(f"{folder} does not hold FoundationPose's weights. {_HOW}")
