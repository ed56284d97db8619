# Puts the text of the headers that NVRTC compiles into the library, so that a fused kernel needs no file at run time.
function(ndops_embed_headers target)
  set(entries "")
  foreach(header IN ITEMS ops/fusion/cuda/prelude.cuh ops/fusion/cuda/kernel.cuh ops/fusion/cuda/pack.cuh
                          ops/fusion/cuda/plan.cuh ops/fusion/cuda/values.cuh ops/fusion/cuda/form.hpp ops/fusion/fold.hpp
                          ops/engine/cuda/divisor.cuh ops/engine/cuda/divisor32.cuh
                          ops/elementwise/functor.hpp ops/elementwise/arithmetic.hpp ops/elementwise/logic.hpp
                          ops/elementwise/maths.hpp ops/element/arithmetic.hpp ops/element/exact.hpp src/array/convert.hpp)
    file(READ ${PROJECT_SOURCE_DIR}/${header} text)
    string(APPEND entries "    {\"${header}\", R\"header(${text})header\"},\n")
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/${header})
  endforeach()
  file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/embedded_headers.cpp @ONLY CONTENT [[
#include "ops/fusion/cuda/compiler.hpp"

std::span<const ndops::detail::fusion::EmbeddedHeader> ndops::detail::fusion::embedded_headers() {
  static constexpr EmbeddedHeader kHeaders[] = {
@entries@  };
  return kHeaders;
}
]])
  target_sources(${target} PRIVATE ${PROJECT_BINARY_DIR}/embedded_headers.cpp)
endfunction()
