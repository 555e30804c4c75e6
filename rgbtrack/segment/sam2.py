"""Masks from clicks and a box, with SAM2.1."""

from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import cv2
import numpy as np

from rgbtrack.arrays import Floats
from rgbtrack.errors import InputError
from rgbtrack.geometry.frame import Frame
from rgbtrack.geometry.region import Region, Window
from rgbtrack.hub import from_hub
from rgbtrack.segment.networks import (
    choose_device,
    fastest_precision,
    fetching,
    load_torch,
    load_weights,
    to_input,
)
from rgbtrack.settings import Settings

_CPU_INPUT, _GPU_INPUT = 512, 1024
"""Pixels a side. The smaller is five times faster on a CPU, and its masks overlap the larger's by 94%."""
_CPU_MEMORY_INPUT = 384
"""The memory runs on many frames, and at this size takes half as long as at 512."""
_SMALL_OBJECT = 0.15
"""Of the picture's longer side. A smaller object is looked at again in a closer crop."""
_CLOSE_UP = 4.0
"""The crop's side, in object sizes."""
_BACKGROUND = 0.6
"""A candidate that covers this much of the picture is its background."""
_STABLE, _ROOMS = 0.8, (0.1, 0.0)
"""The overlap of a mask at a strict and a lax threshold, and the room around its box in each try."""
_NOISE = 0.05
"""A mask that is less stable than this is a plain background on which SAM2 wavers."""
_DRAWN_OUT = 0.05 + 0.9 * np.vstack([np.eye(4), np.eye(4) + np.roll(np.eye(4), 1, 0)]).reshape(8, 2, 2)
"""The same for the left, top, right and bottom: towards each side, and each corner."""
_VERY_STABLE, _LARGER = 0.9, 1.1
_SPECK = 0.05
"""Of the largest part."""

Point = tuple[float, float]


@dataclass(frozen=True)
class Prompt:
    """Pixels on and off the object, and a box (x0, y0, x1, y1) around it."""

    include: tuple[Point, ...] = ()
    exclude: tuple[Point, ...] = ()
    box: tuple[float, float, float, float] | None = None

    @property
    def pixels(self) -> Floats:
        """(N, 2): the clicks, then the box's two corners."""
        return np.reshape([*self.include, *self.exclude, *np.reshape(self.box or (), (-1, 2))], (-1, 2))

    def allows(self, region: Region) -> bool:
        """Whether a mask leaves out every excluded pixel."""
        return not any(region.on(Window(round(x), round(y), 1, 1)).any() for x, y in self.exclude)

    def check(self, width: int, height: int) -> None:
        """Refuse a prompt that misses the picture."""
        for x, y in (*self.include, *self.exclude):
            if not (-0.5 <= x <= width and -0.5 <= y <= height):
                raise InputError(f"The click at {x:g},{y:g} lies outside the {width}×{height} picture.")
        if self.box and Window.around(self.pixels[-2:], (width, height), max(width, height)) is None:
            raise InputError(f"The box lies outside the {width}×{height} picture.")


