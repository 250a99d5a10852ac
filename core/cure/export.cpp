#include "cure/export.hpp"

#include <algorithm>

#include "build/policy.hpp"
#include "diagnose/detail.hpp"
#include "findings/wording.hpp"
#include "host/machine.hpp"
#include "sys/assets.hpp"
#include "sys/shell_words.hpp"
#include "sys/unicode.hpp"
#include "sys/writable_folder.hpp"

namespace kcache {
namespace {

using Files = std::map<std::string, std::string>;

// The source goes a few folders down, so that it can include "../common.h".
constexpr std::string_view source_folder = "src/include";

// Follows quoted includes. Since a cache chooses what they name, only headers are taken.
void add_local_headers(std::string_view code, const fs::path& from, const fs::path& to, Files& files) {
  for (const std::string_view line : split_lines(code)) {
    const fs::path header =
        trim(line).starts_with('#') && line.contains("include") ? text_between(line, "\"", "\"") : "";
    if (header.is_absolute() ||
        !is_one_of(header.extension().native(), {".h", ".hh", ".hpp", ".hxx", ".cuh", ".inl", ".inc"}))
      continue;
    const fs::path target = (to / header).lexically_normal();
    const auto text =
        target.native().starts_with("..") || files.contains(target) ? fail("taken") : read_file(from / header);
    if (!text) continue;
    add_local_headers(files[target] = *text, (from / header).parent_path(), target.parent_path(), files);
  }
}

// In PyTorch 2.1 to 2.7, a kernel includes the prefix header by its absolute path.
std::string with_local_prefix_header(const Snapshot& cache, const Entry& entry, std::string code, Files& files) {
  for (const Entry* header : cache.used(entry, Kind::header)) {
    const File* file = header->source_file();
    const size_t end = code.find(header->key + ".h\"");
    if (!file || end == std::string::npos) continue;
    const size_t start = code.rfind('"', end) + 1;
    code.erase(start, end - start);
    files[std::string(file->name())] = cache.text_of(*file);
  }
  return code;
}

// One line of run.sh. Paths of this machine become variables, or lie in the folder.
std::string script_line(const Strings& argv, const Entry& entry, std::string_view code, Files& files) {
  const char* variable = entry.kind == Kind::cuda ? "CUDACXX" : entry.kind == Kind::npu ? "BISHENG" : "CXX";
  Strings words{fmt::format(R"("${{{}:-{}}}")", variable, quote_word(file_name(argv.front())))};
  bool is_first_include = true;
  for (size_t i = 1; i < argv.size(); ++i) {
    const std::string& word = argv[i];
    const bool is_own_folder =
        argv[i - 1] == "-iquote" || (entry.kind == Kind::cuda && word.starts_with("-I") && !word.contains("cutlass") &&
                                     std::exchange(is_first_include, false));
    const size_t torch_end =
        word.starts_with("-I") || word.starts_with("-L") ? word.find("-packages/torch/") : std::string::npos;
    if (is_own_folder) {
      add_local_headers(code, word.starts_with("-I") ? word.substr(2) : word, source_folder, files);
      words.push_back(fmt::format("{}{}", word.starts_with("-I") ? "-I" : "", source_folder));
    } else if (file_name(word).starts_with(entry.key)) {
      words.push_back(quote_word("kernel" + std::string(file_name(word).substr(entry.key.size()))));
    } else if (torch_end != std::string::npos) {
      words.push_back(word.substr(0, 2) + "\"$torch\"" +
                      quote_word(word.substr(torch_end + std::string_view("-packages/torch").size())));
    } else {
      words.push_back(quote_word(word));
    }
  }
  return join(words, " ") + "\n";
}

// PyTorch has the compiler read a precompiled copy of a header that the source includes anyway.
Strings without_precompiled_header(Strings argv) {
  const auto flag = std::ranges::find(argv, "-include");
  if (argv.end() - flag >= 2 && flag[1].contains("/precompiled_headers/")) argv.erase(flag, flag + 2);
  return argv;
}

// A recording has the very words of the call. Where they do not stand alone, the cache tells the command as it does
// without a recording.
std::vector<Command> commands_to_export(const Snapshot& cache, const Detail& detail, CommandFinder& finder) {
  std::vector<Command> commands = detail.commands;
  for (Command& command : commands) {
    command.argv = without_precompiled_header(std::move(command.argv));
    if (!admit(command.argv, cache, *detail.entry)) return finder.commands(cache, *detail.entry);
  }
  return commands;
}

Result<std::string> script_body(const Snapshot& cache, const Detail& detail, std::string_view code, Files& files) {
  const Entry& entry = *detail.entry;
  if (entry.kind == Kind::triton) {
    files["build_triton.py"] = asset("python/build_triton.py");
    return R"(TORCHINDUCTOR_CACHE_DIR=$PWD/cache "${PYTHON:-python3}" -c 'import build_triton; build_triton.main("kernel", "kernel.py")')"
           "\n";
  }
  std::string body;
  for (const Command& command : detail.commands) {
    const auto argv = admit(command.argv, cache, entry);
    if (!argv) return fail("{}", message_of(argv.error()));
    body += script_line(*argv, entry, code, files);
  }
  if (body.empty())
    return fail("the command that compiled {} is not known; name the Python that did with --python", entry.name);
  if (!body.contains("\"$torch\"")) return body;
  return R"(python=${PYTHON:-python3}
torch=$("$python" -c 'import importlib.util as u; print(u.find_spec("torch").submodule_search_locations[0])')
export CPATH=$("$python" -c 'import sysconfig; print(sysconfig.get_path("include"))')
)" + body;
}

std::string readme(const Detail& detail, const Python& python) {
  std::string text = fmt::format("# {}\n\n`./run.sh` compiles this kernel as it was compiled under the key `{}`.\n",
                                 printable_line(detail.entry->name), detail.entry->key);
  if (!detail.commands.empty()) text += fmt::format("Its command is {}. ", name_of(detail.commands.front().basis));
  text += "`CXX`, `CUDACXX` and `PYTHON` choose other tools.\n";
  for (const Finding& finding : detail.findings)
    text += fmt::format("\n**{}**: {}\n", finding.cause, printable_line(message_of(finding)));
  text += "\n## The machine that exported it\n\n";
  for (const auto& [name, value] : machine_facts(python)) text += fmt::format("- {}: {}\n", name, value);
  return text;
}

}  // namespace

