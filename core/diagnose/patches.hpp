#pragma once

#include "diagnose/lead.hpp"

namespace kcache {

// Turns the proposals of each lead into its finding's fixes, with patches in the user's own variables.
void work_out_fixes(Leads& leads, const Survey& survey);

}  // namespace kcache
