"""Jobs for `kcache fix`. Name one to run it. Dynamo alone does the compiling, which keeps the trials short."""

import os
import sys
import time

import torch
from torch import nn


class Decay(nn.Module):
    def __init__(self):
        super().__init__()
        self.linear = nn.Linear(4, 4)

    def forward(self, x):
        x = self.linear(x).tanh()
        return x * x.sum().item()


def two_causes():
    model = torch.compile(Decay(), backend="eager", dynamic=False)
    for length in (3, 5, 7, 9):
        rows = torch.randn(length, 4)
        model(rows).sum().backward()
    print(model.linear.weight.grad.sum().item())


@torch.compile(backend="eager")
def shifted(x):
    total = x.sum().item()
    if torch._dynamo.config.capture_scalar_outputs:
        return x + total + 1
    return x + total


def other_results():
    shifted(torch.ones(3))


def unrepeatable():
    shifted(torch.ones(3) * (time.time() % 1000))


def healthy():
    fast = torch.compile(nn.Linear(4, 4), backend="eager")
    while True:
        fast(torch.randn(2, 4))


def failing():
    torch.compile(nn.Linear(4, 4), backend="eager")(torch.randn(2, 5))


def ranks():
    torch.distributed.init_process_group("gloo")
    model = torch.compile(nn.parallel.DistributedDataParallel(Decay()), backend="eager")
    while True:
        model(torch.randn(3, 4)).sum().backward()


def waiting():
    with open("pid", "w") as file:
        file.write(str(os.getpid()))
    time.sleep(600)


globals()[sys.argv[1]]()
