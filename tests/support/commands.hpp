#pragma once
#include "support/support.hpp"

namespace kcache::test {

// Every command that only looks, with arguments that fit a workspace of the demo.
inline std::vector<Strings> looking_commands(const Workspace& work) {
  const std::string graph = work.entry(Kind::graph, "token_odds").id;
  const std::string kernel = work.entry(Kind::cpp, "softmax").id;
  const std::string trace = work / "trace";
  return {{"ls"},
          {"ls", "--source", "model.py"},
          {"stats"},
          {"show", graph},
          {"show", kernel},
          {"where", kernel},
          {"where", "model.py"},
          {"runs", "--trace", trace},
          {"watch", "--once"},
          {"time"},
          {"time", "--trace", trace},
          {"why"},
          {"why", graph},
          {"why", "--trace", trace},
          {"check", "--trace", trace},
          {"compiles", "--trace", trace},
          {"compiles", "0/0", "--trace", trace},
          {"report", work / "home/report.html", "--trace", trace},
          {"autotune", "--trace", trace},
          {"verify"},
          {"verify", "--repair", "--dry-run"},
          {"evict", graph, "--dry-run"},
          {"prune", "--max-size", "0", "--dry-run"},
          {"probe", "--only", "cache-dir"},
          {"copy", work / "home/copy.bin"}};
}

}  // namespace kcache::test
