#pragma once

#include "cli/context.hpp"
#include "mapping/query.hpp"

namespace kcache::cli {

struct ListArguments {
  Filter filter;
  std::optional<SortKey> sort;
};

Exit list_command(Context& context, const ListArguments& arguments);
Exit stats_command(Context& context, const bool& wants_all);
Exit show_command(Context& context, const std::string& selector);
Exit where_command(Context& context, const std::string& place);

}  // namespace kcache::cli
