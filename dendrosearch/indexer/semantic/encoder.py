"""A sentence model, run by ONNX Runtime."""

import os
from importlib.util import find_spec
from typing import Any

import numpy as np

from dendrosearch.base.arrays import Array
from dendrosearch.base.errors import ModelError, extra_needed
from dendrosearch.indexer.semantic.hub import ModelFiles, Usage

_LIBRARIES = ("onnxruntime", "tokenizers", "huggingface_hub")
_POOLERS: dict[str, Any] = {
    "mean": lambda tokens: tokens.mean(axis=0),
    "max": lambda tokens: tokens.max(axis=0),
    "cls": lambda tokens: tokens[0],
    "last": lambda tokens: tokens[-1],
}


def check_libraries() -> None:
    if not all(map(find_spec, _LIBRARIES)):
        raise ModelError(f"A sentence model {extra_needed('semantic')}")


class Encoder:
    """A loaded sentence model. Threads can share one, and each call uses only its own thread."""

    def __init__(self, files: ModelFiles, usage: Usage) -> None:
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # which it reads as it is imported
        import onnxruntime
        import tokenizers

        onnxruntime.disable_telemetry_events()  # for Windows, and if it was imported before
        editable = tokenizers.Tokenizer.from_file(str(files.tokenizer))
        editable.padding = editable.truncation = None
        self._tokenizer, self._usage = editable.compile(), usage
        marks = list(self._tokenizer.encode("").ids)  # such as [CLS] and [SEP]
        self._opening, self._closing = marks[:-1], marks[-1:]
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = 1, 4
        providers = ["CPUExecutionProvider"]
        self._network = onnxruntime.InferenceSession(files.network, options, providers)
        self._inputs = [each.name for each in self._network.get_inputs()]

    def embed(self, text: str, is_query: bool = False) -> Array:
        """Embed a text as a unit vector: the mean, by length, of as many pieces as it needs.

        Pieces run one by one: a batch would need padding, and its quantisation would make a text's
        vector depend on its company.
        """
        usage = self._usage
        prefix = self._tokens((usage.query_prefix if is_query else usage.document_prefix).rstrip())
        room = max(1, usage.most_tokens - len(prefix + self._opening + self._closing))
        tokens = self._tokens(text)
        pieces = np.array_split(tokens, -(-len(tokens) // room) or 1)
        total: Array = np.sum([self._weighted(prefix + piece.tolist()) for piece in pieces], axis=0)
        return total / (np.linalg.norm(total) or 1)

    def _tokens(self, text: str) -> list[int]:
        text = text.encode(errors="replace").decode()
        return list(self._tokenizer.encode(text, add_special_tokens=False).ids)

    def _weighted(self, tokens: list[int]) -> Any:
        ids = np.array([[*self._opening, *tokens, *self._closing]], np.int64)
        inputs = {"input_ids": ids, "attention_mask": ids * 0 + 1, "token_type_ids": ids * 0}
        [output] = self._network.run(None, {name: inputs[name] for name in self._inputs})[0]
        is_pooled = output.ndim == 1  # by the network itself
        return ids.size * (output if is_pooled else _POOLERS[self._usage.pooling](output))
