#pragma once

#include "diagnose/lead.hpp"

namespace kcache {

// One lead for each cause, whose finding has its count, cost, ranks and place.
[[nodiscard]] Leads merge_leads(Leads leads, const Survey& survey);

// Into the order that diagnose() promises.
void rank_leads(Leads& leads);

}  // namespace kcache
