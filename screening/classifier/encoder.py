"""The pretrained encoder's files: finding, fetching and checking them."""

import hashlib
import os
from pathlib import Path

from huggingface_hub import hf_hub_download, try_to_load_from_cache
from tokenizers import CompiledTokenizer, Tokenizer

from channels_core.errors import Unavailable

NAME = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
REVISION = "e8f8c211226b894fcb81acc59f3b34ba3efd5f42"
TENSORS, TOKENIZER = "model.safetensors", "tokenizer.json"
HEADS, WIDTH = 12, 384
# The trained weights are differences from exactly these files, and mean nothing beside others.
_SHA256 = {
    TOKENIZER: "2c3387be76557bd40970cec13153b3bbf80407865484b209e655e5e4729076b8",
    TENSORS: "eaa086f0ffee582aeb45b36e34cdd1fe2d6de2bef61f8a559a1bbc9bd955917b",
}


def local_folder() -> Path | None:
    """Where the encoder is, if no download is needed."""
    if chosen := os.environ.get("FIVEWIRE_ENCODER"):
        return Path(chosen).expanduser()
    paths = [try_to_load_from_cache(NAME, file, revision=REVISION) for file in _SHA256]
    return Path(str(paths[0])).parent if all(isinstance(path, str) for path in paths) else None


def ensure_encoder() -> Path:
    """The encoder's folder, fetched if need be, and checked."""
    folder = local_folder() or _fetch()
    for name, expected in _SHA256.items():
        try:
            with (folder / name).open("rb") as file:
                found = hashlib.file_digest(file, "sha256").hexdigest()
        except OSError as error:
            raise Unavailable(
                f"Cannot read {folder / name}: {error.strerror}. "
                f"The encoder's folder must hold {TENSORS} and {TOKENIZER} of {NAME}."
            ) from None
        if found != expected:
            raise Unavailable(
                f"{folder / name} is not the file of {NAME} that screening was trained for."
            )
    return folder


def load_tokenizer(folder: Path) -> CompiledTokenizer:
    tokenizer = Tokenizer.from_file(str(folder / TOKENIZER))
    tokenizer.truncation = None
    tokenizer.padding = None
    return tokenizer.compile()


def _fetch() -> Path:
    try:
        paths = [hf_hub_download(NAME, file, revision=REVISION) for file in _SHA256]
    except Exception as error:  # the hub's, its HTTP library's or the disk's
        raise Unavailable(
            f"The encoder {NAME} could not be fetched ({type(error).__name__}). "
            "Check the connection to Hugging Face, or set FIVEWIRE_ENCODER to a folder with a copy."
        ) from error
    return Path(paths[0]).parent
