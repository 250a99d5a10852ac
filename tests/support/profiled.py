"""A small training job. With a file's name, it writes a profile of two steps there."""

import sys

import torch
from torch import nn

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"


class Mixer(nn.Module):
    def __init__(self):
        super().__init__()
        self.up, self.down = nn.Linear(256, 1024), nn.Linear(1024, 256)

    def forward(self, x):
        hidden = self.up(x)
        hidden = hidden.sin() * hidden.sigmoid()
        return self.down(hidden)


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.mixer = Mixer()

    def forward(self, x):
        return self.mixer(x).softmax(-1)


def uncompiled_loss(odds):
    return odds.cumsum(-1).square().mean()


def step():
    uncompiled_loss(model(torch.ones(512, 256, device=DEVICE))).backward()


model = torch.compile(Net().to(DEVICE))
step()
if len(sys.argv) > 1:
    with torch.profiler.profile(record_shapes=True, with_stack=True) as profile:
        step()
        step()
    profile.export_chrome_trace(sys.argv[1])
