// Which line of a kernel's Python each line of its intermediate code came from, seen in Triton 3.6:
//
//   %x = tt.load %p loc(#loc19)      #loc19 = loc("x"(#loc6))     #loc6 = loc("k.py":24:30)      .ttir and .ttgir
//   %9 = load i32, ptr %8, !dbg !11  !11 = !DILocation(line: 24, column: 30, scope: !4)         .llir
//   .loc 1 24 30                                                                                .ptx and .amdgcn
#pragma once

#include <string_view>
#include <vector>

namespace kcache {

// One for each line of `text`, and 0 where there is none. What was inlined counts for the line that called it.
[[nodiscard]] std::vector<int> triton_origin_lines(std::string_view text);

}  // namespace kcache
