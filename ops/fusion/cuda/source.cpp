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

std::string source_of(const Program& program, const Form& form) {
  const int per_pack = per_pack_of(program);
  // `passes` has a loop over the packs for each fold that is reused. Each repeats what comes before it, and the
  // compiler drops what it does not need.
  std::string passes, before, loads, inside, after;
  const auto totals = [&](const std::string& name, std::uint8_t terms, Fold fold) {
    return text("  Totals<{}, elementwise::{}, {}> {};\n", type_of(widest_dtype(program.dtype_of(terms))),
                functor_of(fold), per_pack, name);
  };
  const auto pass = [&](const std::string& last) {
    return text("  share.for_each_pack([&](const decltype(share)::Own& pack) {{\n{}{}{}  }});\n", loads, inside, last);
  };
  std::size_t value = 0;
  for (const DType dtype : program.inputs) {
    if (value < program.arrays) {
      loads += text("    const auto loaded{0} = pack.load<{1}>({0});\n", value, type_of(dtype));
      inside += text("    const auto v{0} = loaded{0}.unpacked();\n", value);
    } else {
      inside += text("    const auto v{} = pack.scalar<{}>({});\n", value, type_of(dtype), value - program.arrays);
    }
    ++value;
  }
  for (const Program::Instruction& instruction : program.instructions) {
    if (instruction.fold == Fold::none) {
      inside += text("    const auto v{} = {};\n", value++, expression_of(instruction));
      continue;
    }
    const std::string name = text("row{}", value);
    passes += totals(name, instruction.values[0], instruction.fold) +
              pass(text("    {}.add(v{}, pack);\n", name, instruction.values[0]));
    passes += text("  const auto v{} = share.row_total<{}, {}>({});\n", value++, type_of(instruction.dtype),
                   instruction.fold == Fold::mean, name);
  }
  for (std::size_t i = 0; i < program.outputs.size(); ++i) {
    const Program::Output& output = program.outputs[i];
    if (output.fold == Fold::none) {
      inside += text("    pack.store(kMappedSlot, plan.outputs[{}], v{});\n", i, output.value);
      continue;
    }
    before += totals(text("totals{}", i), output.value, output.fold);
    inside += text("    totals{}.add(v{}, pack);\n", i, output.value);
    after += text("  share.finish<{}, {}>({}, totals{});\n", type_of(output.dtype), output.fold == Fold::mean, i, i);
  }
  const std::size_t slots = slots::kFirstArray + program.arrays;
  return text(R"(#include "ops/fusion/cuda/kernel.cuh"
namespace ndops::detail::fusion {{
extern "C" __global__ void __launch_bounds__(kThreads) fused(const __grid_constant__ Plan<{}> plan) {{
  Share<{}, {}, Form{{{}, {}, {}, {}, {}, {}}}> share(plan);
{}}}
}}
)",
              slots, slots, per_pack, form.is_wide, form.rank, form.folds_columns, form.is_striped, form.has_even_steps,
              form.accesses, passes + before + pass("") + after);
}

}  // namespace ndops::detail::fusion
