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

# For the library. A unity build of each folder parses the headers, and instantiates the templates, that its files share
# once. The CPU's kernels stay apart, since Highway compiles a file several times, and only they have loops that repay
# -O3. So do the CUDA files that take longest, which then keep more cores busy.
function(ndops_compile_quickly target)
  ndops_precompile(${target} <ndops/op.hpp> <ndops/type_switch.hpp> <shape/fail.hpp> <shape/loop.hpp>)
  set_source_files_properties(shape/fail.cpp PROPERTIES SKIP_PRECOMPILE_HEADERS ON SKIP_UNITY_BUILD_INCLUSION ON)
  if(NOT CMAKE_DISABLE_PRECOMPILE_HEADERS)
    set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
  endif()
  set(optimises $<AND:$<CONFIG:Release>,$<COMPILE_LANGUAGE:CXX>>)
  if(NDOPS_SANITIZE)
    set(optimises 0)  # its preset chooses the level
  endif()
  target_compile_options(${target} PRIVATE $<${optimises}:-O2>)
  get_target_property(files ${target} SOURCES)
  foreach(file IN LISTS files)
    if(file MATCHES "/cpu/")
      set_source_files_properties(${file} PROPERTIES COMPILE_OPTIONS $<${optimises}:-O3>)
    elseif(NOT file MATCHES "/elementwise/cuda/|/(short_rows|sample_sort).cu$" AND file MATCHES "^(shape|[a-z]+/[a-z]+)/")
      string(MAKE_C_IDENTIFIER ${CMAKE_MATCH_1} folder)
      set_source_files_properties(${file} PROPERTIES UNITY_GROUP ${folder})
    endif()
  endforeach()
endfunction()
