// Onesweep (Adinets and Merrill, 2022): a least-significant-digit radix sort, here of many long rows at once.
//
// 1. One kernel, in onesweep_histogram.cuh, reads the keys and makes a histogram of every digit.
// 2. Each digit then takes one pass, in onesweep_pass.cuh, which reads and writes the data once.
//
// Integers in a narrow range take fewer passes (onesweep_survey.cuh), and rows that are in order take none
// (in_order.cu).
#include "ops/engine/copy.hpp"
#include "ops/sort/cuda/onesweep.cuh"
#include "ops/sort/cuda/onesweep_histogram.cuh"
#include "ops/sort/cuda/onesweep_pass.cuh"

namespace ndops::detail::sorting {
namespace {

using namespace onesweep;

/// The padding of a row's last tile is counted too.
bool counts_fit_32_bits(const RowSort& job) {
  return job.length + kLargeTileThreads * kItemsPerThread<unsigned> <= Status<unsigned>::kCountMask;
}

/// Calls `f<Word, Value, Ties, Count>(least, most)` for each kind of pass that the job may need. That kind serves the
/// schedules that have from `least` to `most` passes. The kind with the widest items comes last.
template <class F>
void for_each_kind_of_pass(const RowSort& job, F f) {
  using Narrow = std::uint32_t;
  const int width = job.keys.width;
  const bool fits = counts_fit_32_bits(job);
  // 64-bit integers whose range fits 32 bits move as 32-bit words.
  const bool narrows =
      width == 8 && !is_floating(job.dtype) && job.rows * job.length >= kMinNarrowedSize && job.values.width <= 4;
  int served = 0;
  if (fits && (narrows || (width <= 4 && job.values.width <= 4))) {
    served = std::min(width, 4);
    if (!job.sorted_values) f.template operator()<Narrow, void, false, unsigned>(1, served);
    else if (is_floating(job.dtype) && job.sorted_keys)
      f.template operator()<Narrow, Narrow, true, unsigned>(1, served);
    else f.template operator()<Narrow, Narrow, false, unsigned>(1, served);
  }
  if (served == width) return;
  // The kernel with 64-bit values, which merges ties as it goes, is right for any pairs, so the rarer ones share it.
  const auto with_counts = [&]<class Word, class Count>(Word, Count) {
    if (!job.sorted_values) f.template operator()<Word, void, false, Count>(served + 1, width);
    else f.template operator()<Word, std::uint64_t, true, Count>(served + 1, width);
  };
  switch_word(job.dtype, [&](auto word) { fits ? with_counts(word, 0U) : with_counts(word, 0ULL); });
}

/// Room for the items between two passes, other than the last two. The last pass reads scratch memory, so a dense
/// output can serve.
void* second_buffer(Cuda launch, const RowSort& job, int item_bytes) {
  for (const Rows& out : {job.sorted_keys, job.sorted_values}) {
    if (out.width == item_bytes && job.kept == job.length && out.pitch == job.length) return out.data;
  }
  return launch->scratch<std::byte>(job.rows * job.length * item_bytes);
}

template <class Item>
int threads_for(const RowSort& job) {
  constexpr int kStaticSharedBytes = 4 << 10;
  const bool fits = shared_bytes_for<Item>(kLargeTileThreads) + kStaticSharedBytes <= device_limits().shared_bytes;
  return fits && sizeof(Item) > 4 && job.length >= kMinLargeTileLength ? kLargeTileThreads : kDigits;
}

template <class Item>
std::int64_t tiles_per_row(const RowSort& job) {
  return ceil_div(job.length, threads_for<Item>(job) * kItemsPerThread<Item>);
}

/// With a single pass, a tile could write what another has yet to read.
Rows apart_from(Cuda launch, const RowSort& job, const Rows& in, const Rows& out) {
  if (!in || in.data != out.data) return in;
  const Rows copy{launch->scratch<std::byte>(job.rows * job.length * in.width), job.length, in.width};
  const auto as_operand = [&](const Rows& rows) {
    return Operand{{DType::uint8, {{job.rows, job.length * in.width}, {rows.pitch * in.width, 1}}}, rows.data};
  };
  helpers::copy(launch, as_operand(copy), as_operand(in));
  return copy;
}

}  // namespace

Onesweep::Onesweep(Cuda launch, const RowSort& job, std::int64_t spare_items, std::int64_t table_bytes)
    : launch_(launch), job_(job) {
  const int width = job.keys.width;
  if (width == 1) {
    job_.keys = apart_from(launch, job, job.keys, job.sorted_keys);
    job_.values = apart_from(launch, job, job.values, job.sorted_values);
  }
  int item_bytes = 0, count_bytes = 0;
  for_each_kind_of_pass(job, [&]<class Word, class Value, bool, class Count>(int, int) {
    using Item = KeyValue<Word, Value>;
    item_bytes = sizeof(Item);
    count_bytes = sizeof(Count);
    status_bytes_ = std::max(status_bytes_, job.rows * tiles_per_row<Item>(job) * kDigits * count_bytes);
  });
  if (width > 1) memory_.buffers[0] = launch->scratch<std::byte>((job.rows * job.length + spare_items) * item_bytes);
  if (width > 2) memory_.buffers[1] = second_buffer(launch, job, item_bytes);
  memory_.tables = launch->scratch<std::byte>(std::max(status_bytes_, table_bytes));
  const std::int64_t survey_words = (std::int64_t{sizeof(Survey)} + (1 + job.rows * width) * kDigits * count_bytes) / 4;
  memory_.survey = reinterpret_cast<Survey*>(zeroed_scratch<unsigned>(launch, survey_words));
  memory_.survey_words = static_cast<int>(survey_words);

  // The first pass must not write an input. It writes the outputs if it is alone, and the second buffer if the number
  // of passes is odd.
  const auto is_input = [&](const void* data) { return data && (data == job_.keys.data || data == job_.values.data); };
  const bool in_place = is_input(job.sorted_keys.data) || is_input(job.sorted_values.data);
  scheduler_ = {.least_passes = is_floating(job.dtype) ? width
                                : in_place             ? 2
                                                       : 1,
                .most_passes = width,
                .only_even = is_input(memory_.buffers[1]),
                .spare_bits = 8 * std::max(4 - width, 0)};
}

void Onesweep::survey(int most_passes) const {
  if (job_.rows * job_.length < kMinOrderCheckSize) return count(most_passes, nullptr);
  copy_if_in_order(launch_, job_, &memory_.survey->out_of_order);
  if (scheduler_.least_passes <= most_passes) count(most_passes, &memory_.survey->out_of_order);
}

void Onesweep::count(int most_passes, const unsigned* only_if) const {
  const std::int64_t even_share = job_.rows * job_.length / (4 * device_limits().multiprocessors);
  const auto chunk =
      static_cast<int>(even_piece(job_.length, std::clamp<std::int64_t>(even_share, 1 << 12, 1 << 15), 1 << 12));
  const std::int64_t chunks = ceil_div(job_.length, chunk), status_packs = status_bytes_ / kPackBytes;
  const auto with_counts = [&]<class Word, class Count>(Word, Count) {
    launch_kernel(launch_, onesweep_histogram<Word, Count>, {chunks * job_.rows, kHistogramThreads},
                  {.job = job_,
                   .codec = {job_.dtype, job_.descending},
                   .chunks = chunks,
                   .chunk_length = chunk,
                   .only_if = only_if,
                   .most_passes = most_passes,
                   .scheduler = scheduler_,
                   .survey = memory_.survey,
                   .totals = counts<Count>() + kDigits,
                   .statuses = reinterpret_cast<uint4*>(memory_.tables),
                   .status_packs = status_packs,
                   .status_share = static_cast<int>(ceil_div(status_packs, chunks * job_.rows))});
  };
  switch_word(job_.dtype,
              [&](auto word) { counts_fit_32_bits(job_) ? with_counts(word, 0U) : with_counts(word, 0ULL); });
}

template <class Word, class Value, bool Ties, class Count>
void Onesweep::run_passes(int least, int most) const {
  using Item = KeyValue<Word, Value>;
  const int width = job_.keys.width, threads = threads_for<Item>(job_);
  const bool narrowed = width > int{sizeof(Word)};
  const std::int64_t tiles = tiles_per_row<Item>(job_);
  // Blocks take tiles in turn, so that a pass that is not needed has few to launch.
  const std::int64_t blocks =
      std::min<std::int64_t>(tiles * job_.rows, device_limits().multiprocessors * (2 * kLargeTileThreads / threads));
  for (int p = 0; p < most; ++p) {
    launch_kernel(
        launch_, onesweep_pass<Word, Value, Ties, Count>, {blocks, threads, shared_bytes_for<Item>(threads)},
        {.job = job_,
         .codec = {narrowed ? DType::uint32 : job_.dtype, job_.descending},
         .wide_codec = narrowed ? KeyCodec<std::uint64_t>(job_.dtype, job_.descending) : KeyCodec<std::uint64_t>(),
         .index = p,
         .least_passes = std::max(least, p + 1),
         .most_passes = most,
         .scheduler = scheduler_,
         .survey = memory_.survey,
         .buffers = {memory_.buffers[0], memory_.buffers[1]},
         .shift = scheduler_.spare_bits + p * kDigitBits,
         .tiles_per_row = tiles,
         .tiles = static_cast<unsigned>(tiles * job_.rows),
         .totals = counts<Count>() + (1 + p) * kDigits,
         .totals_pitch = width * kDigits,
         .ticket = reinterpret_cast<unsigned*>(counts<Count>() + (narrowed ? width : 0) + p),
         .statuses = reinterpret_cast<Count*>(memory_.tables),
         .total_flag = Status<Count>::running_total(p)});
  }
}

void Onesweep::run_passes() const {
  for_each_kind_of_pass(job_, [&]<class Word, class Value, bool Ties, class Count>(int least, int most) {
    run_passes<Word, Value, Ties, Count>(least, most);
  });
}

void sort_by_onesweep(Cuda launch, const RowSort& job) {
  const Onesweep sort(launch, job);
  sort.survey(job.keys.width);
  sort.run_passes();
}

}  // namespace ndops::detail::sorting
