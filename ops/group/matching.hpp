// Finds where values first occur among keys, through a hash table that both backends share.
//
// The table has linear probing, and is at most half full. A slot is one word, so that one atomic fills it: some bits of
// the key's hash, above the complement of its position. So a probe reads a key only if those bits agree, and of equal
// keys an atomic maximum keeps the first. Which slot a key gets depends on timing, but no result does.
#pragma once

#include "ops/element/access.hpp"
#include "ops/element/exact.hpp"
#include "ops/engine/atomics.hpp"
#include "ops/engine/copy.hpp"
#include "ops/engine/visit.hpp"
#include "ops/group/helpers.hpp"

namespace ndops::detail::grouping {

/// An element as a word that is the same for equal numbers. Without `exists`, no key can equal it.
struct Canonical {
  std::uint64_t word;
  bool exists;
};

template <class To, class From>
NDOPS_HOST_DEVICE Canonical canonical_as(From value) {
  const To converted = convert<To>(value) + To{0};  // which makes -0 into +0
  return {std::bit_cast<std::uint64_t>(converted), compare_exactly(converted, value) == Ordering::equal};
}

/// `domain` is the widest dtype of the keys' kind.
NDOPS_HOST_DEVICE Canonical canonical(const void* data, DType dtype, std::int64_t offset, DType domain) {
  const auto in_domain = [&](auto value) {
    if (domain == DType::int64) return canonical_as<std::int64_t>(value);
    return domain == DType::float64 ? canonical_as<double>(value) : canonical_as<std::uint64_t>(value);
  };
  if (is_floating(dtype)) return in_domain(load_value<double>(data, dtype, offset));
  const auto bits = load_value<std::uint64_t>(data, dtype, offset);
  return dtype == DType::uint64 ? in_domain(bits) : in_domain(static_cast<std::int64_t>(bits));
}

class PositionTable {
 public:
  using Slot = unsigned long long;

  /// `keys` is a vector.
  template <class Backend>
  PositionTable(Backend launch, const Operand& keys)
      : keys_(keys.data),
        dtype_(keys.dtype),
        domain_(widest_dtype(keys.dtype)),
        stride_(keys.layout.stride(0)),
        capacity_(kSlotsPerKey * std::min<std::uint64_t>(keys.size(), all_bits(keys.dtype)) + kSpareSlots),
        position_mask_((Slot{1} << ceil_log2(keys.size() + 1)) - 1) {
    const Operand table = launch->scratch(DType::uint64, {static_cast<std::int64_t>(capacity_)});
    helpers::fill_bits(launch, table, 0);
    slots_ = table.as<Slot>();
  }

  NDOPS_HOST_DEVICE void insert(std::int64_t position) const {
    const Canonical key = key_at(position);
    if (!key.exists) return;
    const std::uint64_t hash = hash_of(key.word);
    const Slot own = mark_of(hash) | (position_mask_ - position);
    for (std::uint64_t at = home_of(hash);; at = after(at)) {
      Slot slot = peek(slots_ + at);
      if (slot == 0) slot = compare_and_swap(slots_ + at, Slot{0}, own);
      if (slot == 0) return;
      if (holds(slot, hash, key.word)) return raise_to(slots_ + at, own);
    }
  }

  /// The position of the first key that equals an element, or -1.
  NDOPS_HOST_DEVICE std::int64_t find(const void* data, DType dtype, std::int64_t offset) const {
    const Canonical query = canonical(data, dtype, offset, domain_);
    if (!query.exists) return -1;
    const std::uint64_t hash = hash_of(query.word);
    for (std::uint64_t at = home_of(hash);; at = after(at)) {
      const Slot slot = slots_[at];
      if (slot == 0) return -1;
      if (holds(slot, hash, query.word)) return position_in(slot);
    }
  }

 private:
  /// A small table is emptier, which costs little and shortens its probes.
  static constexpr std::uint64_t kSlotsPerKey = 2, kSpareSlots = 1024;

  /// SplitMix64's finaliser.
  NDOPS_HOST_DEVICE static std::uint64_t hash_of(std::uint64_t word) {
    word = (word ^ word >> 30) * 0xBF58476D1CE4E5B9;
    word = (word ^ word >> 27) * 0x94D049BB133111EB;
    return word ^ word >> 31;
  }
  NDOPS_HOST_DEVICE std::uint64_t home_of(std::uint64_t hash) const {
    return static_cast<std::uint64_t>(static_cast<unsigned __int128>(hash) * capacity_ >> 64);
  }
  NDOPS_HOST_DEVICE std::uint64_t after(std::uint64_t at) const { return at + 1 < capacity_ ? at + 1 : 0; }
  /// The hash's low bits, since its high ones chose the slot.
  NDOPS_HOST_DEVICE Slot mark_of(std::uint64_t hash) const { return hash * (position_mask_ + 1); }
  NDOPS_HOST_DEVICE std::int64_t position_in(Slot slot) const {
    return static_cast<std::int64_t>(~slot & position_mask_);
  }
  NDOPS_HOST_DEVICE Canonical key_at(std::int64_t position) const {
    return canonical(keys_, dtype_, position * stride_, domain_);
  }
  NDOPS_HOST_DEVICE bool holds(Slot slot, std::uint64_t hash, std::uint64_t word) const {
    return (slot & ~position_mask_) == mark_of(hash) && key_at(position_in(slot)).word == word;
  }

  const void* keys_;
  DType dtype_, domain_;
  std::int64_t stride_;
  std::uint64_t capacity_;
  Slot position_mask_, *slots_;
};

struct InsertKey {
  NDOPS_HOST_DEVICE void operator()(const Offsets<1>& /*at*/, std::int64_t position) const { table.insert(position); }
  PositionTable table;
};

struct FindQuery {
  NDOPS_HOST_DEVICE void operator()(const Offsets<2>& at, std::int64_t /*number*/) const {
    const std::int64_t position = table.find(queries, dtype, at[1]);
    if (is_bool) static_cast<bool*>(out)[at[0]] = position >= 0;
    else static_cast<std::int64_t*>(out)[at[0]] = position;
  }

  PositionTable table;
  const void* queries;
  DType dtype;
  void* out;
  bool is_bool;
};

template <class Backend>
PositionTable table_of(Backend launch, const Operand& keys) {
  const PositionTable table(launch, keys);
  visit_all(launch, counted_loop(keys.size()), InsertKey{table});
  return table;
}

template <class Backend>
void find_all(Backend launch, const Operand& out, const PositionTable& table, const Operand& queries) {
  visit_all(launch, loop_over(out.layout, queries.layout).in_memory_order(0),
            FindQuery{table, queries.data, queries.dtype, out.data, out.dtype == DType::boolean});
}

}  // namespace ndops::detail::grouping
