"""Names that must differ from others, or serve as a file's."""

import re
import unicodedata
from collections.abc import Iterable
from itertools import count


def unused_name(name: str, taken: Iterable[str], joint: str = " ") -> str:
    """The name, numbered if it is taken. Case makes no difference, as on many file systems."""
    folded = {other.casefold() for other in taken}
    return next(option for n in count(1) if (option := f"{name}{joint}{n}" if n > 1 else name).casefold() not in folded)


def harmless(name: str) -> str:
    """The part of a name that any file system and any reader of a data set can take."""
    return re.sub(r"[^\w-]+", "_", unicodedata.normalize("NFC", name)).strip("_")[:40]
