"""Each function loses time for a reason of its own. The last line of the output stands for all that they computed."""

import copy
import logging
import time

import torch
from torch import nn

torch.manual_seed(0)
log = logging.getLogger("troubles")
results = []


def longer(ids, mask):
    return ids * mask


fast_longer = torch.compile(longer, backend="eager")
for length in (64, 96, 128):
    sample = {"tokens": torch.rand(4, length)}
    results.append(fast_longer(sample["tokens"], mask=torch.rand(4, length)).sum())


class Net(nn.Module):
    def forward(self, pixels, gain=2):
        return pixels.tanh() * gain


net = torch.compile(Net(), backend="eager")
for batch in ({"pixels": torch.rand(6, 3)}, {"pixels": torch.rand(7, 3)}):
    results.append(net(**batch).sum())


@torch.compile(backend="eager")
def warmed(features):
    return features.sin()


results.append(warmed(torch.rand(10, 2)).sum())
results.append(warmed(torch.rand(11, 2)).sum())


@torch.compile(backend="eager")
def unrolled(rows):
    return sum(rows[row].tanh() for row in range(rows.size(0)))


@torch.compile(backend="eager")
def single(examples):
    return examples + 1


@torch.compile(backend="eager")
def ranged(items):
    return items + 1 if items.size(0) > 8 else items - 1


for count in (3, 4, 5):
    unrolled(torch.ones(count, 2))
for count in (8, 1):
    single(torch.ones(count, 3))
for count in (5, 12):
    items = torch.ones(count)
    torch._dynamo.mark_dynamic(items, 0)
    ranged(items)


def retyped(x):
    return x + 2


def transposed(x):
    return x + 3


def overwritten(x):
    return x.add_(3)


def unsqueezed(x):
    return x + 4


def tracked(x):
    return x + 5


def optional(x):
    return torch.ones(1) if x is None else x + 6


def listed(x):
    return sum(x)


def called(x):
    return x(torch.ones(2))


def named(x):
    return torch.ones(2) * len(x)


def twice(function, *inputs):
    fast = torch.compile(function, backend="eager")
    for value in inputs:
        fast(value)


ones = torch.ones
twice(retyped, ones(3).long(), ones(3))
twice(overwritten, ones(3, 3), ones(3, 3).t())
twice(unsqueezed, ones(1, 7), ones(7))
twice(tracked, ones(3), ones(3).requires_grad_())
twice(optional, ones(3), None)
twice(listed, [ones(2), ones(2)], [ones(2), ones(2), ones(2)])
twice(called, lambda x: x + 1, lambda x: x + 2)
twice(named, "a", "bb")
fast_transposed = torch.compile(transposed, backend="eager")
for matrix in (torch.rand(3, 3), torch.rand(3, 3).t()):
    results.append(fast_transposed(matrix).sum())


@torch.compile(backend="eager")
def counted(x, step):
    return x * step


@torch.compile(backend="eager", dynamic=False)
def scaled(x, rate):
    return x * rate


class Clock(nn.Module):
    def forward(self, x):
        return x * self.ticks


clock = Clock()
fast_clock = torch.compile(clock, backend="eager")
for number in (12, 13, 14):
    clock.ticks = number
    results.append(fast_clock(ones(3)).sum())
for number in (22, 23):
    results.append(counted(ones(3), number).sum())
for fraction in (0.1, 0.7):
    results.append(scaled(ones(3), fraction).sum())


class Layer(nn.Module):
    def __init__(self, index):
        super().__init__()
        self.index = index

    def forward(self, x):
        return x.cos() * self.index


class Stage(nn.Module):
    def __init__(self, width):
        super().__init__()
        self.linear = nn.Linear(width, width + 1)

    def forward(self, x):
        return self.linear(x)


for index in range(10):
    # That only the first input needs no gradient explains one of the recompiles, and not all.
    results.append(torch.compile(Layer(index), backend="eager")(ones(2).requires_grad_(index > 0)).sum())
hidden = ones(2)
for stage in (Stage(2), Stage(3), Stage(4)):
    hidden = torch.compile(stage, backend="eager")(hidden)

regularised = torch.compile(nn.Sequential(nn.Linear(2, 2), nn.Dropout()), backend="eager")
regularised(ones(2))
with torch.no_grad():
    regularised.eval()(ones(2))

weight = nn.Parameter(torch.rand(4))
optimizer = torch.optim.Adam([weight], lr=0.01)
first_rate = optimizer.param_groups[0]["lr"]
schedule = torch.optim.lr_scheduler.ExponentialLR(optimizer, 0.9)
step = torch.compile(lambda: optimizer.step(), backend="aot_eager")
for _ in range(3):
    weight.grad = torch.rand(4)
    step()
    schedule.step()
    print(round(schedule.get_last_lr()[0], 5), round(first_rate, 5))
results.append(weight.sum())


@torch.compile(backend="aot_eager")
def averaged(average, decay):
    return average.add(average, alpha=1 - decay)


@torch.compile(backend="eager", dynamic=False)
def pooled(scores, temperature):
    return scores.max() / temperature


@torch.compile(backend="eager", dynamic=False)
def fixed(words):
    return words + 7


for fraction in (0.1, 0.3, 0.7):
    averaged(ones(3), fraction)
    pooled(ones(3), fraction)
for count in (5, 9, 7):
    fixed(ones(count))


def branches(x):
    if x.sum() > 0:
        return x + 1
    return x


def loops(x):
    for _ in range(3):
        x = x + 1
        if x.sum() > 100:
            break
    return x


def reads(x):
    return x * x.sum().item()


def selects(x):
    return x.nonzero().float() + 1


def prints(x):
    print("a step")
    return x + 1


def logs(x):
    log.debug("a step")
    return x + 1


def copies(x):
    return copy.deepcopy(x) + 1


def waits(x):
    time.sleep(0)
    return x + 1


def tracks(x):
    return (x + 1).requires_grad_() + 1


for broken in (branches, loops, reads, selects, prints, logs, copies, waits, tracks):
    results.append(torch.compile(broken, backend="eager")(ones(3)).sum())

print([f"{result.item():.6g}" for result in results])
