"""The mask tracker that uses SAM2's memory, in bounded space."""

from importlib import import_module
from typing import Any

import cv2
import numpy as np

from rgbtrack.geometry.frame import Frame
from rgbtrack.geometry.region import Region, Window
from rgbtrack.inputs.mask import MaskFolder
from rgbtrack.segment.fast import FastMaskTracker
from rgbtrack.segment.networks import load_torch, to_input
from rgbtrack.segment.sam2 import load_sam2, region_from_logits
from rgbtrack.settings import Settings

_MEMORY = 16
"""Frames. The model looks back no further."""
_STRAYED = 0.4
"""The overlap with a confirmed mask below which the memory is following something else, and is started again."""


class Sam2MaskTracker:
    """See `MaskTracker`. SAM2 often fails to find a lost object again, so colour adds its proposals."""

    def __init__(self, settings: Settings, folder: MaskFolder | None = None) -> None:
        self._model = load_sam2(settings.sam2_model, settings.device, video=True)
        self._size = (self._model.config.image_size,) * 2
        self._colours = FastMaskTracker(settings)
        self._state: Any = None
        self._followed: Region | None = None
        self._count = 0

    @property
    def remembered_frames(self) -> int:
        """How many frames' features are kept."""
        return sum(map(len, self._state.output_dict_per_obj[0].values())) + len(self._state.processed_frames)

    def learn(self, frame: Frame, visible: Region) -> None:
        """Start the memory from a confirmed mask, unless it already agrees."""
        self._colours.learn(frame, visible)
        if self._followed is not None and self._followed.overlap(visible) > _STRAYED:
            return
        device = self._model.device
        self._state = import_module("transformers").Sam2VideoInferenceSession(
            inference_device=device, inference_state_device=device, video_storage_device=device, dtype=self._model.dtype
        )
        mask = cv2.resize(visible.to_mask(*frame.image.shape[1::-1]).astype(np.float32), self._size) > 0.5
        self._state.add_mask_inputs(self._state.obj_id_to_idx(1), 0, load_torch().from_numpy(mask)[None, None])
        self._state.obj_with_new_inputs, self._count = [1], 0
        self.follow(frame)

    def follow(self, frame: Frame) -> Region | None:
        """SAM2's mask. Frames are counted in the order given, so time may run either way."""
        if self._state is None:
            return None
        count, self._count = self._count, self._count + 1
        with load_torch().inference_mode():
            output = self._model(
                self._state, frame_idx=count, frame=to_input(frame.image, self._size, self._model.device)
            )
        del self._state.processed_frames[count]
        self._state.frames_tracked_per_obj[0].pop(count - _MEMORY, None)
        outputs = self._state.output_dict_per_obj[0]["non_cond_frame_outputs"]
        outputs.get(count, {}).pop("high_res_masks", None)
        outputs.pop(count - _MEMORY, None)
        whole = Window(0, 0, *frame.image.shape[1::-1])
        self._followed = (
            region_from_logits(output.pred_masks[0, 0], whole) if output.object_score_logits.item() > 0 else None
        )
        return self._followed

    def propose(self, frame: Frame) -> list[Region]:
        """SAM2's own mask, then patches of the object's colours."""
        return [*filter(None, [self._followed]), *self._colours.propose(frame)]
