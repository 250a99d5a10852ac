#include "build/command_finder.hpp"

#include <algorithm>

#include "build/compile.hpp"
#include "build/installs.hpp"
#include "build/recipe.hpp"
#include "formats/manifest.hpp"
#include "formats/python_text.hpp"
#include "formats/stored_commands.hpp"
#include "formats/stored_error.hpp"
#include "sys/shell_words.hpp"

namespace kcache {
namespace {

std::vector<Command> with_basis(std::vector<Strings> argvs, Basis basis) {
  std::vector<Command> commands;
  for (Strings& argv : argvs) commands.push_back({std::move(argv), basis});
  return commands;
}

std::vector<Strings> stored_commands(const Snapshot& cache, const Entry& entry) {
  std::vector<Strings> commands;
  for (const File& file : entry.files) {
    if (file.path.ends_with(".cu") || (entry.kind == Kind::aoti && file.path.ends_with(".cpp"))) {
      for (Strings& argv : trailer_commands(cache.text_of(file))) {
        if (!std::ranges::contains(commands, argv)) commands.push_back(std::move(argv));
      }
    }
    if (file.name() == "build.ninja") commands = ninja_commands(cache.text_of(file));
  }
  if (const File* error = commands.empty() ? entry.file_ending(".error") : nullptr) {
    const auto stored = cache.root.read(error->path).and_then(StoredError::read);
    if (stored && !stored->argv.empty()) commands.push_back(stored->argv);
  }
  std::ranges::stable_partition(commands, [](const Strings& argv) { return std::ranges::contains(argv, "-c"); });
  return commands;
}

// The text of the optimised half, when the entry is the other half of a split source.
std::string split_part(const Snapshot& cache, const Entry& entry) {
  for (const Entry* wrapper : cache.users(entry, Kind::wrapper)) {
    for (const Entry* sibling : cache.used(*wrapper, Kind::cpp)) {
      const File* part = sibling->file_ending(".optimized.cpp");
      if (part && sibling != &entry) return cache.text_of(*part);
    }
  }
  return {};
}

Strings with_real_files(const HashedCommand& command, const fs::path& source) {
  Strings argv = split_words(command.text);
  std::ranges::replace(argv, "i", source.native());
  if (const auto output = output_position(argv))
    argv[*output] = fs::path(source).replace_extension(argv[*output] == "o.o" ? ".o" : ".so");
  return argv;
}

}  // namespace

std::vector<CompileRecord> latest_compiles(const Snapshot& cache, const Entry& entry) {
  if (!entry.journal) return {};
  std::vector<CompileRecord> records = Journal::read(cache.text_of(cache[*entry.journal].files.front())).compiles;
  std::erase_if(records, [&](const CompileRecord& record) { return record.entry != entry.key || record.argv.empty(); });
  return records;
}

std::vector<Command> CommandFinder::commands(const Snapshot& cache, const Entry& entry) {
  if (!is_native(entry.kind) && entry.kind != Kind::aoti) return {};
  if (const File* file = entry.file_ending(Manifest::suffix)) {
    const auto manifest = cache.root.read(file->path).and_then(Manifest::read);
    if (manifest && !manifest->argv.empty()) return {{manifest->argv, Basis::recorded}};
  }
  // Only `run` names a source, and its keys are not PyTorch's to prove.
  if (const auto records = latest_compiles(cache, entry); !records.empty() && !records.back().source_name.empty())
    return {{records.back().argv, Basis::recorded}};
  if (auto stored = stored_commands(cache, entry); !stored.empty()) return with_basis(std::move(stored), Basis::stored);

  const File* source = entry.source_file();
  if (!source || entry.kind == Kind::aoti) return {};
  const std::string code = cache.text_of(*source);

  if (entry.kind == Kind::npu) return npu_command(cache, entry, *source, code);
  if (entry.kind != Kind::cuda) return cpp_command(cache, entry, *source, code);

  // PyTorch 2.6 stores no command for CUDA.
  const BuildRequest request{.source = code,
                             .backend = Backend::cuda,
                             .architecture = code.contains("Sm90") ? "90" : "80",
                             .python = python_.program()};
  const fs::path path = cache.path_of(*source);
  const auto argv = cuda_recipe(request).and_then(
      [&](const Recipe& recipe) { return recipe.command(path, fs::path(path).replace_extension(".so")); });
  return argv ? with_basis({*argv}, Basis::guessed) : std::vector<Command>();
}

std::vector<Command> CommandFinder::cpp_command(const Snapshot& cache, const Entry& entry, const File& source,
                                                std::string_view code) {
  // An ISA check's key has the compiler's version in it, and no command.
  const auto proven = entry.kind == Kind::probe
                          ? std::nullopt
                          : prove(cache, entry, KeyProver(entry.key, code, split_part(cache, entry)));
  const auto command = proven ? proven : guess(cache, entry);
  if (!command) return {};
  return {{with_real_files(*command, cache.path_of(source)), proven ? Basis::proven : Basis::guessed}};
}

std::optional<HashedCommand> CommandFinder::prove(const Snapshot& cache, const Entry& entry, const KeyProver& prover) {
  for (const HashedCommand& command : proven_so_far()) {
    if (prover.proves(command)) return command;
  }

  // From the cheapest to the dearest: the cache alone, this Python's paths, and an import of its PyTorch.
  auto found = prover.search(known_commands(), InstallClues(cache, entry).candidates())
                   .or_else([&] { return prover.search(known_commands(), InstallClues(install_.get()).candidates()); })
                   .or_else([&] { return prover.search(commands_of_python_.get(), std::array{Values()}); });
  const std::scoped_lock lock(proven_mutex_);
  if (found && !std::ranges::contains(proven_, found->text, &HashedCommand::text)) proven_.push_back(*found);
  return found;
}

std::optional<HashedCommand> CommandFinder::guess(const Snapshot& cache, const Entry& entry) {
  // The command of a neighbour is the likeliest.
  const auto is_neighbour = [&](const Entry& other) {
    return other.kind == Kind::cpp && &other != &entry && other.source_file() && !other.used_by.empty();
  };
  for (const Entry& other : cache.entries | std::views::filter(is_neighbour) | std::views::take(2)) {
    if (proven_so_far().empty())
      std::ignore = prove(cache, other, KeyProver(other.key, cache.text_of(*other.source_file())));
  }
  if (const auto proven = proven_so_far(); !proven.empty()) return proven.front();
  if (!commands_of_python_.get().empty()) return commands_of_python_.get().front();
  const std::vector<Values> installs = InstallClues(cache, entry).candidates();
  return installs.empty() ? std::nullopt : std::optional(scalar_command(known_commands().front(), installs.front()));
}

std::vector<Command> CommandFinder::npu_command(const Snapshot& cache, const Entry& entry, const File& source,
                                                std::string_view code) {
  const auto cann = find_cann();
  if (!cann) return {};
  const KeyProver prover(entry.key, code);
  const fs::path path = cache.path_of(source);
  std::vector<Command> result;
  for (const auto& [family, is_mixed, is_newer, emit] :
       std::views::cartesian_product(chip_families(), std::array{false, true}, std::array{true, false},
                                     std::array{Emit::library, Emit::object})) {
    Strings argv = kcache::npu_command(*cann, install_.get(), {&family, is_mixed, is_newer}, {});
    const bool is_proven =
        prover.proves({join(argv, " ") + " " + join(output_words(emit, "dummy_input", "dummy_output"), " "),
                       HashedCommand::Rule::repr});
    argv.append_range(
        output_words(emit, path, fs::path(path).replace_extension(emit_names.at(std::to_underlying(emit)))));
    if (is_proven) return {{argv, Basis::proven}};
    if (result.empty()) result = {{argv, Basis::guessed}};
  }
  return result;
}

std::vector<HashedCommand> CommandFinder::proven_so_far() {
  const std::scoped_lock lock(proven_mutex_);
  return proven_;
}

PythonInstall CommandFinder::ask_install() const { return python_.install().value_or(PythonInstall()); }

std::vector<HashedCommand> CommandFinder::ask_commands() const {
  std::vector<HashedCommand> commands;
  if (install_.get().torch_version.empty()) return commands;
  for (const std::string& text :
       texts_of(python_.run("cpp_commands", {}, {.time_limit = Seconds(120)}).answer.value_or(Json()))) {
    for (const auto rule : {HashedCommand::Rule::prefixed, HashedCommand::Rule::repr}) commands.push_back({text, rule});
  }
  return commands;
}

}  // namespace kcache
