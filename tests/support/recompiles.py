"""Makes Dynamo compile each function twice, each for a reason of its own. Usage: recompiles.py [FIXES]

FIXES is a JSON object with Python for each function. It runs before each call, where the arguments have their names.
"""

import json
import sys

import torch

FIXES = json.loads(sys.argv[1]) if len(sys.argv) > 1 else {}


def longer(ids, mask):
    return ids * mask


def single(batch):
    return batch + 1


def retyped(x):
    return x + 2


def transposed(x):
    return x + 3


def unsqueezed(x):
    return x + 4


def tracked(x):
    return x + 5


def counted(x, step):
    return x * step


def scaled(x, rate):
    return x * rate


def broken(x):
    return x * x.sum().item()


def inside(*args):
    return args[0] + 6


class Counter(torch.nn.Module):
    def forward(self, x):
        return x * self.calls


def call(function, *calls, **options):
    """Each of `calls` is the arguments of one call."""
    settings = [(config, config.get_config_copy()) for config in (torch._dynamo.config, torch.compiler.config)]
    compiled = torch.compile(function, backend="eager", **options)
    for arguments in calls:
        exec(FIXES.get(getattr(function, "__name__", "forward"), ""), {"torch": torch}, arguments)
        if isinstance(function, Counter):
            function.calls = arguments.pop("calls")
        compiled(*arguments.pop("args", ()), **arguments)
    for config, saved in settings:
        config.load_config(saved)


ones = torch.ones
call(longer, *({"ids": ones(4, n), "mask": ones(4, n)} for n in (64, 96, 128)), dynamic=False)
call(single, {"batch": ones(8, 3)}, {"batch": ones(1, 3)}, dynamic=True)
call(retyped, {"x": ones(3)}, {"x": ones(3).double()})
call(transposed, {"x": ones(3, 3)}, {"x": ones(3, 3).t()})
call(unsqueezed, {"x": ones(1, 7)}, {"x": ones(7)})
call(tracked, {"x": ones(3)}, {"x": ones(3).requires_grad_()})
call(counted, {"x": ones(3), "step": 12}, {"x": ones(3), "step": 13})
call(scaled, {"x": ones(3), "rate": 0.25}, {"x": ones(3), "rate": 0.75}, dynamic=False)
call(broken, {"x": ones(3)})
call(inside, {"args": [ones(30)]}, {"args": [ones(31)]})
call(Counter(), {"x": ones(3), "calls": 22}, {"x": ones(3), "calls": 23})
