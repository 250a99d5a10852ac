// kcache-load LIBRARY SYMBOL [time]: loads a library, and calls an `int f(void)` in it unless SYMBOL is empty. With
// `time`, it then calls it for a quarter of a second more, and prints the fastest call as "milliseconds T".
//
// Standard output gets "loaded" and "returned N" as they happen; what the library prints goes to standard error. This
// uses only the C library, so that the library finds the machine's own libstdc++ and not the one that kcache ships
// with.

#include <dlfcn.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <ctime>

namespace {

double clock_milliseconds() {
  timespec time{};
  clock_gettime(CLOCK_MONOTONIC, &time);
  return static_cast<double>(time.tv_sec) * 1e3 + static_cast<double>(time.tv_nsec) / 1e6;
}

double fastest_call(int (*function)()) {
  const double end = clock_milliseconds() + 250;
  double fastest = 1e300;
  for (int calls = 0; calls < 3 || (calls < 10'000 && clock_milliseconds() < end); ++calls) {
    const double start = clock_milliseconds();
    function();
    fastest = std::min(fastest, clock_milliseconds() - start);
  }
  return fastest;
}

}  // namespace

int main(int argc, char** argv) {
  if (argc < 3) return 2;
  const int report = dup(STDOUT_FILENO);
  dup2(STDERR_FILENO, STDOUT_FILENO);

  void* library = dlopen(argv[1], RTLD_NOW);
  if (library) dprintf(report, "loaded\n");
  if (library && *argv[2] == '\0') return 0;

  void* symbol = library ? dlsym(library, argv[2]) : nullptr;
  if (!symbol) {
    std::fprintf(stderr, "%s\n", dlerror());
    return 1;
  }
  const auto function = reinterpret_cast<int (*)()>(symbol);
  dprintf(report, "returned %d\n", function());
  if (argc > 3) dprintf(report, "milliseconds %.9f\n", fastest_call(function));
}
