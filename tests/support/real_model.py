"""A small real model on llama.cpp's server. It proves the plumbing, not the quality of answers.

`python -m tests.support.real_model` downloads and converts it, once. Tests import the `real_model` fixture.
"""

import json
import socket
import subprocess
import time
from pathlib import Path

import httpx
import pytest

from tests.support import needs

NAME = "HuggingFaceTB/SmolLM2-360M-Instruct"
FILE = needs.TOOLS / "models" / "SmolLM2-360M-Instruct.gguf"
_MAX_ANSWER = 300  # tokens


@pytest.fixture(scope="module")
def real_model():
    """The base URL of an OpenAI-compatible endpoint."""
    server = needs.program("llama-server")
    if not FILE.exists():
        pytest.skip(f"{NAME} is not downloaded; run python -m tests.support.real_model")
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    options = f"--host 127.0.0.1 --port {port} --ctx-size 4096 --parallel 1 --threads 1 --temp 0"
    command = [server, "--model", FILE, "--n-predict", str(_MAX_ANSWER), *options.split()]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            while not _healthy(port):
                assert process.poll() is None, "llama-server did not start"
                time.sleep(0.2)
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            process.kill()


def _healthy(port):
    try:
        return httpx.get(f"http://127.0.0.1:{port}/health", trust_env=False).is_success
    except httpx.TransportError:
        return False


def prepare():
    import gguf
    from huggingface_hub import snapshot_download

    wanted = ["config.json", "tokenizer.json", "tokenizer_config.json", "model.safetensors"]
    folder = Path(snapshot_download(NAME, allow_patterns=wanted))
    config = json.loads((folder / "config.json").read_bytes())
    FILE.parent.mkdir(parents=True, exist_ok=True)
    unfinished = FILE.with_suffix(".part")
    writer = gguf.GGUFWriter(unfinished, "llama")
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])
    _add_vocabulary(writer, folder)
    _add_weights(writer, folder, config)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    unfinished.rename(FILE)


def _add_vocabulary(writer, folder):
    import gguf

    tokenizer = json.loads((folder / "tokenizer.json").read_bytes())
    numbers, special = tokenizer["model"]["vocab"], {token["content"] for token in tokenizer["added_tokens"]}
    tokens = sorted(numbers, key=numbers.get)
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types(
        [gguf.TokenType.CONTROL if t in special else gguf.TokenType.NORMAL for t in tokens]
    )
    writer.add_add_bos_token(False)
    gguf.SpecialVocab(folder, load_merges=True).add_to_gguf(writer)


def _add_weights(writer, folder, config):
    import gguf
    import numpy as np
    import safetensors

    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    kinds = gguf.GGMLQuantizationType
    for name, tensor in safetensors.deserialize((folder / "model.safetensors").read_bytes()):
        values = gguf.dequantize(np.frombuffer(tensor["data"], np.uint8), kinds.BF16).reshape(tensor["shape"])
        if count := heads.get(name.split(".")[-2]):  # llama.cpp interleaves the halves of each rotary pair
            values = values.reshape(count, 2, -1, values.shape[1]).swapaxes(1, 2).reshape(values.shape)
        kind = kinds.Q8_0 if values.ndim == 2 else kinds.F32
        writer.add_tensor(
            names.get_name(name, try_suffixes=[".weight"]), gguf.quantize(values, kind), raw_dtype=kind
        )


if __name__ == "__main__" and not FILE.exists():
    prepare()
