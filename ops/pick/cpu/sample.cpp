// The passes of ../sampling.hpp, with a thread for each row.
#include <ndops/type_switch.hpp>
#include <numeric>

#include "ops/engine/cpu/vectorised.hpp"
#include "ops/engine/cpu/visit.hpp"
#include "ops/pick/sampling.hpp"

namespace ndops::detail {
namespace {

using namespace picking;

template <class T>
class RowPasses {
 public:
  using Word = typename Sampler<T>::Word;

  RowPasses(const Sampler<T>& sampler, std::int64_t row)
      : sampler_(sampler), row_(sampler.logits + row * sampler.pitch, sampler.length) {}

  double find_best() {
    Word lowest = 0;
    vectorised([sampler = sampler_, row = row_, result = &lowest] {
      Word key = ~Word{0};
      for (const auto bits : row) key = std::min(key, sampler.key_of(bits));
      *result = key;
    });
    return best_ = sampler_.logit_of(lowest);
  }

  void weigh(bool is_top, Level<Word> level) {
    Mass* masses = histogram(is_top);
    std::fill_n(masses, kDigits, 0);
    const Sampler<T> sampler = sampler_;  // which no store can alias
    for (const auto bits : row_) {
      if (const Word key = sampler.key_of(bits); level.covers(key))
        masses[level.digit_of(key)] += sampler.weight_of(sampler.value_of(bits), best_);
    }
  }

  Mass find_total() {
    weigh(true, sampler_.top_level());
    return std::accumulate(histogram(true), histogram(true) + kDigits, Mass{0});
  }

  Widened<T> logit_at(Mass& target) { return sampler_.descend(*this, target); }

  Passing choose(bool is_top, Mass target) {
    const Mass* masses = histogram(is_top);
    Passing passing{0, 0};
    while (passing.before + masses[passing.digit] <= target) passing.before += masses[passing.digit++];
    return passing;
  }

  std::int64_t position_of(Widened<T> logit, std::int64_t count) const {
    return std::ranges::find_if(row_, [&](auto bits) { return sampler_.value_of(bits) == logit && count-- == 0; }) -
           row_.begin();
  }

 private:
  Mass* histogram(bool is_top) { return masses_[is_top ? 0 : 1]; }

  const Sampler<T>& sampler_;
  std::span<const typename Sampler<T>::Bits> row_;
  double best_ = 0;
  Mass masses_[2][kDigits];
};

}  // namespace

void helpers::sample(Cpu launch, const SampleJob& job) {
  const std::int64_t rows = job.out.size();
  auto* positions = launch->scratch<std::int64_t>(rows);
  switch_floating(job.logits.dtype, [&]<class T>(T) {
    const Sampler<T> sampler(*launch, job);
    parallel_for(threads_for(rows * (sampler.length + kDigits)), rows, [&](std::int64_t first, std::int64_t last, int) {
      for (std::int64_t row = first; row < last; ++row) {
        RowPasses<T> passes(sampler, row);
        positions[row] = sampler.draw(passes, row);
      }
    });
    if (const std::int64_t bad = std::find(positions, positions + rows, -1) - positions; bad < rows)
      sampler.report(bad);
    throw_if_reported(launch, sampler.report);
    for (std::int64_t row = 0; row < rows; ++row) sampler.write(row, positions[row]);
  });
}

}  // namespace ndops::detail