Result<Strings> export_entry(const Snapshot& cache, const Entry& entry, CommandFinder& finder, const fs::path& folder) {
  const File* source = entry.source_file();
  if (!source || (!is_kernel(entry.kind) && entry.kind != Kind::probe))
    return fail("{} is of the kind {}; only a kernel with its source can be exported", entry.name, name_of(entry.kind));
  if (is_folder(folder) && !fs::is_empty(folder)) return fail("{} is not empty", folder.native());

  Detail detail = describe(cache, entry, finder);
  if (is_native(entry.kind)) detail.commands = commands_to_export(cache, detail, finder);
  Files files;
  const std::string code = with_local_prefix_header(cache, entry, must(cache.root.read(source->path)), files);
  const auto body = script_body(cache, detail, code, files);
  if (!body) return std::unexpected(body.error());
  files["kernel" + std::string(text_after(source->name(), entry.key))] = code;
  files["run.sh"] = "#!/bin/sh\nset -e\ncd \"$(dirname \"$0\")\"\n" + *body;
  files["README.md"] = readme(detail, finder.python());
  if (!detail.failure_output.empty()) files["error.txt"] = printable(detail.failure_output);

  const FolderStore root = must(make_folder(folder));
  for (const auto& [path, text] : files) {
    must(must(WritableFolder::open(root, parent_path(path), WritableFolder::IfMissing::create))
             .write(std::string(file_name(path)), text, path == "run.sh" ? 0777 : 0666));
  }
  return Strings(std::from_range, files | std::views::keys);
}

}  // namespace kcache
