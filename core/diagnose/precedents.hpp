// What was compiled before a miss, and so might have hit.
#pragma once

#include "diagnose/changes.hpp"
#include "diagnose/survey.hpp"

namespace kcache {

// Reads nothing until it is asked.
class Precedents {
 public:
  explicit Precedents(const Survey& survey) : survey_(survey) {}

  // Call for each compile in turn, after asking about it.
  void add(const SurveyedCompile& compile);

  // Whether an earlier run, or a process that had finished with it, made or used this very key.
  [[nodiscard]] bool had_key(const SurveyedCompile& compile, const CacheLookup& lookup);

  // Against the same compile of the job's last run before this one. Nothing when there is none.
  [[nodiscard]] std::optional<std::vector<Change>> changes_since_last_run(const SurveyedCompile& compile,
                                                                          const CacheLookup& lookup);

  // Against the nearest graph that the cache had, or that this rank compiled earlier.
  [[nodiscard]] Neighbour nearest(const SurveyedCompile& compile, const CacheLookup& lookup);

 private:
  [[nodiscard]] KeyedGraph keyed(const SurveyedCompile& compile, const CacheLookup& lookup) const;
  void read_last_run();
  void read_stored_graphs();

  const Survey& survey_;
  std::map<std::string, Seconds> first_ends_;  // By key.
  std::optional<std::set<std::string>> earlier_keys_;

  std::optional<RunPtr> last_run_;
  std::map<std::string, Run::Compile> last_compiles_;

  bool has_stored_graphs_ = false;
  std::deque<KeyedGraph> graphs_;
  Neighbours stored_;
  std::map<std::optional<int>, Neighbours> compiled_by_rank_;
};

}  // namespace kcache
