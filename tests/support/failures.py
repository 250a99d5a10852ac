"""Provokes one failure or warning after another, and writes what PyTorch prints for each to FOLDER/NAME.log.

The line that each should be traced to ends in a comment with its name.
"""

import os
import sys
import traceback

import torch
import torch._inductor.lowering


def compiled(function, *inputs, backend="eager", **options):
    return torch.compile(function, backend=backend, **options)(*inputs)


def branch():
    def f(x):
        return x + 1 if x.sum() > 0 else x  # branch

    compiled(f, torch.ones(3), fullgraph=True)


def unbacked():
    class Rows(torch.nn.Module):
        def forward(self, x):
            return x if x.nonzero().numel() == 0 else -x  # unbacked

    torch.export.export(Rows(), (torch.ones(3),))


def printing():
    def f(x):
        print(x)  # printing

    compiled(f, torch.ones(3), fullgraph=True)


def shapes():
    def f(x, y):
        return x @ y  # shapes

    compiled(f, torch.ones(3, 4), torch.ones(5, 6))


def constant_batch():
    class Pool(torch.nn.Module):
        def forward(self, x):
            return x.reshape(4, 8)

    batch = torch.export.Dim("batch")
    torch.export.export(Pool(), (torch.ones(4, 8),), dynamic_shapes=({0: batch},))  # constant_batch


def no_fake():
    @torch.library.custom_op("demo::twice", mutates_args=())
    def twice(x: torch.Tensor) -> torch.Tensor:
        return x * 2

    def f(x):
        return twice(x)  # no_fake

    compiled(f, torch.ones(3), fullgraph=True)


def data_pointer():
    @torch.compiler.allow_in_graph
    def kernel(x):
        return x + x.data_ptr()

    def f(x):
        return kernel(x)  # data_pointer

    compiled(f, torch.ones(3), backend="aot_eager")


def double_backward():
    x = torch.ones(3, requires_grad=True)
    (gradient,) = torch.autograd.grad(compiled(lambda x: x.sin().sum(), x, backend="aot_eager"), x, create_graph=True)
    gradient.sum().backward()  # double_backward


def traced_twice():
    torch.jit.trace(torch.compile(lambda x: x + 1, backend="eager"), torch.ones(3))  # traced_twice


def wrong_mode():
    torch.compile(lambda x: x, mode="fastest")  # wrong_mode


def checkpoint_keys():
    state = torch.compile(torch.nn.Linear(2, 2), backend="eager").state_dict()
    torch.nn.Linear(2, 2).load_state_dict(state)  # checkpoint_keys


def failing_backend(graph, inputs):
    raise LookupError("no kernel for this graph")  # own_backend


def own_backend():
    compiled(lambda x: x + 1, torch.ones(3), backend=failing_backend)


def lowering():
    torch._inductor.lowering.lowerings[torch.ops.aten.cos.default] = divmod

    def f(x):
        return x.cos()  # lowering

    compiled(f, torch.ones(3), backend="inductor")


def suppressed():
    def f(x):  # suppressed
        return x + 1

    with torch._dynamo.config.patch(suppress_errors=True):
        compiled(f, torch.ones(3), backend=lambda graph, inputs: None)


def limit():
    def f(x, name):
        return x + len(name)  # limit

    with torch._dynamo.config.patch(recompile_limit=2):
        for name in "abc":
            compiled(f, torch.ones(3), name)


def logged_break():
    def f(x):
        return x + 1 if x.sum() > 0 else x  # logged_break

    torch._logging.set_logs(graph_breaks=True)
    compiled(f, torch.ones(3))
    torch._logging.set_logs()


def eager_error():
    def f(x):
        torch._dynamo.graph_break()
        return torch.compiler.disable(open)("/absent/labels.json")

    compiled(f, torch.ones(3))


for job in (
    *(branch, unbacked, printing, shapes, constant_batch, no_fake, data_pointer, double_backward, traced_twice),
    *(wrong_mode, checkpoint_keys, own_backend, lowering, suppressed, limit, logged_break, eager_error),
):
    with open(os.path.join(sys.argv[1], job.__name__ + ".log"), "w") as log:
        os.dup2(log.fileno(), 2)
        try:
            job()
        except Exception:
            traceback.print_exc()
        sys.stderr.flush()
    torch.compiler.reset()
