"""Sentence embeddings from an ONNX model, named as on the Hugging Face hub or by its folder."""

import hashlib
import os
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from apostil.pipelines.library.snapshot import EmbeddingModelId

OFF = "none"
_WEIGHTS = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model_quantized.onnx", "model.onnx")
_TOKENIZER = "tokenizer.json"
_MAX_TOKENS = 512


class NoEmbeddings(Exception):
    """The model cannot be had. The message says why."""


class Embedder:
    """A loaded embedding model. Any thread may call it, and each call uses one core."""

    def __init__(self, name: str, known: EmbeddingModelId | None = None) -> None:
        """Loads the model, or raises `NoEmbeddings`. The files of `known` beat a later release."""
        if name == OFF:
            raise NoEmbeddings(f"APOSTIL_EMBEDDING_MODEL is {OFF}.")
        if find_spec("onnxruntime") is None:
            raise NoEmbeddings(
                "Embeddings need onnxruntime, which is not installed. Run `pip install onnxruntime` in "
                "Apostil's environment, if it has a wheel for this Python and system."
            )
        try:
            self._load(name, _folder(name, known))
            self("a trial")
        except Exception as error:  # the hub's client, tokenizers and onnxruntime share no base class
            cause = " ".join(str(error).split())[:200]
            raise NoEmbeddings(
                f"The embedding model {name} cannot be loaded ({cause}). Check APOSTIL_EMBEDDING_MODEL."
            ) from error

    def __call__(self, text: str) -> NDArray[np.float32]:
        """Returns a text's vector, of length 1.

        There are no batches: in one, a quantized model lets each text's vector depend on the others.
        """
        ids = np.array([self._tokenizer.encode(text).ids], np.int64)
        given = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        (output,) = self._session.run([self._output], {name: given[name] for name in self._inputs})
        vector: NDArray[np.float32] = output[0].mean(axis=0) if output.ndim == 3 else output[0]
        return (vector / (np.linalg.norm(vector) or 1)).astype(np.float32)

    def _load(self, name: str, folder: Path) -> None:
        if (weights := _weights(folder)) is None:
            raise FileNotFoundError(f"{_WEIGHTS[1]} is missing or out of reach")
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"
        import onnxruntime
        import tokenizers

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = 1, 3
        self._session = onnxruntime.InferenceSession(weights, options, providers=["CPUExecutionProvider"])
        self._inputs = [given.name for given in self._session.get_inputs()]
        outputs = [output.name for output in self._session.get_outputs()]
        self._output = "sentence_embedding" if "sentence_embedding" in outputs else outputs[0]
        editable = tokenizers.Tokenizer.from_file(folder / _TOKENIZER)
        editable.padding, editable.truncation = None, tokenizers.Truncation(_MAX_TOKENS)
        self._tokenizer = editable.compile()
        with weights.open("rb") as file:
            self.model_id = EmbeddingModelId(
                name, hashlib.file_digest(file, "sha256").hexdigest(), str(folder)
            )


def full_name(name: str) -> str:
    """Returns a model's name, or its folder's whole path, since servers may start anywhere."""
    folder = Path(name).expanduser()
    return str(folder.resolve()) if name != OFF and folder.is_dir() else name


def _folder(name: str, known: EmbeddingModelId | None) -> Path:
    """Returns the folder with the model's files. The hub is asked only if none is on this machine."""
    if name.startswith(("/", ".", "~")):
        return Path(name)
    if known and known.name == name and _weights(Path(known.folder)):
        return Path(known.folder)
    from huggingface_hub import errors, hf_hub_download, try_to_load_from_cache

    if isinstance(cached := try_to_load_from_cache(name, _TOKENIZER), str) and _weights(Path(cached).parent):
        return Path(cached).parent
    folder = Path(hf_hub_download(name, _TOKENIZER)).parent
    for file in _WEIGHTS:
        with suppress(errors.EntryNotFoundError):
            hf_hub_download(name, file)
            break
    return folder


def _weights(folder: Path) -> Path | None:
    return next((folder / file for file in _WEIGHTS if os.access(folder / file, os.R_OK)), None)
