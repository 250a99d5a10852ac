"""A short training job on a real architecture, small and with random weights: `python architectures.py NAME`."""

import sys
from collections.abc import Mapping

import torch
import transformers

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
WIDTH = {"hidden_size": 128, "intermediate_size": 256, "num_attention_heads": 4}
TEXT = {"vocab_size": 1000, "pad_token_id": 0, "num_hidden_layers": 8, **WIDTH}
DECODER = {**TEXT, "num_key_value_heads": 2, "head_dim": 32, "use_cache": False}
IMAGE = {"num_hidden_layers": 8, "image_size": 64, **WIDTH}
CONFIGURATIONS: dict[str, Mapping[str, object]] = {
    "llama": DECODER,
    "qwen3": DECODER,
    "gemma2": DECODER,
    "phi": {**TEXT, "use_cache": False},
    "gpt2": {"vocab_size": 1000, "n_layer": 8, "n_embd": 128, "n_head": 4, "use_cache": False},
    "opt": {**TEXT, "ffn_dim": 256, "word_embed_proj_dim": 128, "use_cache": False},
    "bert": TEXT,
    "distilbert": {"vocab_size": 1000, "n_layers": 6, "dim": 128, "n_heads": 4, "hidden_dim": 256},
    "albert": TEXT,
    "vit": IMAGE,
    "convnext": {"hidden_sizes": [16, 32, 64], "depths": [2, 2, 6], "num_stages": 3},
    "resnet": {"hidden_sizes": [16, 32], "depths": [2, 2], "embedding_size": 16, "layer_type": "basic"},
}
LENGTHS = (32, 48)
STEPS = 12


def train(name: str) -> None:
    torch.manual_seed(0)
    configuration = transformers.AutoConfig.for_model(name, **CONFIGURATIONS[name])
    model = transformers.AutoModel.from_config(configuration).to(DEVICE).train()
    optimizer = torch.optim.SGD(model.parameters(), lr=0.01)
    takes_text = model.main_input_name == "input_ids"
    model = torch.compile(model)
    for step in range(STEPS):
        if takes_text:
            batch = torch.randint(1, 1000, (4, LENGTHS[step % len(LENGTHS)]), device=DEVICE)
        else:
            batch = torch.randn(4, 3, 64, 64, device=DEVICE)
        hidden = model(batch).last_hidden_state
        hidden.sin().mean().backward()
        optimizer.step()
        optimizer.zero_grad()


if __name__ == "__main__":
    train(sys.argv[1])
