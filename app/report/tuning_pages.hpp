// Timing tables and replays.
#pragma once

#include "cure/best_configs.hpp"
#include "cure/replay.hpp"
#include "cure/tables.hpp"
#include "report/page.hpp"

namespace kcache::app {

inline constexpr std::string_view no_tables_notice =
    "PyTorch makes one for each matrix product under mode=\"max-autotune\", Triton with TRITON_CACHE_AUTOTUNING=1, and "
    "`kcache tune` for a source of your own.";

// For a list of tables: the operation, how it ended, and the shapes.
[[nodiscard]] Line table_label(const AutotuneTable& table);

// The winner against the library call, what tuning cost, and whether it is for this machine.
[[nodiscard]] Page verdict_page(const AutotuneTable& table);
[[nodiscard]] Table choices_table(const AutotuneTable& table, std::span<const Choice> choices);

// At most `limit` choices of each, and the library call.
[[nodiscard]] Page autotune_page(std::span<const AutotuneTable> tables, size_t limit);
[[nodiscard]] Page winners_page(std::span<const WinnerChange> changes, std::span<const ConfigChange> configs);

[[nodiscard]] Page replay_page(const ReplayRequest& request, const ReplayResult& result);
[[nodiscard]] Page options_page(const Json& options);

}  // namespace kcache::app