@lru_cache(3)
def load_sam2(name: str, device: str, video: bool = False, quick: bool = False) -> Any:
    """SAM2 from the hub or a folder, with an input size that suits the device. The memory is always `quick`."""
    with fetching(name, "A mask file works without it.") as transformers:
        size = _GPU_INPUT if choose_device(device).type != "cpu" else _CPU_MEMORY_INPUT if video else _CPU_INPUT
        model_class = transformers.Sam2VideoModel if video else transformers.Sam2Model
        config = from_hub(model_class.config_class.from_pretrained, name)
        config.prompt_encoder_config.image_size = size
        config.vision_config.backbone_config.image_size = [size, size]
        config.vision_config.backbone_feature_sizes = [[size // step] * 2 for step in (4, 8, 16)]
        if video:
            config.image_size, config.memory_attention_rope_feat_sizes = size, [size // 16] * 2
        return load_weights(
            model_class, name, device, config=config, dtype=fastest_precision(device) if video or quick else None
        )


def region_from_logits(logits: Any, window: Window) -> Region | None:
    """SAM2's low-resolution answer for a window as a region, without specks."""
    values = logits.float().cpu().numpy()
    _, labels, stats, _ = cv2.connectedComponentsWithStats((values > 0).view(np.uint8))
    areas = stats[:, cv2.CC_STAT_AREA]
    values = np.where((labels > 0) & (areas < _SPECK * areas[1:].max(initial=0))[labels], -values, values)
    return Region.from_mask(cv2.resize(values, (window.width, window.height)) > 0, window)


class Segmenter:
    """Answers prompts on one frame. The first takes a second or two on a CPU; further ones reuse its work."""

    def __init__(self, frame: Frame, settings: Settings, quick: bool = False) -> None:
        """A `quick` one, which is for many frames, computes with fewer digits where that is faster."""
        self.frame = frame
        self._model = load_sam2(settings.sam2_model, settings.device, quick=quick)
        self._size = self._model.config.prompt_encoder_config.image_size
        height, width = frame.image.shape[:2]
        self._whole = self._window = Window(0, 0, width, height)
        self._embeddings = {self._whole: self._embed(self._whole)}

    def candidates(self, prompt: Prompt) -> list[Region]:
        """Distinct masks. SAM2's own favourite is often a part of the object, so without a box the largest leads."""
        size = (self._whole.width, self._whole.height)
        prompt.check(*size)
        if not prompt.include and not prompt.box:
            return []
        if (
            self._window != self._whole
            and (near := self._decode(prompt, self._window))
            and self._holds(prompt, near[0])
        ):
            return self._uncut(near)
        found = self._decode(prompt, self._whole)
        extent = np.vstack([prompt.pixels, found[0].corners]) if found else None
        if extent is None or (side := np.ptp(extent, axis=0).max()) > _SMALL_OBJECT * max(size):
            return found
        if self._window == self._whole or not self._holds(prompt, found[0], margin=-1):
            reach = max(side * _CLOSE_UP, self._size / 4) / 2
            self._window = (
                Window.around(extent.mean(axis=0) + np.array([[-reach], [reach]]), size, max(size)) or self._whole
            )
            self._embeddings = {self._whole: self._embeddings[self._whole], self._window: self._embed(self._window)}
        return self._uncut(self._decode(prompt, self._window)) or found

    def _uncut(self, regions: list[Region]) -> list[Region]:
        """Those that do not end at an edge of the close-up. Such a one is its background, or a piece of something."""
        edges, borders = (
            own.to_picture(np.array([(0, 0), (own.width - 1, own.height - 1)])) for own in (self._window, self._whole)
        )
        return [r for r in regions if not ((abs(r.corners[(0, 2), :] - edges) < 2) & (edges != borders)).any()]

    def _holds(self, prompt: Prompt, region: Region, margin: int = 1) -> bool:
        """Whether the close-up has room around the prompt and a mask."""
        pixels = np.vstack([prompt.pixels, region.corners]) - (self._window.left, self._window.top)
        return bool(
            ((pixels > margin) & (pixels < np.subtract((self._window.width, self._window.height), margin + 1))).all()
        )

    def _embed(self, window: Window) -> Any:
        pixels = to_input(window.cut(self.frame.image), (self._size, self._size), self._model.device)
        with load_torch().inference_mode():
            return self._model.get_image_embeddings(pixels.to(self._model.dtype))

    def _decode(self, prompt: Prompt, window: Window) -> list[Region]:
        """From a click, a patterned object's whole mask is often ragged. Its box then makes a far better prompt.

        A ragged mask may also be just one end of the object, so its box is drawn out to each side in turn.
        """
        answers = self._ask(prompt, window)
        if answers and not prompt.box and answers[0][1] < _STABLE:
            for room in _ROOMS:
                if answers[0][1] < _STABLE:
                    better = [a for a in self._ask_around(prompt, window, answers[0][0], room) if a[1] >= _STABLE]
                    answers = sorted(better, key=lambda answer: -answer[0].area)[:2] + answers
            part = answers[0][0]
            wider = [a for room in _DRAWN_OUT for a in self._ask_around(prompt, window, part, room)[:1]]
            whole = [a for a in wider if a[1] >= _VERY_STABLE and a[0].area > _LARGER * part.area]
            answers = sorted(whole, key=lambda answer: -answer[1])[:1] + answers
        distinct: list[Region] = []
        for region, _ in answers:
            if all(region.overlap(other) < 0.95 for other in distinct):
                distinct.append(region)
        return distinct

    def _ask_around(
        self, prompt: Prompt, window: Window, region: Region, room: float | Floats
    ) -> list[tuple[Region, float]]:
        """With a box around a region, and a share of its size to spare on all sides or on each."""
        corners = region.corners[(0, 2), :]
        (x0, y0), (x1, y1) = (corners + room * (corners - corners[::-1])).tolist()
        return [a for a in self._ask(replace(prompt, box=(x0, y0, x1, y1)), window) if prompt.allows(a[0])]

    def _ask(self, prompt: Prompt, window: Window) -> list[tuple[Region, float]]:
        """SAM2's masks, the likeliest first, each with how little it changes with the threshold."""
        torch, device = load_torch(), self._model.device
        scaled = (prompt.pixels - (window.left, window.top) + 0.5) * self._size / (window.width, window.height) - 0.5
        pixels = torch.tensor(scaled, dtype=torch.float32, device=device)
        labels = [1] * len(prompt.include) + [0] * len(prompt.exclude)
        inputs = {"input_boxes": pixels[-2:].reshape(1, 1, 4)} if prompt.box else {}
        if labels:
            inputs |= {
                "input_points": pixels[None, None, : len(labels)],
                "input_labels": torch.tensor([[labels]], device=device),
            }
        with torch.inference_mode():
            output = self._model(image_embeddings=self._embeddings[window], **inputs)
        ranked = []
        for score, logits in zip(output.iou_scores[0, 0].tolist(), output.pred_masks[0, 0], strict=True):
            if region := region_from_logits(logits, window):
                stability = float((logits > 1).sum() / (logits > -1).sum())
                plausible = region.area < _BACKGROUND * window.width * window.height and stability > _NOISE
                merit = prompt.allows(region), plausible, score if prompt.box else region.area
                ranked.append((merit, region, stability))
        return [
            (region, stability) for _, region, stability in sorted(ranked, key=lambda entry: entry[0], reverse=True)
        ]
