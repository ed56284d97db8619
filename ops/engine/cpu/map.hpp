// The CPU's elementwise engine: one walk over tiles, and for each functor a loop over dense elements.
#pragma once

#include <span>
#include <utility>

#include "ops/engine/backend.hpp"
#include "ops/engine/cpu/conversion.hpp"
#include "ops/engine/cpu/vectorised.hpp"
#include "ops/engine/position.hpp"

namespace ndops::detail {

using DenseKernel = void (*)(const void* functor, void* out, const void* const* in, std::int64_t count);

struct MapOperand {
  MapOperand(CastOperand given, int kernel_width) : array(given.array), dtype(given.dtype), width(kernel_width) {}
  MapOperand(const Operand& given, int kernel_width) : MapOperand({given, given.dtype}, kernel_width) {}

  const Operand& array;
  DType dtype;
  /// The size of the kernel's elements, or 0 for Positions. If it is a float's, a 16-bit float is converted.
  int width;
};

/// The output comes first, and then up to three inputs.
void map_tiles(DenseKernel kernel, const void* functor, std::span<const MapOperand> operands);

template <class Out, class F, class... In>
void map_dense(const void* functor, void* out, const void* const* in, std::int64_t count) {
  [&]<std::size_t... I>(std::index_sequence<I...>) {
    vectorised([=] {
      [](F f, Out* to, std::int64_t n, const In*... from) {
        for (std::int64_t i = 0; i < n; ++i) to[i] = f(from[i]...);
      }(*static_cast<const F*>(functor), static_cast<Out*>(out), count, static_cast<const In*>(in[I])...);
    });
  }(std::index_sequence_for<In...>());
}

/// out = f(in...) at each position. The inputs, Operands or CastOperands, broadcast to `out`.
template <class Out, class... In, class F>
void map(Cpu, F f, const Operand& out, const auto&... in) {
  const MapOperand operands[] = {{out, sizeof(Out)}, {in, std::same_as<In, Position> ? 0 : int{sizeof(In)}}...};
  map_tiles(map_dense<Out, F, In...>, &f, operands);
}

}  // namespace ndops::detail
