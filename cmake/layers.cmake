add_compile_options(-pthread -Wall -Wextra -Wno-missing-field-initializers -ffile-prefix-map=${PROJECT_SOURCE_DIR}/=)
add_compile_definitions(FMT_SHARED)
add_link_options(LINKER:--as-needed)

file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/common_headers.cpp CONTENT "")
add_library(kcache_common_headers OBJECT ${PROJECT_BINARY_DIR}/common_headers.cpp)
target_link_libraries(kcache_common_headers PRIVATE fmt::fmt nlohmann_json::nlohmann_json)
target_precompile_headers(kcache_common_headers PRIVATE cmake/common_headers.hpp)

# A folder of sources as the library kcache_<name>. Its headers are reached as "<name>/file.hpp" through a link that only
# the layers above it are given, so an include that points up does not compile.
function(kcache_layer folder)
  cmake_path(GET folder FILENAME name)
  set(include_root ${PROJECT_BINARY_DIR}/layers/${name})
  file(MAKE_DIRECTORY ${include_root})
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/${folder} ${include_root}/${name} SYMBOLIC)

  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  add_library(kcache_${name} STATIC ${sources})
  target_include_directories(kcache_${name} PUBLIC ${include_root})
  target_link_libraries(kcache_${name} PUBLIC ${ARGN})
  # Compiling several files as one instantiates the templates that they share once, which halves a clean build.
  set_target_properties(kcache_${name} PROPERTIES UNITY_BUILD ${KCACHE_UNITY} UNITY_BUILD_BATCH_SIZE 8)
  if(NOT CMAKE_DISABLE_PRECOMPILE_HEADERS)
    target_precompile_headers(kcache_${name} REUSE_FROM kcache_common_headers)
  endif()
endfunction()

# Unpacks an archive of the source tree when configuring, and again whenever it changes.
function(kcache_unpack archive destination)
  cmake_path(ABSOLUTE_PATH archive NORMALIZE)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${archive})
  if(${archive} IS_NEWER_THAN ${destination})
    file(REMOVE_RECURSE ${destination})
    file(ARCHIVE_EXTRACT INPUT ${archive} DESTINATION ${destination})
  endif()
endfunction()

# Compiles the data files and Python helpers of assets/ into a target, as `kcache::asset(name)`.
function(kcache_embed_assets target)
  set(folder ${PROJECT_SOURCE_DIR}/assets)
  file(GLOB names CONFIGURE_DEPENDS RELATIVE ${folder} ${folder}/*.toml ${folder}/*.css ${folder}/catalogue/*.toml
    ${folder}/python/*.py ${folder}/python/*/*.py)
  foreach(name ${names})
    string(APPEND cases "  if (name == \"${name}\") {
    static constexpr unsigned char bytes[] = {
#embed \"${folder}/${name}\"
    };
    return {reinterpret_cast<const char*>(bytes), sizeof bytes};
  }\n")
  endforeach()
  configure_file(${PROJECT_SOURCE_DIR}/cmake/assets.cpp.in assets.cpp @ONLY)
  target_sources(${target} PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/assets.cpp)
endfunction()
