cmake_minimum_required(VERSION 3.25)
project(kcache VERSION 0.1.0 LANGUAGES CXX)

option(KCACHE_GUI "Build kcache-ui, which needs Dear ImGui, GLFW and OpenGL" ON)
option(KCACHE_TESTS "Build the tests and benchmarks" ON)
option(KCACHE_UNITY "Compile the files of a layer in batches" ON)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
set(CMAKE_CXX_FLAGS_RELEASE -O2)
set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

# Otherwise the build tree's RPATH gets empty entries, and a program run from inside a cache would load libraries from it.
set(CMAKE_BUILD_WITH_INSTALL_RPATH ON)
set(CMAKE_INSTALL_RPATH "$ORIGIN/../lib")

include(cmake/dependencies.cmake)
include(cmake/layers.cmake)

# Each layer sees only those that it names, and what they name in turn.
kcache_layer(core/sys fmt::fmt utf8proc::utf8proc Threads::Threads re2::re2
  nlohmann_json::nlohmann_json simdjson::simdjson tomlplusplus::tomlplusplus ${KCACHE_LIBICONV}
  ${KCACHE_LIBARCHIVE} BZip2::BZip2 LibLZMA::LibLZMA zstd::libzstd_shared ZLIB::ZLIB OpenSSL::Crypto)
kcache_layer(core/findings kcache_sys)
kcache_layer(core/formats kcache_findings)
kcache_layer(core/host kcache_formats)
kcache_layer(core/stores kcache_formats hiredis::hiredis OpenSSL::SSL ${KCACHE_LIBZIP})
kcache_layer(core/cache kcache_host kcache_stores)
kcache_layer(core/build kcache_cache)
kcache_layer(core/mapping kcache_cache)
kcache_layer(core/upkeep kcache_build)
kcache_layer(core/runs kcache_upkeep)
kcache_layer(core/diagnose kcache_runs kcache_mapping)
kcache_layer(core/cure kcache_diagnose)
kcache_layer(probes kcache_diagnose)
kcache_layer(app/report kcache_probes kcache_cure)
kcache_layer(app/session kcache_report)
kcache_layer(app/tui kcache_session ftxui::component)
kcache_layer(app/cli kcache_tui CLI11::CLI11)
kcache_embed_assets(kcache_sys)
# libarchive has a table of all its formats that nothing here uses, and one of them needs libxml2.
target_link_options(kcache_sys INTERFACE LINKER:--gc-sections LINKER:--exclude-libs=libarchive.a)

# These two are mostly third-party templates that run once, and -O2 would take a minute. They must not be built with -O0:
# the linker may take their copies of std::string's members for the whole program.
set_source_files_properties(app/cli/arguments.cpp core/sys/toml.cpp PROPERTIES COMPILE_OPTIONS -O1 SKIP_PRECOMPILE_HEADERS ON)
set_source_files_properties(app/cli/arguments.cpp PROPERTIES COMPILE_DEFINITIONS KCACHE_VERSION="${PROJECT_VERSION}")

add_executable(kcache app/main/kcache.cpp)
target_link_libraries(kcache PRIVATE kcache_cli)
add_executable(kcache-load app/main/kcache_load.cpp)
target_link_libraries(kcache-load PRIVATE ${CMAKE_DL_LIBS})
target_link_options(kcache-load PRIVATE LINKER:--enable-new-dtags)  # So that its RPATH does not serve what it loads.
set_target_properties(kcache-load PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/libexec)

file(GLOB public_sources CONFIGURE_DEPENDS lib/*.cpp)
add_library(libkcache SHARED ${public_sources})
add_library(kcache::kcache ALIAS libkcache)
target_include_directories(libkcache PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/lib/include> $<INSTALL_INTERFACE:include>)
target_compile_features(libkcache INTERFACE cxx_std_17)
target_link_options(libkcache INTERFACE LINKER:--allow-shlib-undefined)  # It finds its own libraries when it is loaded.
# It needs a newer libstdc++ than many machines have, so a program must find the one beside it before the machine's.
target_link_directories(libkcache INTERFACE $<INSTALL_INTERFACE:lib/kcache>)
target_link_libraries(libkcache PRIVATE kcache_probes ${CMAKE_DL_LIBS})
set_target_properties(libkcache PROPERTIES OUTPUT_NAME kcache EXPORT_NAME kcache)
set_target_properties(kcache PROPERTIES EXPORT_NAME program)

add_custom_target(programs DEPENDS kcache kcache-load libkcache)

if(KCACHE_GUI)
  kcache_layer(app/gui kcache_session imgui::imgui glfw OpenGL::GL PNG::PNG)
  target_compile_options(kcache_gui PRIVATE --embed-dir=${KCACHE_FONT_DIR})
  add_executable(kcache-ui app/main/kcache_ui.cpp)
  target_link_libraries(kcache-ui PRIVATE kcache_cli kcache_gui)
  add_dependencies(programs kcache-ui)
endif()

kcache_unpack(assets/demo/demo.tar.xz ${PROJECT_BINARY_DIR}/share/kcache/demo)

include(cmake/install.cmake)

if(KCACHE_TESTS)
  enable_testing()
  add_subdirectory(examples/scale)
  add_subdirectory(tests)
  add_executable(fuzzer EXCLUDE_FROM_ALL fuzz/targets.cpp)
  target_link_libraries(fuzzer PRIVATE kcache_diagnose)
  target_link_options(fuzzer PRIVATE -fsanitize=fuzzer)
  if(KCACHE_GUI)
    add_executable(frames EXCLUDE_FROM_ALL bench/frames.cpp)
    target_link_libraries(frames PRIVATE kcache_gui kcache_tui)
    set_target_properties(frames PROPERTIES RUNTIME_OUTPUT_DIRECTORY bench)
  endif()
endif()
