// Input past a stated limit is refused, under a cap on memory and on processor time.
#include "formats/key.hpp"
#include "support/support.hpp"
#include "sys/line_reader.hpp"

namespace kcache::test {
namespace {

Kcache capped(const Workspace& work, const fs::path& store) {
  Kcache kcache = work.on(store);
#if !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)  // These reserve terabytes, and are slow.
  kcache.common.insert(kcache.common.begin(), {"sh", "-c", "ulimit -d 1500000; ulimit -t 60; exec \"$@\"", "sh"});
#endif
  return kcache;
}

std::string repeated(std::string_view text, size_t count) {
  std::string result;
  while (count-- > 0) result += text;
  return result;
}

// gzip's members may follow each other.
fs::path write_bomb(const Workspace& work, std::string_view piece, size_t count) {
  REQUIRE(run_process({"gzip", "-1", write_text(work / "piece", piece)}).ok());
  return write_text(work / "bomb.log.gz", repeated(must(read_file(work / "piece.gz")), count));
}

}  // namespace

TEST_CASE("a file of a cache that is past a limit is a finding, and the rest opens") {
  const Workspace work("cpu-2.8");
  const size_t entries = work.scan()->entries.size();
  const fs::path pickle = work.root() / "fxgraph/aa" / ("f" + std::string(51, 'a')) / "entry";
  const fs::path table = work.root() / "cache" / std::string(64, 'a');
  const std::string limit = GENERATE("limit of 256", "more than 8000000 opcodes", "deeper than 2000",
                                     "deeper than 200.", "more than 5000000 values");
  if (limit.contains("256"))
    fs::resize_file(write_text(work.root() / "aa" / ("c" + std::string(51, 'a') + ".py"), ""), 50ULL << 30U);
  if (limit.contains("opcodes")) write_text(pickle, "\x80\x04" + std::string(9'000'000, ']'));
  if (limit.ends_with("2000")) write_text(pickle, "\x80\x04N" + std::string(100'000, '\x85') + ".");
  if (limit.ends_with("200.")) write_text(table, std::string(1'000'000, '['));
  if (limit.contains("values")) write_text(table, "[" + repeated("[],", 20'000'000) + "0]");
  CHECK_THAT(capped(work, work.root()).json({"verify"}, 1)["findings"].dump(), ContainsSubstring(limit));
  CHECK(capped(work, work.root()).json({"stats"})["entries"] == entries + 1);
}

TEST_CASE("a compressed log or trace counts by what it expands to") {
  const Workspace work;
  const fs::path bomb = write_bomb(work, std::string(16 << 20, 'a'), 10'000);
  const Strings command = GENERATE(Strings{"explain"}, Strings{"time", "--trace"});
  Strings call = command;
  call.push_back(bomb);
  CHECK_THAT(capped(work, work.root()).error(call), ContainsSubstring("expands to more than the limit of 2.0 GiB"));
}

TEST_CASE("a trace with too many records is refused") {
  const Workspace work;
  const fs::path bomb = write_bomb(work, repeated("V 1 a.py:1] {\"new_event\": {}}\n", 100'000), 50);
  CHECK_THAT(capped(work, work.root()).error({"time", "--trace", bomb}),
             ContainsSubstring("more than 2000000 records"));
}

}  // namespace kcache::test
