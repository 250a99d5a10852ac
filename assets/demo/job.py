"""Train the demo model for a step, and sample from it. The demo opens on a recording of this job, which fails."""

import model
import torch
from torch import Tensor


def likely_odds(odds: Tensor, floor: float) -> Tensor:
    kept = odds[odds > floor]
    if kept.numel() == 0:
        return odds.amax().unsqueeze(0)
    return kept / kept.sum()


layer = torch.compile(model.Layer(64).cuda())
layer(torch.randn(4, 16, 64, device="cuda")).sum().backward()

validation_loss = torch.compile(model.clipped_loss)
print(f"loss {validation_loss(torch.randn(300, device='cuda')):.2f}")

token_odds = torch.compile(model.token_odds)
for prompts in (4, 12):
    logits = torch.randn(prompts, 500, device="cuda")
    odds = token_odds(logits, 0.7)

print(torch.compile(likely_odds, fullgraph=True)(odds, 0.01))
