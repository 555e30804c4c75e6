"""`rgbtrack doctor`."""

import os
import platform
import re
from collections.abc import Callable
from importlib import import_module, metadata
from typing import get_args

from rgbtrack.hub import REVISIONS
from rgbtrack.log import start_log
from rgbtrack.plugins import Seam, installed_plugins, load_plugin
from rgbtrack.settings import Settings


def doctor() -> None:
    """Show versions, devices, models and OpenGL, for a bug report. It downloads nothing."""
    settings = Settings()
    _report("rgbtrack", lambda: metadata.version("rgbtrack"))
    _report("system", lambda: f"{platform.platform()}, Python {platform.python_version()}, {os.cpu_count()} cores")
    for name in dict.fromkeys(
        re.split(r"[^\w-]", line)[0] for line in metadata.requires("rgbtrack") or () if '"dev"' not in line
    ):
        _report(name, lambda name=name: metadata.version(name))  # type: ignore[misc]
    for seam in get_args(Seam):
        print(f"{seam.replace('_', ' ')}: {', '.join(installed_plugins(seam))}")
    _report("device for networks", _device)
    _report("ONNX providers", lambda: ", ".join(import_module("onnxruntime").get_available_providers()))
    for model, file in (
        (settings.sam2_model, "model.safetensors"),
        (settings.dinov2_model, "model.safetensors"),
        (settings.depth_model, "model.safetensors"),
        (settings.foundationpose_model, "refiner_net.onnx"),
    ):
        _report(model, lambda model=model, file=file: _cached(model, file))  # type: ignore[misc]
    _report("OpenGL", lambda: load_plugin("windows", "opengl")())
    _report("log", lambda: str(start_log()))


def _report(label: str, find: Callable[[], str]) -> None:
    try:
        print(f"{label}: {find()}")
    except Exception as error:  # a broken part is exactly what this command is for
        print(f"{label}: {'not installed' if isinstance(error, ModuleNotFoundError) else f'failed: {error}'}")


def _device() -> str:
    from rgbtrack.segment.networks import choose_device, load_torch

    device = choose_device("auto")
    return f"{device} ({load_torch().cuda.get_device_name(device)})" if device.type == "cuda" else str(device)


def _cached(model: str, file: str) -> str:
    path = import_module("huggingface_hub").try_to_load_from_cache(model, file, revision=REVISIONS.get(model))
    return "downloaded" if isinstance(path, str) else "not downloaded yet"
