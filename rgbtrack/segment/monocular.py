"""Metric depth from one picture, with ZoeDepth or another such network. It is always an estimate."""

import cv2

from rgbtrack.arrays import Floats, Image
from rgbtrack.hub import from_hub
from rgbtrack.segment.networks import fetching, load_torch, load_weights, to_input

_SHORTER_SIDE = {"zoedepth": 384}
_USUAL_SIDE = 518


def estimate_depth(image: Image, name: str, device: str) -> Floats:
    """Metres along z for each pixel. `name` is a model on the hub, or a folder."""
    with fetching(name, "A depth image or a measured length gives the scale without it.") as transformers:
        model = load_weights(transformers.AutoModelForDepthEstimation, name, device)
        config = model.config
        if getattr(config, "depth_estimation_type", "") == "relative" or config.model_type == "dpt":
            raise ValueError("it gives relative depth, and scale needs metres.")
        # The processor class needs torchvision, but its settings are plain JSON.
        processing = from_hub(transformers.ImageProcessingMixin.get_image_processor_dict, name)[0]
    height, width = image.shape[:2]
    multiple = processing.get("ensure_multiple_of") or 32
    scale = _SHORTER_SIDE.get(config.model_type, _USUAL_SIDE) / min(height, width)
    columns, rows = (max(round(side * scale / multiple), 1) * multiple for side in (width, height))
    pixels = to_input(
        image, (columns, rows), model.device, processing.get("image_mean", 0), processing.get("image_std", 1)
    )
    with load_torch().inference_mode():
        depth = model(pixel_values=pixels).predicted_depth
    return cv2.resize(depth.float().cpu().numpy().squeeze(), (width, height))
