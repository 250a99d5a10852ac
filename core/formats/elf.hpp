#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "sys/file.hpp"
#include "sys/text.hpp"

// The few facts that kcache needs from a 64-bit, little-endian ELF file: a library, an object or a GPU binary.

namespace kcache {

class Elf {
 public:
  // Fails when a table, segment or section ends past the file, or when zeros stand for its end. Mapping a library that
  // is cut raises SIGBUS.
  [[nodiscard]] static Result<Elf> read(InputFile file);

  [[nodiscard]] uint16_t machine() const { return machine_; }

  // Empty when it is absent or compressed.
  [[nodiscard]] std::string section(std::string_view name) const;

  // The instructions of all sections.
  [[nodiscard]] Result<std::string> code() const;

  // Fails when code, or a table that loading needs, has a stretch of zeros: a block that was never written.
  [[nodiscard]] Result<> check_for_holes() const;

  // Of a cubin.
  [[nodiscard]] std::optional<int> gpu_architecture() const;
  [[nodiscard]] std::optional<uint32_t> gpu_registers() const;

 private:
  struct Section {
    uint32_t name;
    uint64_t offset;
    uint64_t size;
    uint32_t type;
    bool is_code;
  };

  explicit Elf(InputFile file) : file_(std::move(file)) {}

  InputFile file_;
  uint16_t machine_ = 0;
  uint32_t flags_ = 0;
  uint8_t abi_version_ = 0;
  std::vector<Section> sections_;
  size_t names_section_ = 0;
};

// Whether a binary is of a sort that `Elf` cannot judge, as on a Mac, on Windows or on a 32-bit processor.
[[nodiscard]] Result<bool> is_foreign_binary(const InputFile& file);

// A foreign binary passes. `tables` reads a few hundred bytes, and `content` reads the code too.
enum class BinaryCheck : uint8_t { tables, content };
[[nodiscard]] Result<> check_binary(InputFile file, BinaryCheck depth);

}  // namespace kcache
