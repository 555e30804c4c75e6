"""Gets models from the Hugging Face hub, or from a folder."""

import os
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import Any

REVISIONS = {
    "facebook/sam2.1-hiera-tiny": "de431c4043854a71d8101e17995dfe596bf101a5",
    "facebook/dinov2-small": "ed25f3a31f01632728cabb09d1542f84ab7b0056",
    "Intel/zoedepth-nyu-kitti": "f364d4c7936e91f465abba182208dd68142bf0ca",
}
"""Those with which the verifier was fitted and the figures were measured."""


def model_source(name: str) -> str:
    """A name on the hub as it is, and a folder as an absolute path, so that it means the same from anywhere."""
    folder = Path(os.path.expanduser(name))  # noqa: PTH111 - pathlib raises for an unknown user
    return str(folder.resolve()) if name.startswith(("~", ".")) or (name and folder.is_dir()) else name


def from_hub(loader: Callable[..., Any], name: str, **options: Any) -> Any:
    """A loader's answer from the files on this machine, and only failing that from the network."""
    # Given a model without safetensors, transformers would ask a hosted service to convert it.
    os.environ["DISABLE_SAFETENSORS_CONVERSION"] = "1"
    # For its telemetry the client asks the hub for a list, even when it is told to use local files only.
    import_module("huggingface_hub.constants").HF_HUB_DISABLE_TELEMETRY = True  # type: ignore[attr-defined]
    name = model_source(name)
    if Path(name).is_absolute() and not Path(name).is_dir():
        raise FileNotFoundError("there is no such folder.")
    options["revision"] = REVISIONS.get(name, "main")
    try:
        return loader(name, local_files_only=True, **options)
    except OSError:
        if Path(name).is_dir():
            raise
        # This fails at once where there is no network. The download would go on trying for half a minute.
        import_module("huggingface_hub").file_exists(name, "config.json", revision=options["revision"])
        return loader(name, **options)
