// Compiles ../passes.hpp for the GPU.
#include "ops/solve/passes.hpp"

namespace ndops::detail {

using namespace solving;

namespace {

struct WriteAddress {
  __device__ void operator()(const Offsets<1>& /*at*/, std::int64_t matrix) const {
    addresses[matrix] = first + matrix * bytes;
  }

  std::byte** addresses;
  std::byte* first;
  std::int64_t bytes;
};

}  // namespace

void* helpers::addresses_of(Cuda launch, const Stack& matrices) {
  auto* const addresses = launch->scratch<std::byte*>(matrices.count);
  visit_all(launch, counted_loop(matrices.count),
            WriteAddress{addresses, static_cast<std::byte*>(matrices.data), matrices.stride * size_of(matrices.dtype)});
  return static_cast<void*>(addresses);
}

void helpers::screen(Cuda launch, const Operand& matrices, Part part, const Operand& statuses, Status if_not_finite,
                     Status if_zero) {
  solving::screen(launch, matrices, part, statuses, if_not_finite, if_zero);
}

void helpers::keep_part(Cuda launch, const Operand& matrices, Part part) {
  solving::screen(launch, matrices, part, {}, kGood, kGood);
}

void helpers::note_failures(Cuda launch, const Operand& statuses, const int* info, Status failure) {
  solving::note_failures(launch, statuses, info, failure);
}

void helpers::multiply_pivots(Cuda launch, const Job& job, const Stack& lu, const int* pivots) {
  solving::multiply_pivots(launch, job, lu, pivots);
}

void helpers::divide_rows(Cuda launch, const Operand& x, const Operand& s, double cutoff) {
  solving::divide_rows(launch, x, s, cutoff);
}

void helpers::conclude(Cuda launch, std::span<const Operand> results, const Operand& of_a, const Operand& of_b,
                       bool check) {
  solving::conclude(launch, results, of_a, of_b, check);
}

}  // namespace ndops::detail
