#include "kcache/kernel.hpp"

#include <dlfcn.h>
#include <sys/stat.h>

#include "build/pipeline.hpp"
#include "cache/locate.hpp"
#include "diagnose/complete.hpp"
#include "findings/wording.hpp"

namespace kcache {
namespace {

// The dynamic loader knows libraries by their path's text, and a changed header gives a new file under the old path. So
// the file's inode is spelled into the path, as a run of "/" and "/." that leads to the same place.
std::string path_unique_to_file(const fs::path& library) {
  std::string path = fs::absolute(library).parent_path();
  for (uint64_t bits = must(InputFile::open(library)).status().inode; bits != 0; bits /= 2)
    path += bits % 2 == 0 ? "/." : "//.";
  return path + "/" + library.filename().native();
}

}  // namespace

CompiledKernel compile_kernel(const std::string& source, const KernelOptions& options) {
  const BuildRequest request{
      .source = source,
      .source_name = "kernel of a program",
      .source_folder = options.include_folder.empty() ? fs::path() : fs::absolute(options.include_folder),
      .backend = static_cast<Backend>(options.target),
      .architecture = options.architecture,
      .flags = options.flags,
      .python = options.python};
  BuildResult result = build(options.cache.empty() ? pytorch_cache_folder() : options.cache, request);
  complete_findings(result.findings);
  for (const Finding& finding : result.findings)
    throw Error::format("{}\n{}\n{}", message_of(finding), join(finding.evidence, "\n"), remedy_of(finding));
  return {result.id, result.output, result.is_hit};
}

KernelLibrary::KernelLibrary(const std::filesystem::path& library) {
  // Never unmapped: OpenMP's threads may still be inside its runtime, which would go with the library.
  void* handle = dlopen(path_unique_to_file(library).c_str(), RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
  if (!handle) throw Error(dlerror());
  handle_ = {handle, dlclose};
}

void* KernelLibrary::symbol(const std::string& name) const {
  void* address = dlsym(handle_.get(), name.c_str());
  if (!address) throw Error::format("the library has no extern \"C\" function {}", name);
  return address;
}

}  // namespace kcache
