"""A job that compiles one small module, and checks its result against eager mode. Its arguments are run as Python."""

import sys

import torch
import torch._inductor.config

for line in sys.argv[1:]:
    exec(line)


class Swish(torch.nn.Module):
    def forward(self, x):
        gate = torch.sigmoid(x * 1.702)
        return (x * gate).sum(-1)


x = torch.randn(8, 40)
torch.testing.assert_close(torch.compile(Swish())(x), Swish()(x))
print("right")
