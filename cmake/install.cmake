# Two components. `server` has kcache, libkcache, the demo and the manual; `window` adds kcache-ui. Every shared library
# that they need goes to lib/kcache, where it gets in no other program's way. glibc and the graphics stack are the machine's.

set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME server)
set(CMAKE_INSTALL_MESSAGE NEVER)
install(CODE "if(POLICY CMP0207)\n  cmake_policy(SET CMP0207 NEW)\nendif()" ALL_COMPONENTS)
list(TRANSFORM CMAKE_PREFIX_PATH APPEND /lib OUTPUT_VARIABLE library_folders)

function(kcache_install_libraries component)
  install(RUNTIME_DEPENDENCY_SET ${component} DESTINATION lib/kcache COMPONENT ${component} DIRECTORIES ${library_folders}
    PRE_EXCLUDE_REGEXES "^ld-linux" "^lib(c|m|dl|rt|pthread)\\.so" "^lib(GL|EGL|OpenGL|X|xcb)")
endfunction()

# The compiler adds its own library folder to each RPATH, and an install must not look there.
function(kcache_set_rpath component file rpath)
  install(CODE "file(RPATH_SET FILE \"\$ENV{DESTDIR}\${CMAKE_INSTALL_PREFIX}/${file}\" NEW_RPATH [[${rpath}]])" COMPONENT ${component})
endfunction()

install(TARGETS kcache libkcache EXPORT kcache RUNTIME_DEPENDENCY_SET server RUNTIME DESTINATION bin LIBRARY DESTINATION lib)
install(TARGETS kcache-load DESTINATION libexec)
kcache_install_libraries(server)
kcache_set_rpath(server bin/kcache "$ORIGIN/../lib/kcache")
kcache_set_rpath(server lib/libkcache.so "$ORIGIN/kcache")
install(CODE [[file(RPATH_REMOVE FILE "$ENV{DESTDIR}${CMAKE_INSTALL_PREFIX}/libexec/kcache-load")]])

install(DIRECTORY lib/include/ DESTINATION include)
install(EXPORT kcache NAMESPACE kcache:: FILE kcache-config.cmake DESTINATION lib/cmake/kcache)
install(DIRECTORY ${PROJECT_BINARY_DIR}/share/kcache DESTINATION share)

add_custom_command(TARGET kcache POST_BUILD
  COMMAND ${PROJECT_SOURCE_DIR}/packaging/man_page.sh $<TARGET_FILE:kcache> ${PROJECT_BINARY_DIR}/kcache.1)
install(FILES ${PROJECT_BINARY_DIR}/kcache.1 DESTINATION share/man/man1)
install(FILES packaging/completion.bash DESTINATION share/bash-completion/completions RENAME kcache)
install(FILES packaging/completion.fish DESTINATION share/fish/vendor_completions.d RENAME kcache.fish)
install(FILES README.md CHANGELOG.md LICENSE NOTICES.md DESTINATION share/doc/kcache)
install(DIRECTORY docs DESTINATION share/doc/kcache PATTERN make.sh EXCLUDE PATTERN *.py EXCLUDE)

# NOTICES.md names each package that goes into the programs, and conda keeps the text of its licence.
file(STRINGS NOTICES.md notices REGEX "^\\|.*`")
string(REGEX MATCHALL "`[a-z0-9_-]+`" packages "${notices}")
foreach(package ${packages})
  string(REPLACE "`" "" package ${package})
  file(GLOB records ${CMAKE_PREFIX_PATH}/conda-meta/${package}-[0-9]*.json)
  foreach(record ${records})
    file(READ ${record} json)
    string(JSON folder GET "${json}" extracted_package_dir)
    install(DIRECTORY ${folder}/info/licenses/ DESTINATION share/doc/kcache/licenses/${package} OPTIONAL)
  endforeach()
endforeach()
install(DIRECTORY ${CMAKE_PREFIX_PATH}/share/licenses/libstdc++ DESTINATION share/doc/kcache/licenses OPTIONAL)

if(KCACHE_GUI)
  install(TARGETS kcache-ui RUNTIME_DEPENDENCY_SET window DESTINATION bin COMPONENT window)
  kcache_install_libraries(window)
  # Dear ImGui's package links SDL 2, which at its start opens SDL 3, where no scan of dependencies sees it.
  file(REAL_PATH ${CMAKE_PREFIX_PATH}/lib/libSDL3.so.0 library)
  install(PROGRAMS ${library} DESTINATION lib/kcache RENAME libSDL3.so.0 COMPONENT window OPTIONAL)
  kcache_set_rpath(window bin/kcache-ui "$ORIGIN/../lib/kcache")
  install(FILES packaging/completion.bash DESTINATION share/bash-completion/completions RENAME kcache-ui COMPONENT window)
  install(FILES packaging/kcache.desktop DESTINATION share/applications COMPONENT window)
  install(FILES packaging/kcache.svg DESTINATION share/icons/hicolor/scalable/apps COMPONENT window)
endif()
