"""Loads neural networks through transformers. Importing torch takes seconds, so it is put off until it is needed."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from typing import Any

import cv2
import numpy as np

from rgbtrack.arrays import Image
from rgbtrack.errors import ModelUnavailableError
from rgbtrack.hub import from_hub

_IMAGENET_MEAN, _IMAGENET_DEVIATION = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)


@cache
def load_torch() -> Any:
    """torch, set up to share two cores with the rest of the program."""
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")  # spinning threads make it many times slower on busy cores
    return import_module("torch")


def prepare_for_opengl() -> None:
    """Call before making an OpenGL context. triton, which CUDA builds of torch import, crashes after Mesa."""
    if find_spec("triton"):
        with suppress(ImportError):
            import_module("triton")


def choose_device(name: str) -> Any:
    """The torch device of that name; for `auto`, a GPU if there is one."""
    torch = load_torch()
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "mps" if torch.backends.mps.is_available() else "cpu"
    try:
        return torch.zeros(1, device=name).device
    except (RuntimeError, AssertionError, ImportError) as error:
        raise ModelUnavailableError(f"The device {name!r} cannot be used: {str(error).splitlines()[0]}") from error


@contextmanager
def fetching(name: str, without: str) -> Iterator[Any]:
    """Yield transformers, and explain any failure to get the model `name`. `without` says what works without it."""
    load_torch()
    transformers = import_module("transformers")
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        yield transformers
    except ModelUnavailableError:
        raise
    except Exception as error:  # the hub client, its HTTP library and safetensors each have their own
        raise ModelUnavailableError(
            f"The model {name} cannot be loaded: {(str(error) or repr(error)).splitlines()[0]} "
            f"It is downloaded once from huggingface.co, or read from a folder that you choose. {without}"
        ) from error


def load_weights(model_class: Any, name: str, device: str, **options: Any) -> Any:
    """A model ready for inference. Only safetensors are read, so loading runs no code."""
    if options.get("dtype") is load_torch().bfloat16:
        options["attn_implementation"] = "eager"  # on a CPU, torch's fused kernel is no faster than in float32
    model, report = from_hub(
        model_class.from_pretrained, name, use_safetensors=True, output_loading_info=True, **options
    )
    if report["missing_keys"]:
        raise ValueError(f"it is not a {model_class.__name__}: {len(report['missing_keys'])} weights are missing.")
    return model.to(choose_device(device)).eval()


def fastest_precision(device: str) -> Any:
    """bfloat16 on a CPU that computes in it, where it is twice as fast. On others it is five times slower."""
    torch = load_torch()
    native = choose_device(device).type == "cpu" and (
        torch.cpu._is_avx512_bf16_supported() or torch.cpu._is_amx_tile_supported()
    )
    return torch.bfloat16 if native else torch.float32


def to_input(
    image: Image, size: tuple[int, int], device: Any, mean: Any = _IMAGENET_MEAN, deviation: Any = _IMAGENET_DEVIATION
) -> Any:
    """A picture as a normalised 1×3×H×W tensor. The models' own processors need torchvision."""
    shrinks = image.shape[1] > size[0]
    pixels = cv2.resize(image, size, interpolation=cv2.INTER_AREA if shrinks else cv2.INTER_LINEAR) / 255
    return (
        load_torch()
        .from_numpy(((pixels - mean) / deviation).astype(np.float32).transpose(2, 0, 1)[None].copy())
        .to(device)
    )
