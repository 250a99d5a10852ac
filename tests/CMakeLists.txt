file(GLOB archives CONFIGURE_DEPENDS fixtures/*.tar.xz)
foreach(archive ${archives})
  cmake_path(GET archive FILENAME name)
  string(REPLACE .tar.xz "" name ${name})
  kcache_unpack(${archive} ${CMAKE_CURRENT_BINARY_DIR}/fixtures/${name})
endforeach()
file(CREATE_LINK ${PROJECT_BINARY_DIR}/share/kcache/demo ${CMAKE_CURRENT_BINARY_DIR}/fixtures/demo SYMBOLIC)

file(GLOB sources CONFIGURE_DEPENDS */*.cpp)
if(NOT KCACHE_GUI)
  list(FILTER sources EXCLUDE REGEX /gui/)
endif()

add_executable(kcache-tests ${sources})
add_dependencies(kcache-tests programs scale)
target_include_directories(kcache-tests PRIVATE .)
target_link_libraries(kcache-tests PRIVATE kcache_cli $<TARGET_NAME_IF_EXISTS:kcache_gui> Catch2::Catch2WithMain util)
target_compile_options(kcache-tests PRIVATE -O0)
target_compile_definitions(kcache-tests PRIVATE KCACHE_SOURCE_DIR="${PROJECT_SOURCE_DIR}" KCACHE_BUILD_DIR="${PROJECT_BINARY_DIR}"
  KCACHE_CMAKE="${CMAKE_COMMAND}" KCACHE_MAKE="${CMAKE_MAKE_PROGRAM}" $<$<BOOL:${KCACHE_GUI}>:KCACHE_GUI>)
target_precompile_headers(kcache-tests PRIVATE support/support.hpp)
set_target_properties(kcache-tests PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}
  UNITY_BUILD ${KCACHE_UNITY} UNITY_BUILD_BATCH_SIZE 6)

include(Catch)
catch_discover_tests(kcache-tests PROPERTIES TIMEOUT 600)
