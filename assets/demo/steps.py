"""Compile the demo model. Usage: steps.py DEVICE STEP..."""

import contextlib
import shutil
import sys

import model
import torch
from torch._inductor import config

DEVICE = sys.argv[1]


def noise(*shape: int) -> torch.Tensor:
    return torch.randn(*shape, device=DEVICE)


def train() -> None:
    torch.compile(model.Layer(64).to(DEVICE))(noise(4, 16, 64)).sum().backward()


def sample() -> None:
    """The second batch size compiles again, with a dynamic dimension."""
    odds = torch.compile(model.token_odds)
    odds(noise(4, 500), 0.7)
    odds(noise(12, 500), 0.7)


def graph_break() -> None:
    torch.compile(model.clipped_loss)(noise(300))


def autotune() -> None:
    block = model.GatedFeedForward(256).to(DEVICE, torch.float16).eval()
    with torch.no_grad(), config.patch({"test_configs.max_mm_configs": 4}):
        torch.compile(block, mode="max-autotune-no-cudagraphs")(noise(64, 256).half())


def cpp_wrapper() -> None:
    with torch.no_grad(), config.patch(cpp_wrapper=True):
        torch.compile(model.RmsNorm(32).to(DEVICE))(noise(8, 32))


def ahead_of_time() -> None:
    program = torch.export.export(model.RmsNorm(16).to(DEVICE), (noise(2, 16),))
    torch._inductor.aoti_compile_and_package(program, package_path="norm.pt2")


def archives() -> None:
    """Beside the cache: a mega-cache of the steps before this one, a stand-alone artifact, and a package."""
    with open("../warm.bin", "wb") as file:
        file.write(torch.compiler.save_cache_artifacts()[0])

    def keep(graph: torch.fx.GraphModule, inputs: list[torch.Tensor]) -> object:
        artifact = torch._inductor.standalone_compile(graph, inputs, dynamic_shapes="from_tracing_context")
        artifact.save(path="../artifact.bin", format="binary")
        return artifact

    torch.compile(model.positive_part, backend=keep)(noise(24))
    ahead_of_time()
    shutil.move("norm.pt2", "..")


def failure() -> None:
    """PyTorch's own test switch writes a syntax error into the kernel."""
    backend = "cpp" if DEVICE == "cpu" else "triton"
    fault = {f"{backend}.inject_relu_bug_TESTING_ONLY": "compile_error"}
    with config.patch(fault), contextlib.suppress(torch._dynamo.exc.BackendCompilerFailed):
        torch.compile(model.positive_part)(noise(100))


def nvcc_failure() -> None:
    source = "__global__ void shift(float* x) { x[threadIdx.x] += offset; }\n"
    with contextlib.suppress(torch._inductor.exc.CUDACompileError):
        torch._inductor.codecache.CUDACodeCache.compile(source, "so")


def handwritten() -> None:
    import handwritten_kernel

    handwritten_kernel.double(noise(4096))


if __name__ == "__main__":
    torch.manual_seed(0)
    for step in sys.argv[2:]:
        globals()[step]()
