"""Sets whole clips aside for validation. Frames of one clip are near copies, so none may fall on both sides."""

from collections.abc import Mapping, Set

from rgbtrack.errors import InputError


def validation_clips(pictures: Mapping[str, int], classes: Mapping[str, Set[int]], share: float) -> set[str]:
    """Those that together come near `share` of the pictures. Clips are known by their digests.

    They are tried in the order of those, which is as good as random and the same every time.
    Every class keeps a clip to train on.
    """
    clips = sorted(clip for clip, count in pictures.items() if count)
    wanted, chosen = share * sum(pictures.values()), set[str]()

    def can_be_spared(clip: str) -> bool:
        others = [classes[other] for other in clips if other != clip and other not in chosen]
        return bool(others) and classes[clip] <= set[int]().union(*others)

    for clip in clips:
        if pictures[clip] < 2 * wanted and can_be_spared(clip):
            chosen.add(clip)
            wanted -= pictures[clip]
    if not (options := chosen or sorted(filter(can_be_spared, clips), key=pictures.__getitem__)[:1]):
        raise InputError(
            "Whole clips are set aside for validation, so that needs two different clips with pictures of one object."
        )
    return set(options)
