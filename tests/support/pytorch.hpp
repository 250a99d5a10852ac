#pragma once

#include "support/support.hpp"

namespace kcache::test {

// A workspace whose cache the real PyTorch made, from tests/support/job.py. The test is skipped without `./dev test`'s
// PyTorch. The first use compiles, for half a minute; later ones copy that cache.
class TorchWorkspace : public Workspace {
 public:
  TorchWorkspace();

  [[nodiscard]] static std::string python() { return source_folder() / ".pixi/envs/torch/bin/python"; }
  [[nodiscard]] static Strings job() { return {python(), source_folder() / "tests/support/job.py"}; }

  // Requires that the job computes the right result.
  void run_job() const;
};

// An empty workspace in which PyTorch makes kernels without vector instructions. That spares each new cache its test
// programs for the CPU, which take a quarter of a minute.
class ScalarWorkspace : public Workspace {
 public:
  ScalarWorkspace() { environment["TORCHINDUCTOR_VEC_ISA_OK"] = "0"; }
};

}  // namespace kcache::test
