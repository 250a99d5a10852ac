"""A job whose compiles go wrong, and that then ends as its argument says: killed, fullgraph, export or typo."""

import os
import signal
import sys

import torch


def failing_backend(graph, inputs):
    raise RuntimeError("no kernel for this graph")


def killing_backend(graph, inputs):
    os.kill(os.getpid(), signal.SIGKILL)


def inner_part(x):
    return x.cos()


def outer_part(x):
    return inner_part(x.sin()) + 1


def decode(x):
    return x.softmax(-1)


class Router(torch.nn.Module):
    def forward(self, x):
        if x.sum() > 0:
            return x + 1
        return x


class Pool(torch.nn.Module):
    def forward(self, x):
        rows = x.reshape(4, 2, 3)
        return rows.mean(1)


x = torch.ones(4, 6)
if sys.argv[1] == "killed":
    with torch._dynamo.config.patch(suppress_errors=True):
        torch.compile(outer_part, backend=failing_backend)(x)
    torch.compile(decode, backend=killing_backend)(x)
if sys.argv[1] == "fullgraph":
    torch.compile(Router(), backend="eager", fullgraph=True)(x)
if sys.argv[1] == "export":
    torch.export.export(Pool(), (x,), dynamic_shapes=({0: torch.export.Dim("batch")},))
if sys.argv[1] == "typo":
    torch.compile(decode, backend="eager")(x)
    print({}["loss"])
