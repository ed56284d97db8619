// The CPU's elementwise engine.
#pragma once

#include <tuple>
#include <utility>

#include "ops/common/backend.hpp"
#include "ops/common/position.hpp"
#include "shape/loop.hpp"

namespace ndops {

/// Something to subscript for an input's elements from `offset` on.
template <class T>
auto cursor_at(const Operand& in, std::int64_t offset) {
  struct Positions {
    Position operator[](std::int64_t i) const { return {first + i}; }
    std::int64_t first;
  };
  if constexpr (std::same_as<T, Position>) return Positions{offset};
  else return in.as<const T>() + offset;
}

/// out = f(in...) at each position. The inputs broadcast to `out`.
template <class Out, class... In, class F>
void map(Cpu, F f, const Operand& out, const std::same_as<Operand> auto&... in) {
  constexpr int kOperands = 1 + sizeof...(In);
  Loop<kOperands> rows = loop_over(out.layout, in.layout...).in_memory_order(0);
  const LoopAxis<kOperands> row = rows.take(0);
  const bool dense = std::ranges::count(row.strides, 1) == kOperands;
  [&]<std::size_t... I>(std::index_sequence<I...>) {
    rows.for_each([&](const Offsets<kOperands>& at) {
      Out* to = out.as<Out>() + at[0];
      const std::tuple from{(cursor_at<In>(in, at[I + 1]))...};
      const auto [count, step] = row;
      if (dense) {
        for (std::int64_t i = 0; i < count; ++i) to[i] = f(std::get<I>(from)[i]...);
      } else {
        for (std::int64_t i = 0; i < count; ++i) to[i * step[0]] = f(std::get<I>(from)[i * step[I + 1]]...);
      }
    });
  }(std::index_sequence_for<In...>());
}

}  // namespace ndops
