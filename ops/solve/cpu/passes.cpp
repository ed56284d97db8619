// Compiles ../passes.hpp for the CPU.
#include "ops/solve/passes.hpp"

namespace ndops::detail {

using namespace solving;

void helpers::screen(Cpu launch, const Operand& matrices, Part part, const Operand& statuses, Status if_not_finite,
                     Status if_zero) {
  solving::screen(launch, matrices, part, statuses, if_not_finite, if_zero);
}

void helpers::keep_part(Cpu launch, const Operand& matrices, Part part) {
  solving::screen(launch, matrices, part, {}, kGood, kGood);
}

void helpers::note_failures(Cpu launch, const Operand& statuses, const int* info, Status failure) {
  solving::note_failures(launch, statuses, info, failure);
}

void helpers::multiply_pivots(Cpu launch, const Job& job, const Stack& lu, const int* pivots) {
  solving::multiply_pivots(launch, job, lu, pivots);
}

void helpers::divide_rows(Cpu launch, const Operand& x, const Operand& s, double cutoff) {
  solving::divide_rows(launch, x, s, cutoff);
}

void helpers::conclude(Cpu launch, std::span<const Operand> results, const Operand& of_a, const Operand& of_b,
                       bool check) {
  solving::conclude(launch, results, of_a, of_b, check);
}

}  // namespace ndops::detail
