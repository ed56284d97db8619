# What keeps the build short.

# Parsing the standard library is about half the time of a typical C++ file, so a target does it once.
function(ndops_precompile target)
  set(headers <algorithm> <array> <atomic> <cmath> <deque> <functional> <map> <memory> <mutex> <numeric> <optional> <span>
              <string> <unordered_map> <variant> <vector> ${ARGN})
  list(TRANSFORM headers REPLACE "^<(.*)>$" "$<$<COMPILE_LANGUAGE:CXX>:<\\1$<ANGLE-R>>")
  target_precompile_headers(${target} PRIVATE ${headers})
  # ccache needs these.
  target_compile_options(${target} PRIVATE $<$<COMPILE_LANG_AND_ID:CXX,GNU>:-fpch-preprocess>
                                           "$<$<COMPILE_LANG_AND_ID:CXX,Clang>:SHELL:-Xclang -fno-pch-timestamp>")
endfunction()

set(library_headers <ndops/op.hpp> <ndops/type_switch.hpp> <shape/fail.hpp> <shape/loop.hpp>)

# The CPU's kernels keep -O3, without which g++ vectorises few of their loops. They need a target of their own, because
# g++ compiles a file at the level of its precompiled header, whatever the command says. They are no unity build, since
# Highway compiles a file several times.
function(ndops_add_cpu_kernels library)
  set(kernels ${library}_cpu_kernels)
  add_library(${kernels} OBJECT ${ARGN})
  ndops_set_library_properties(${kernels})
  foreach(property IN ITEMS COMPILE_DEFINITIONS COMPILE_OPTIONS INCLUDE_DIRECTORIES LINK_LIBRARIES)
    get_property(value TARGET ${library} PROPERTY ${property})
    set_property(TARGET ${kernels} PROPERTY ${property} ${value})
  endforeach()
  ndops_precompile(${kernels} ${library_headers})
  target_sources(${library} PRIVATE $<TARGET_OBJECTS:${kernels}>)
endfunction()

# For the rest of the library, which -O2 serves. A unity build of each folder parses the headers, and instantiates the
# templates, that its files share once. The CUDA files that take longest stay apart, and so keep more cores busy.
function(ndops_compile_quickly target)
  ndops_precompile(${target} ${library_headers})
  set_source_files_properties(shape/fail.cpp PROPERTIES SKIP_PRECOMPILE_HEADERS ON SKIP_UNITY_BUILD_INCLUSION ON)
  if(NOT CMAKE_DISABLE_PRECOMPILE_HEADERS)
    set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
  endif()
  if(NOT NDOPS_SANITIZE)  # whose preset chooses the level
    target_compile_options(${target} PRIVATE $<$<AND:$<CONFIG:Release>,$<COMPILE_LANGUAGE:CXX>>:-O2>)
  endif()
  get_target_property(files ${target} SOURCES)
  foreach(file IN LISTS files)
    if(NOT file MATCHES "/elementwise/cuda/|/(short_rows|sample_sort).cu$" AND file MATCHES "^(shape|[a-z]+/[a-z]+)/")
      string(MAKE_C_IDENTIFIER ${CMAKE_MATCH_1} folder)
      set_source_files_properties(${file} PROPERTIES UNITY_GROUP ${folder})
    endif()
  endforeach()
endfunction()
