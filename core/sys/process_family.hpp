#pragma once

#include "sys/process.hpp"

namespace kcache {

// The processes that a job starts, those that leave its process group too, as torchrun's workers do. They are known by
// a variable that they inherit, and are killed when this object goes, or this process dies.
class ProcessFamily {
 public:
  explicit ProcessFamily(std::string mark);  // No other family may have it.
  ProcessFamily(const ProcessFamily&) = delete;
  ProcessFamily& operator=(const ProcessFamily&) = delete;
  ~ProcessFamily();

  [[nodiscard]] Values environment() const;  // For its first process.

 private:
  std::string mark_;
  Watchdog watchdog_;
};

}  // namespace kcache
