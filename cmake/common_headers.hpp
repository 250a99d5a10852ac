// The headers that nearly every file includes. The build and the linter each parse them once.
#pragma once

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <chrono>
#include <expected>
#include <filesystem>
#include <functional>
#include <map>
#include <mutex>
#include <ranges>
#include <set>
#include <thread>
#include <unordered_map>
