"""A sentence model, run by ONNX Runtime."""

from contextlib import suppress
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from threading import Lock
from typing import Any

import numpy as np

from dendrosearch.base.arrays import Array
from dendrosearch.base.errors import ModelError, extra_needed
from dendrosearch.base.progress import log

PIECE_TOKENS = 256  # small sentence models were trained on no more

_LIBRARIES = ("onnxruntime", "tokenizers", "huggingface_hub")
_TOKENIZER = "tokenizer.json"
# The quantised one is a quarter of the size, much quicker, and all but the same.
_NETWORKS = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model_quantized.onnx", "model.onnx")
_loading = Lock()


class Encoder:
    """Any number of threads can share one. Each call runs on its own thread alone."""

    def __init__(self, tokenizer: Path, network: Path) -> None:
        import onnxruntime
        import tokenizers

        editable = tokenizers.Tokenizer.from_file(str(tokenizer))
        editable.padding = editable.truncation = None
        self._tokenizer = editable.compile()
        marks = list(self._tokenizer.encode("").ids)  # such as [CLS] and [SEP]
        self._opening, self._closing = marks[:-1], marks[-1:]
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = 1, 4
        self._network = onnxruntime.InferenceSession(network, options, ["CPUExecutionProvider"])
        self._inputs = [each.name for each in self._network.get_inputs()]

    def embed(self, text: str) -> Array:
        """The unit mean of the tokens' vectors, over as many even pieces as the text needs.

        Pieces run one by one: a batch would need padding, and its quantisation would make a text's
        vector depend on its company.
        """
        text = text.encode(errors="replace").decode()
        tokens = list(self._tokenizer.encode(text, add_special_tokens=False).ids)
        pieces = np.array_split(tokens, -(-len(tokens) // (PIECE_TOKENS - 2)) or 1)
        total: Array = np.sum([self._token_sum(piece.tolist()) for piece in pieces], axis=0)
        return total / (np.linalg.norm(total) or 1)

    def _token_sum(self, tokens: list[int]) -> Any:
        ids = np.array([[*self._opening, *tokens, *self._closing]], np.int64)
        given = {"input_ids": ids, "attention_mask": ids * 0 + 1, "token_type_ids": ids * 0}
        [output] = self._network.run(None, {name: given[name] for name in self._inputs})[0]
        return output.sum(axis=0) if output.ndim == 2 else output * ids.size  # if it pools itself


def load_encoder(model: str) -> Encoder:
    """From a folder's absolute path or a name on Hugging Face, once in a process."""
    with _loading:
        return _load(model)


@cache
def _load(model: str) -> Encoder:
    if not all(map(find_spec, _LIBRARIES)):
        raise ModelError(f"A sentence model {extra_needed('semantic')}")
    files = _in_folder(Path(model)) if Path(model).is_absolute() else _on_hub(model)
    try:
        encoder = Encoder(*files)
        encoder.embed("a trial")
    except Exception as error:  # neither library has one type for a file that it cannot use
        raise ModelError(f"{model} is not a usable sentence model: {error!s:.300}") from error
    return encoder


def _in_folder(folder: Path) -> tuple[Path, Path]:
    network = next((folder / name for name in _NETWORKS if (folder / name).is_file()), None)
    if not (network and (folder / _TOKENIZER).is_file()):
        raise ModelError(
            f"There is no model in {folder}; it needs {_TOKENIZER} and onnx/model.onnx."
        )
    return folder / _TOKENIZER, network


def _on_hub(model: str) -> tuple[Path, Path]:
    """The network is not asked once the files are in the cache."""
    from huggingface_hub import hf_hub_download

    def fetch(name: str, is_offline: bool) -> Path:
        return Path(hf_hub_download(model, name, local_files_only=is_offline))

    for is_offline in (True, False):
        with suppress(Exception):  # it passes on whatever its HTTP library raises
            tokenizer = fetch(_TOKENIZER, is_offline)
            if not is_offline:
                log.warning("Downloading the model %s from Hugging Face.", model)
            for name in _NETWORKS:
                with suppress(OSError):
                    return tokenizer, fetch(name, is_offline)
    raise ModelError(
        f"Cannot get {model!r:.100} as an ONNX model from Hugging Face; check the name and the "
        "connection, or download it elsewhere and give its folder as --model."
    )
