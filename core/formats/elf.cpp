#include "formats/elf.hpp"

#include <elf.h>

#include <algorithm>
#include <array>
#include <cstring>

namespace kcache {
namespace {

constexpr uint16_t cuda_machine = 190;

template <class Record>
Record record_at(std::string_view bytes, size_t offset) {
  Record record{};
  if (offset <= bytes.size() && sizeof record <= bytes.size() - offset)
    std::memcpy(&record, &bytes[offset], sizeof record);
  return record;
}

bool is_all_zeros(std::string_view bytes) { return bytes.find_first_not_of('\0') == std::string_view::npos; }

bool starts_like_foreign_binary(std::string_view head) {
  constexpr auto magic_numbers = std::to_array<std::string_view>({
      "\xcf\xfa\xed\xfe",
      "\xce\xfa\xed\xfe",
      "\xfe\xed\xfa\xcf",
      "\xfe\xed\xfa\xce",  // Mach-O.
      "\xca\xfe\xba\xbe",
      "\xca\xfe\xba\xbf",  // Mach-O for several processors.
      "MZ",
      "\x64\x86",
      "\x64\xaa",  // Windows' libraries and objects.
      "BC\xc0\xde",
      "\xde\xc0\x17\x0b",  // LLVM's bitcode.
      "__CLANG_OFFLOAD",
      "CCOB",
      "\x50\xed\x55\xba",  // Bundles of GPU code.
      "\177ELF\1",
      "\177ELF\2\2",  // 32-bit and big-endian ELF.
  });
  return std::ranges::any_of(magic_numbers, [&](std::string_view magic) { return head.starts_with(magic); });
}

}  // namespace

Result<Elf> Elf::read(InputFile file) try {
  if (file.size() == 0) return fail("it is empty");
  const std::string head = must(file.read_part(0, sizeof(Elf64_Ehdr)));
  if (starts_like_foreign_binary(head)) return fail("it was built for another system");
  if (!head.starts_with(std::string_view(ELFMAG).substr(0, head.size()))) return fail("it is not an ELF file");

  uint64_t needed = sizeof(Elf64_Ehdr);
  const auto need = [&](uint64_t offset, uint64_t size) { needed = std::max({needed, offset, size, offset + size}); };
  const auto table = [&](uint64_t offset, uint64_t size) {
    need(offset, size);
    return must(file.read_part(offset, size));
  };

  const auto header = record_at<Elf64_Ehdr>(head, 0);
  const std::string segments = table(header.e_phoff, header.e_phnum * sizeof(Elf64_Phdr));
  for (size_t at = 0; at < segments.size(); at += sizeof(Elf64_Phdr)) {
    const auto segment = record_at<Elf64_Phdr>(segments, at);
    need(segment.p_offset, segment.p_filesz);
  }
  std::vector<Section> sections;
  const std::string section_headers = table(header.e_shoff, header.e_shnum * sizeof(Elf64_Shdr));
  for (size_t at = 0; at < section_headers.size(); at += sizeof(Elf64_Shdr)) {
    const auto section = record_at<Elf64_Shdr>(section_headers, at);
    const bool is_stored = section.sh_type != SHT_NOBITS && section.sh_type < SHT_LOPROC;
    if (is_stored) need(section.sh_offset, section.sh_size);
    const bool is_readable = section.sh_type != SHT_NOBITS && (section.sh_flags & SHF_COMPRESSED) == 0;
    sections.push_back({.name = section.sh_name,
                        .offset = section.sh_offset,
                        .size = is_readable ? section.sh_size : 0,
                        .type = section.sh_type,
                        .is_code = (section.sh_flags & SHF_EXECINSTR) != 0});
  }
  if (needed > file.size()) return fail("it is cut short, at {} of at least {} bytes", file.size(), needed);
  // The table of sections stands at the end, and only its first row is blank.
  const bool has_blank_end = sections.size() > 1 && sections.back().type == SHT_NULL;
  if (has_blank_end || header.e_ehsize == 0) return fail("its end is filled with zeros");

  Elf elf(std::move(file));
  elf.machine_ = header.e_machine;
  elf.flags_ = header.e_flags;
  elf.abi_version_ = header.e_ident[EI_ABIVERSION];
  elf.sections_ = std::move(sections);
  elf.names_section_ = header.e_shstrndx;
  return elf;
} catch (const Error& error) {
  return std::unexpected(error);
}

Result<std::string> Elf::code() const {
  std::string code;
  for (const Section& section : sections_) {
    if (!section.is_code || code.size() > file_.size()) continue;
    const Result<std::string> bytes = file_.read_part(section.offset, section.size);
    if (!bytes) return bytes;
    code += *bytes;
  }
  return code;
}

Result<> Elf::check_for_holes() const {
  // A disk's smallest block. A CPU's code and these tables never hold as many zeros; an accelerator's code may.
  const std::string hole(512, '\0');
  const bool is_for_cpu = machine_ == EM_X86_64 || machine_ == EM_AARCH64;
  constexpr auto tables = std::to_array<uint32_t>({SHT_DYNAMIC, SHT_DYNSYM, SHT_SYMTAB, SHT_STRTAB});
  constexpr uint64_t smallest_judged = 64;

  uint64_t bytes_read = 0;  // The sections of a crafted file may overlap without end.
  for (const Section& section : sections_) {
    const bool is_dense = section.is_code || std::ranges::contains(tables, section.type);
    if (!is_dense || section.size < smallest_judged || bytes_read > file_.size()) continue;
    const Result<std::string> bytes = file_.read_part(section.offset, std::min(section.size, max_text_bytes));
    if (!bytes) return std::unexpected(bytes.error());
    bytes_read += bytes->size();
    if (is_all_zeros(*bytes) || (is_for_cpu && has_text(*bytes, hole)))
      return fail("a part of it is filled with zeros");
  }
  return {};
}

std::string Elf::section(std::string_view name) const {
  if (names_section_ >= sections_.size()) return {};
  const std::string names = file_.read(sections_[names_section_].offset, sections_[names_section_].size);
  for (const Section& section : sections_) {
    if (section.name < names.size() && name == &names[section.name]) return file_.read(section.offset, section.size);
  }
  return {};
}

std::optional<int> Elf::gpu_architecture() const {
  if (machine_ != cuda_machine) return std::nullopt;
  return static_cast<int>((abi_version_ >= 8 ? flags_ >> 8U : flags_) & 0xffU);
}

std::optional<uint32_t> Elf::gpu_registers() const {
  struct Attribute {
    uint8_t format;
    uint8_t name;
    uint16_t value;  // With format 4, the length of a payload that follows.
  };
  constexpr uint8_t register_count = 0x2f;  // Its payload is a symbol and the count, 32 bits each.
  const std::string info = section(".nv.info");
  for (size_t at = 0; at < info.size();) {
    const auto attribute = record_at<Attribute>(info, at);
    if (attribute.format == 4 && attribute.name == register_count) return record_at<uint32_t>(info, at + 8);
    at += sizeof attribute + (attribute.format == 4 ? attribute.value : 0);
  }
  return std::nullopt;
}

Result<bool> is_foreign_binary(const InputFile& file) {
  return file.read_part(0, EI_NIDENT).transform(starts_like_foreign_binary);
}

Result<> check_binary(InputFile file, BinaryCheck depth) {
  const Result<bool> is_foreign = is_foreign_binary(file);
  if (!is_foreign) return std::unexpected(is_foreign.error());
  if (*is_foreign) return {};
  const Result<Elf> elf = Elf::read(std::move(file));
  if (!elf) return std::unexpected(elf.error());
  return depth == BinaryCheck::content ? elf->check_for_holes() : Result<>();
}

}  // namespace kcache
