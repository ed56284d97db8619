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
