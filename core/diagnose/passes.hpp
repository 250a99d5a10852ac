// Each pass asks one question of the evidence, and is one file of passes/. None sees what another has found.
#pragma once

#include "diagnose/lead.hpp"

namespace kcache {

// These need a run.
[[nodiscard]] Leads find_ending(const Survey& survey);            // Did the job die, and where was it?
[[nodiscard]] Leads find_gaps(const Survey& survey);              // What of the run cannot be seen?
[[nodiscard]] Leads find_failures(const Survey& survey);          // Which compiles failed, aloud or in silence?
[[nodiscard]] Leads find_rank_differences(const Survey& survey);  // Does a rank differ from the rest?
[[nodiscard]] Leads find_recompiles(const Survey& survey);        // What changed between calls?
[[nodiscard]] Leads find_graph_breaks(const Survey& survey);      // What could Dynamo not trace?
[[nodiscard]] Leads find_lost_cuda_graphs(const Survey& survey);  // Were they skipped, or recorded again and again?
[[nodiscard]] Leads find_misses(const Survey& survey);            // Why did the caches not serve a first call?
[[nodiscard]] Leads find_rebuilt_kernels(const Survey& survey);   // Did a compiler run on a hit?
[[nodiscard]] Leads find_repetition(const Survey& survey);        // Does a graph hold the same thing many times?
[[nodiscard]] Leads find_slow_phases(const Survey& survey);       // What did start-up and autotuning cost?

// These do not.
[[nodiscard]] Leads find_logged_causes(const Survey& survey);  // What do the job's exception and output say?
[[nodiscard]] Leads find_cache_faults(const Survey& survey);   // Which entries failed, or are damaged?
[[nodiscard]] Leads find_variants(const Survey& survey);       // Why has a function several graphs in the cache?

}  // namespace kcache
