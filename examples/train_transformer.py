"""Trains a 12-layer transformer on random tokens of changing lengths. docs/diagnosis.md follows it.

Usage: train_transformer.py [DEVICE]
"""

import sys

import torch
from torch import Tensor, nn

DEVICE = sys.argv[1] if len(sys.argv) > 1 else "cuda"
VOCABULARY, WIDTH, HEADS, LAYERS = 8192, 512, 8, 12


class Attention(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.project = nn.Linear(WIDTH, 3 * WIDTH)
        self.merge = nn.Linear(WIDTH, WIDTH)

    def forward(self, x: Tensor) -> Tensor:
        query, key, value = self.project(x).unflatten(-1, (3, HEADS, -1)).permute(2, 0, 3, 1, 4)
        mixed = nn.functional.scaled_dot_product_attention(query, key, value, is_causal=True)
        return self.merge(mixed.transpose(1, 2).flatten(2))


class Block(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.attention_norm, self.attention = nn.LayerNorm(WIDTH), Attention()
        self.mlp_norm = nn.LayerNorm(WIDTH)
        self.expand, self.reduce = nn.Linear(WIDTH, 4 * WIDTH), nn.Linear(4 * WIDTH, WIDTH)

    def forward(self, x: Tensor) -> Tensor:
        x = x + self.attention(self.attention_norm(x))
        hidden = nn.functional.gelu(self.expand(self.mlp_norm(x)))
        return x + self.reduce(hidden)


class Transformer(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.embed = nn.Embedding(VOCABULARY, WIDTH)
        self.blocks = nn.Sequential(*(Block() for _ in range(LAYERS)))
        self.head = nn.Linear(WIDTH, VOCABULARY)

    def forward(self, input_ids: Tensor, labels: Tensor) -> Tensor:
        logits = self.head(self.blocks(self.embed(input_ids)))
        return nn.functional.cross_entropy(logits.flatten(0, 1), labels.flatten())


model = torch.compile(Transformer().to(DEVICE), dynamic=False)
optimizer = torch.optim.AdamW(model.parameters())
for length in (64, 96, 128, 160, 96):
    input_ids, labels = (torch.randint(VOCABULARY, (8, length), device=DEVICE) for _ in range(2))
    with torch.autocast(DEVICE, torch.bfloat16):
        loss = model(input_ids, labels)
    loss.backward()
    optimizer.step()
    optimizer.zero_grad()
print(f"loss {loss.item():.2f}")
