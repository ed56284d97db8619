// Writes a program as the body of a kernel: a line for each value, in the terms of kernel.cuh.
#include <algorithm>

#include "ops/fusion/cuda/compiler.hpp"
#include "ops/fusion/helpers.hpp"
#include "shape/fail.hpp"

namespace ndops::detail::fusion {
namespace {

std::string type_of(DType dtype) {
  if (is_integer(dtype)) return text("std::{}_t", dtype);
  return std::string(dtype == DType::float32 ? "float" : dtype == DType::float64 ? "double" : to_string(dtype));
}

std::string expression_of(const Program::Instruction& instruction) {
  constexpr std::array kLists{"Arithmetic", "Logic", "Maths"};
  static_assert(kLists.size() == std::variant_size_v<ListedFunctor>);
  const std::string operands = joined(instruction.operands(), [](int value) { return text("v{}", value); });
  if (!instruction.functor) return text("cast<{}>({})", type_of(instruction.dtype), operands);
  return text("apply<{}, elementwise::{}::alternative<{}>>(plan.zero, {})", type_of(instruction.dtype),
              kLists[instruction.functor->list], instruction.functor->index, operands);
}

const char* functor_of(Fold fold) {
  return fold == Fold::minimum ? "Minimum" : fold == Fold::maximum ? "Maximum" : "Add";
}

}  // namespace

int per_pack_of(const Program& program) {
  constexpr int kPackBytes = 16, kMaxPerPack = 8;
  int widest = kPackBytes / kMaxPerPack;
  for (std::size_t k = 0; k < program.arrays; ++k) widest = std::max(widest, size_of(program.inputs[k]));
  for (const Program::Output& output : program.outputs) {
    if (output.fold == Fold::none) widest = std::max(widest, size_of(output.dtype));
  }
  return kPackBytes / widest;
}

std::string source_of(const Program& program) {
  const int per_pack = per_pack_of(program);
  std::string before, inside, after;
  std::size_t value = 0;
  for (const DType dtype : program.inputs) {
    inside += value < program.arrays
                  ? text("    const auto v{} = pack.load<{}>({});\n", value, type_of(dtype), value)
                  : text("    const auto v{} = pack.scalar<{}>({});\n", value, type_of(dtype), value - program.arrays);
    ++value;
  }
  for (const Program::Instruction& instruction : program.instructions)
    inside += text("    const auto v{} = {};\n", value++, expression_of(instruction));
  for (std::size_t i = 0; i < program.outputs.size(); ++i) {
    const Program::Output& output = program.outputs[i];
    if (output.fold == Fold::none) {
      inside += text("    pack.store({}, v{});\n", i, output.value);
      continue;
    }
    before += text("  Totals<{}, elementwise::{}, {}> totals{};\n",
                   type_of(widest_dtype(program.dtype_of(output.value))), functor_of(output.fold), per_pack, i);
    inside += text("    totals{}.add(v{}, pack.count());\n", i, output.value);
    after += text("  share.finish<{}, {}>({}, totals{});\n", type_of(output.dtype), output.fold == Fold::mean, i, i);
  }
  return text(R"(#include "ops/fusion/cuda/kernel.cuh"
namespace ndops::detail::fusion {{
extern "C" __global__ void __launch_bounds__(kThreads) fused(const __grid_constant__ Plan<{0}> plan) {{
  const Share<{0}, {1}> share(plan);
{2}  share.for_each_pack([&](const Pack<{0}, {1}>& pack) {{
{3}  }});
{4}}}
}}
)",
              slots::kFirstArray + program.arrays, per_pack, before, inside, after);
}

}  // namespace ndops::detail::fusion
