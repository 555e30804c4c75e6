"""The mask tracker that uses SAM2's memory, in bounded space."""

from dataclasses import dataclass, replace
from functools import partial
from importlib import import_module
from typing import Any

import cv2
import numpy as np

from rgbtrack.appearance.colours import colour_bins, foreignness, histogram
from rgbtrack.appearance.morphology import grow, shrink
from rgbtrack.arrays import Integers
from rgbtrack.geometry.frame import Frame
from rgbtrack.geometry.region import Region, Window
from rgbtrack.inputs.mask import MaskFolder
from rgbtrack.segment.networks import load_torch, to_input
from rgbtrack.segment.sam2 import load_sam2, region_from_logits
from rgbtrack.settings import Settings

_MEMORY = 2
"""Sightings, beside the seeds. The six that the model allows take a third longer, and hold on to a mistake."""
_MOST_FOREIGN, _VETO = 4.0, 2.0
"""Log-odds against a pixel for its colour, and their weight beside SAM2's own."""
_PICK = 2.0
"""What being wholly foreign costs a mask, in the overlap that SAM2 predicts for it."""
_CLOSE_UP = 16.0
"""A window's side, in object sizes, which for most objects is the whole frame. On a tighter one SAM2 lacks context:
it takes whatever is in the middle for the object."""


@dataclass(frozen=True, eq=False)
class _Answer:
    window: Window
    mask: Region | None
    memory: dict[str, Any]
    bins: Integers


class Sam2MaskTracker:
    """See `MaskTracker`. Only frames that show the object enter the memory, so a long gap does not empty it."""

    every_frame, reliable = True, True

    def __init__(self, settings: Settings, folder: MaskFolder | None = None) -> None:
        self._model = load_sam2(settings.sam2_model, settings.device, video=True)
        self._size, device = (self._model.config.image_size,) * 2, self._model.device
        self._state = import_module("transformers").Sam2VideoInferenceSession(
            inference_device=device, inference_state_device=device, video_storage_device=device, dtype=self._model.dtype
        )
        outputs = self._state.output_dict_per_obj[self._state.obj_id_to_idx(1)]
        self._seeds, self._recent = outputs["cond_frame_outputs"], outputs["non_cond_frame_outputs"]
        self._count, self._side = 0, 0.0

    @property
    def remembered_frames(self) -> int:
        """How many frames' features are kept."""
        return len(self._seeds) + len(self._recent) + len(self._state.processed_frames)

    def learn(self, frame: Frame, mask: Region) -> None:
        """A seed stays in the memory for good."""
        self._side = _CLOSE_UP * _extent(mask)
        self._remember(self._told(frame, mask), self._seeds)

    def resume(self, frame: Frame, mask: Region) -> None:
        """An earlier answer is remembered as any other is."""
        self._recent.clear()
        self._count = len(self._seeds)
        self._remember(self._told(frame, mask), self._recent)

    def find(self, frame: Frame, expected: Region) -> Region | None:
        """Look around where it is expected and, failing that, at the whole frame."""
        answer, whole = self._ask(frame, self._around(frame, expected)), Window(0, 0, *frame.image.shape[1::-1])
        if answer.mask is None and answer.window != whole:
            answer = self._ask(frame, whole)
        if answer.mask:
            self._remember(answer, self._recent)
        return answer.mask

    def _around(self, frame: Frame, mask: Region) -> Window:
        size, side = np.array(frame.image.shape[1::-1]), max(_CLOSE_UP * _extent(mask), self._side, self._size[0])
        sides = size if 1.5 * side > size.max() else np.minimum(round(side), size)
        corner = np.clip(np.rint(mask.corners.mean(axis=0) - sides / 2).astype(int), 0, size - sides)
        return Window(*corner.tolist(), *sides.tolist())

    def _told(self, frame: Frame, mask: Region) -> _Answer:
        window = self._around(frame, mask)
        marked = cv2.resize(mask.on(window).astype(np.float32), self._size) > 0.5
        self._state.add_mask_inputs(0, self._count, load_torch().from_numpy(marked)[None, None])
        self._state.obj_with_new_inputs = [1]
        answer = self._ask(frame, window)
        self._state.remove_mask_inputs(0, self._count)
        return replace(answer, mask=mask)

    def _ask(self, frame: Frame, window: Window) -> _Answer:
        """One pass of the network, which leaves the memory as it was."""
        state, count = self._state, self._count
        picture = cv2.resize(window.cut(frame.image), self._size, interpolation=cv2.INTER_AREA)
        bins = colour_bins(picture)
        with load_torch().inference_mode(), self._model.mask_decoder.register_forward_hook(partial(self._vet, bins)):
            pixels = to_input(picture, self._size, self._model.device)
            output = self._model(state, frame_idx=count, frame=pixels)
        memory = self._seeds.pop(count, None) or self._recent.pop(count)
        del state.processed_frames[count], memory["high_res_masks"]
        state.frames_tracked_per_obj[0].clear()
        state.cache.clear_all()
        seen = output.object_score_logits.item() > 0
        mask = region_from_logits(output.pred_masks[0, 0], window) if seen else None
        return _Answer(window, mask, memory, bins)

    def _vet(self, bins: Integers, _: Any, __: Any, output: tuple[Any, ...]) -> tuple[Any, ...]:
        """Hold the decoder's masks against the colours, before one is chosen and remembered.

        Left alone, the memory takes in a hand or a neighbour that touches the object, and never lets it go.
        """
        known = [memory["colours"] for memory in (*self._seeds.values(), *self._recent.values())]
        if not known or self._state.mask_inputs_per_obj[0]:
            return output
        logits, scores, *rest = output
        own, elsewhere = np.mean(known, axis=0).astype(np.float32)
        against = np.minimum(foreignness(own, elsewhere, bins), _MOST_FOREIGN)
        against = cv2.resize(against, logits.shape[-2:], interpolation=cv2.INTER_AREA)
        against = load_torch().from_numpy(against).to(logits)
        inside = (logits > 0).to(logits)
        share = (inside * against).sum((-2, -1)) / (inside.sum((-2, -1)) + 1) / _MOST_FOREIGN
        return logits - _VETO * against, scores - _PICK * share, *rest

    def _remember(self, answer: _Answer, outputs: dict[int, Any]) -> None:
        assert answer.mask
        marked = cv2.resize(
            answer.mask.on(answer.window).view(np.uint8), self._size, interpolation=cv2.INTER_NEAREST
        ).view(bool)
        others = ~grow(marked, 3)
        answer.memory["colours"] = (
            histogram(answer.bins, shrink(marked, 1)),
            histogram(answer.bins, others) * others.sum() / max(marked.sum(), 1),
        )
        outputs[self._count] = answer.memory
        self._recent.pop(self._count - _MEMORY, None)
        self._count += 1


class Sam2KeyFrameTracker(Sam2MaskTracker):
    """The same, on key frames alone."""

    every_frame = False


def _extent(mask: Region) -> float:
    return float(np.ptp(mask.corners, axis=0).max())
