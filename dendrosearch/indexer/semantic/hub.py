"""A sentence model's files, from a folder or from Hugging Face, and what they say of its use."""

import json
import re
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from http import HTTPStatus
from pathlib import Path
from typing import Any, NamedTuple

from dendrosearch.base.errors import ModelError
from dendrosearch.base.progress import log

USUAL_TOKENS = 256  # small sentence models were trained on no more

_TOKENIZER = "tokenizer.json"
# The quantised one is a quarter of the size, much quicker, and all but the same.
_NETWORKS = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model_quantized.onnx", "model.onnx")
_WEIGHTS = ("_data", ".data")  # what a large network's name has after it for its second file
_SETTINGS = (
    "sentence_bert_config.json", "1_Pooling/config.json", "config_sentence_transformers.json",
    "tokenizer_config.json", "config.json",
)  # fmt: skip
_DAY = 86_400  # seconds
_POOLINGS = {"cls_token": "cls", "max_tokens": "max", "lasttoken": "last"}


@dataclass(frozen=True)
class Usage:
    """How a model wants its text. The defaults are how format 1 used every model."""

    pooling: str = "mean"  # of the tokens' vectors; or "cls", "max" or "last"
    most_tokens: int = USUAL_TOKENS
    query_prefix: str = ""
    document_prefix: str = ""


class ModelFiles(NamedTuple):
    folder: Path
    network: Path
    revision: str | None  # its commit on Hugging Face

    @property
    def tokenizer(self) -> Path:
        return self.folder / _TOKENIZER


def find_model(model: str, revision: str | None, may_download: bool) -> ModelFiles:
    """Find a model by its absolute path or its name. The cache is tried before the hub."""
    if Path(model).is_absolute():
        if files := _in_folder(Path(model), None):
            return files
        raise ModelError(
            f"There is no model in {model}; it needs {_TOKENIZER} and onnx/model.onnx."
        )
    if files := _cached(model, revision):
        return files
    if may_download and (files := _downloaded(model, revision)):
        return files
    raise ModelError(
        f"Cannot get {model!r:.100} as an ONNX model from Hugging Face; check the name and the "
        "connection, or download it elsewhere and give its folder as --model."
    )


def usage_of(model: str, files: ModelFiles) -> Usage:
    """Read how to use a model from its Sentence Transformers files, or else its tokenizer's."""
    settings = (_json(files.folder / name) for name in _SETTINGS)
    sentence, pooling, library, tokenizer, network = settings
    limits = [tokenizer.get("model_max_length"), network.get("max_position_embeddings")]
    if not any(limits):
        limits = [(_json(files.tokenizer).get("truncation") or {}).get("max_length")]
    most = sentence.get("max_seq_length") or min([USUAL_TOKENS, *filter(None, limits)])
    asked = [key.removeprefix("pooling_mode_") for key, is_on in pooling.items() if is_on is True]
    prompts = library.get("prompts") or {}
    if not any(prompts.values()) and re.search(r"(^|[/-])e5-(small|base|large)", model):
        prompts = {"query": "query: ", "passage": "passage: "}  # only their cards say so
    default = prompts.get(library.get("default_prompt_name"), "")
    mode = str(pooling.get("pooling_mode", "")).replace("lasttoken", "last")
    poolings = (short for key, short in _POOLINGS.items() if key in asked or short == mode)
    return Usage(
        pooling=next(poolings, "mean"),
        most_tokens=int(most),
        query_prefix=prompts.get("query") or default,
        document_prefix=prompts.get("document") or prompts.get("passage") or default,
    )


def _in_folder(folder: Path, revision: str | None) -> ModelFiles | None:
    network = next((folder / name for name in _NETWORKS if (folder / name).is_file()), None)
    is_whole = network and (folder / _TOKENIZER).is_file()
    return ModelFiles(folder, network, revision) if network and is_whole else None


def _cached(model: str, revision: str | None) -> ModelFiles | None:
    from huggingface_hub import try_to_load_from_cache

    with suppress(ValueError, OSError):  # it is no model's name
        if isinstance(found := try_to_load_from_cache(model, _TOKENIZER, revision=revision), str):
            return _in_folder(Path(found).parent, Path(found).parent.name)
    return None


def _downloaded(model: str, revision: str | None) -> ModelFiles | None:
    """Download one commit of a model. The network comes last, so a cache with it has the rest."""
    from huggingface_hub import constants, hf_hub_download

    # People set a huge number to mean no limit, and its HTTP library overflows on that.
    constants.HF_HUB_ETAG_TIMEOUT = min(constants.HF_HUB_ETAG_TIMEOUT, _DAY)
    with suppress(Exception):  # it passes on whatever its HTTP library raises
        folder = Path(hf_hub_download(model, _TOKENIZER, revision=revision)).parent
        log.warning("Downloading the model %s from Hugging Face.", model)
        fetch = partial(_fetch, model, folder.name)
        for name in _SETTINGS:
            fetch(name)
        for name in _NETWORKS:
            any(fetch(name + suffix) for suffix in _WEIGHTS)
            if fetch(name):
                return ModelFiles(folder, folder / name, folder.name)
    return None


def _fetch(model: str, commit: str, name: str) -> bool:
    """Download a file. Return False if the hub says there is none, and raise any other failure."""
    from huggingface_hub import hf_hub_download
    from huggingface_hub.errors import EntryNotFoundError

    try:
        return bool(hf_hub_download(model, name, revision=commit))
    except EntryNotFoundError as error:
        # This is also its error for no answer. A mirror's plain 404 comes as the cause of one.
        responses = (getattr(each, "response", None) for each in (error, error.__cause__))
        if any(getattr(each, "status_code", 0) == HTTPStatus.NOT_FOUND for each in responses):
            return False
        raise


def _json(path: Path) -> dict[str, Any]:
    try:
        return dict(json.loads(path.read_bytes())) if path.is_file() else {}
    except (OSError, ValueError, TypeError) as error:
        raise ModelError(f"Cannot read the model's {path}: {error}.") from None
