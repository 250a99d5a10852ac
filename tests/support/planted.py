"""Jobs with a fault planted at one stage of compiling, and sound ones that tempt a false alarm. Name one to run it."""

import sys

import torch
import torch._inductor.config
from torch import nn

aten = torch.ops.aten


class Net(nn.Module):
    def __init__(self, middle=torch.sin):
        super().__init__()
        self.up, self.down = nn.Linear(16, 32), nn.Linear(32, 4)
        self.middle = middle

    def forward(self, x):
        x = self.up(x).exp()
        x = torch.nn.functional.hardswish(x)
        x = torch.relu(x - 1)
        x = self.middle(x)
        return self.down(x.tanh())


def train(model, dtype=torch.float32, steps=2):
    fast = torch.compile(model.to(DEVICE, dtype))
    for _ in range(steps):
        fast(torch.randn(8, 16, dtype=dtype, device=DEVICE)).square().sum().backward()


def lowering():
    config = torch._inductor.config
    config.cpp.inject_relu_bug_TESTING_ONLY = config.triton.inject_relu_bug_TESTING_ONLY = "accuracy"
    train(Net())


def borrowed_lowering():
    from torch._inductor.lowering import lowerings

    lowerings[aten.relu.default] = lowerings[aten.abs.default]
    torch.compile(lambda x: torch.relu(x.sin()) * 2)(torch.randn(8, 8, device=DEVICE))


def decomposition():
    from torch._inductor.decomposition import decompositions

    decompositions[aten.hardswish.default] = lambda x: x * torch.clamp(x + 3, 0, 6) / 5
    train(Net())


def backward_formula():
    from torch._inductor.decomposition import decompositions

    decompositions[aten.tanh_backward.default] = lambda gradient, y: gradient * (1 - y)
    train(Net())


def graph_pass():
    def sine_for_cosine(graph):
        for node in graph.find_nodes(op="call_function", target=aten.sin.default):
            node.target = aten.cos.default

    torch._inductor.config.post_grad_custom_post_pass = sine_for_cosine
    train(Net())


def undeclared_change():
    library = torch.library.Library("planted", "DEF")
    library.define("count(Tensor counter) -> Tensor")
    library.impl("count", lambda counter: counter.add_(1).clone(), "CompositeExplicitAutograd")
    library.impl("count", torch.empty_like, "Meta")

    @torch.compile
    def step(x, counter):
        y = x.cos()
        torch.ops.planted.count(counter)
        return y + 1

    step(torch.randn(8, device=DEVICE), torch.zeros(8, device=DEVICE))


def scaled(x):
    scale = 2 if torch.compiler.is_compiling() else 3
    return x * scale


def tracing():
    train(Net(scaled))


def unguarded():
    scales = [1.0]
    current_scale = torch._dynamo.assume_constant_result(lambda: scales[-1])
    step = torch.compile(lambda x: x * current_scale(), backend="aot_eager")
    step(torch.ones(4))
    scales.append(2.0)
    step(torch.zeros(4) + 3)


def wrong_strides():
    @torch.library.custom_op("planted::turn", mutates_args=())
    def turn(x: torch.Tensor) -> torch.Tensor:
        return (x * 2).t().contiguous().t()

    turn.register_fake(torch.empty_like)
    with torch.no_grad():
        torch.compile(Net(turn).to(DEVICE))(torch.randn(8, 16, device=DEVICE))


def long_graph():
    config = torch._inductor.config
    config.cpp.inject_relu_bug_TESTING_ONLY = config.triton.inject_relu_bug_TESTING_ONLY = "accuracy"

    @torch.compile
    def chain(x):
        for turn in range(500):
            x = (x + 0.001) * 0.999
            if turn == 333:
                x = torch.relu(x)
        return x

    chain(torch.randn(64, device=DEVICE))


def sound_half():
    train(Net(nn.Sequential(nn.Dropout(0.2), nn.BatchNorm1d(32))), torch.bfloat16)


def sound_step():
    model = Net(nn.BatchNorm1d(32)).to(DEVICE)
    optimizer = torch.optim.Adam(model.parameters(), lr=torch.tensor(0.01))
    history = []

    @torch.compile
    def step(x):
        loss = model(x).square().sum()
        loss.backward()
        optimizer.step()
        optimizer.zero_grad()
        history.append(loss.detach())

    for _ in range(2):
        step(torch.randn(8, 16, device=DEVICE))
    assert len(history) == 2


DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
torch.manual_seed(0)
globals()[sys.argv[1]]()
