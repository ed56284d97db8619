#include <ndops/type_switch.hpp>

#include "ops/common/key_codec.hpp"
#include "ops/sort/lanes.hpp"

namespace ndops {
namespace {

/// Sorts one lane after another, through scratch memory, so the outputs may be the inputs.
class LaneSorter {
 public:
  LaneSorter(Cpu on, const SortJob& job, const LoopAxis<4>& lane)
      : job_(job),
        lane_(lane),
        codec_(job.keys.dtype, job.descending),
        words_(on->scratch<std::uint64_t>(lane.extent)),
        entries_(on->scratch<Entry>(job.sorted_values != nullptr ? lane.extent : 0)) {}

  void operator()(const Offsets<4>& start) const {
    if (job_.sorted_values == nullptr) {
      read(kKeys, start, [&](std::int64_t i, std::uint64_t bits) { words_[i] = codec_.encode(bits); });
      std::sort(words_, words_ + lane_.extent);
      return write(kSortedKeys, start, [&](std::int64_t i) { return codec_.decode(words_[i]); });
    }
    read(kKeys, start, [&](std::int64_t i, std::uint64_t bits) { entries_[i] = {codec_.rank(bits), i}; });
    std::nth_element(entries_, entries_ + job_.kept(), entries_ + lane_.extent);
    std::sort(entries_, entries_ + job_.kept());
    if (job_.sorted_keys != nullptr) permute(kSortedKeys, kKeys, start);
    if (job_.values != nullptr) permute(kSortedValues, kValues, start);
    else write(kSortedValues, start, [&](std::int64_t i) { return entries_[i].position; });
  }

 private:
  struct Entry {
    std::uint64_t rank;
    std::int64_t position;
    auto operator<=>(const Entry&) const = default;
  };

  void permute(SortOperand to, SortOperand from, const Offsets<4>& start) const {
    read(from, start, [&](std::int64_t i, std::uint64_t bits) { words_[i] = bits; });
    write(to, start, [&](std::int64_t i) { return words_[entries_[i].position]; });
  }

  template <class Take>
  void read(SortOperand k, const Offsets<4>& start, Take take) const {
    const Operand& from = *operand_of(job_, k);
    switch_width(from.dtype, [&]<class T>(T) {
      for (std::int64_t i = 0; i < lane_.extent; ++i) take(i, from.as<T>()[start[k] + i * lane_.strides[k]]);
    });
  }

  template <class Give>
  void write(SortOperand k, const Offsets<4>& start, Give give) const {
    const Operand& to = *operand_of(job_, k);
    const std::int64_t kept = job_.kept();
    switch_width(to.dtype, [&]<class T>(T) {
      for (std::int64_t i = 0; i < kept; ++i) to.as<T>()[start[k] + i * lane_.strides[k]] = static_cast<T>(give(i));
    });
  }

  const SortJob& job_;
  LoopAxis<4> lane_;
  KeyCodec<std::uint64_t> codec_;
  std::uint64_t* words_;
  Entry* entries_;
};

}  // namespace

void helpers::sort(Cpu on, const SortJob& job) {
  const SortLanes lanes(job);
  lanes.starts.in_memory_order(kKeys).for_each(LaneSorter(on, job, lanes.lane));
}

}  // namespace ndops
