// The table of cases for each op, which sweep.cpp runs over dtypes, layouts, backends and ways of calling.
#pragma once

#include <algorithm>
#include <cmath>
#include <ndops/ndops.hpp>
#include <optional>
#include <typeindex>
#include <utility>

#include "tests/support/data.hpp"

namespace tests {

/// Reads a case's attributes, for its reference and its typed call.
class Settings {
 public:
  explicit Settings(const nd::Attributes& attributes) : attributes_(attributes) {}

  std::int64_t integer(const std::string& name, std::int64_t otherwise = 0) const;
  bool flag(const std::string& name, bool otherwise = false) const { return integer(name, otherwise ? 1 : 0) != 0; }
  std::int64_t axis() const { return integer("axis", -1); }
  nd::Scalar scalar(const std::string& name) const { return *find(name)->number(); }
  Number number(const std::string& name, Number otherwise = 0) const;
  nd::Scalar scalar(const std::string& name, nd::Scalar otherwise) const {
    return find(name) != nullptr ? scalar(name) : otherwise;
  }
  /// An enum, by its name.
  template <class Enum>
  Enum choice(const std::string& name, Enum otherwise) const {
    if (find(name) == nullptr) return otherwise;
    const auto names = option_names(otherwise);
    return static_cast<Enum>(std::ranges::find(names, *find(name)->word()) - names.begin());
  }
  template <class T>
  std::optional<T> optional(const std::string& name) const {
    return find(name) != nullptr ? std::optional(static_cast<T>(number(name))) : std::nullopt;
  }
  double real(const std::string& name, double otherwise = 0) const {
    return optional<double>(name).value_or(otherwise);
  }
  std::optional<Extents> list(const std::string& name) const;
  std::optional<DType> dtype(const std::string& name = "dtype") const;
  DType index_dtype() const { return dtype("index_dtype").value_or(DType::int64); }
  nd::Axes axes() const;
  /// Counted from the front, in the order given.
  Extents axes_of(int rank) const;
  const nd::Attribute* find(const std::string& name) const;

 private:
  const nd::Attributes& attributes_;
};

/// A call on random inputs of these shapes. An op that needs an output takes its shape last.
struct Sample {
  std::vector<Extents> shapes;
  nd::Attributes attributes;
  /// For the inputs after the first; by default the same as its.
  std::optional<DType> other_dtype;
  /// For inputs of indices, offsets and boxes.
  std::int64_t bound = 1;
  /// If not empty, it replaces the op's.
  std::vector<Data> data;
};
using Samples = std::vector<Sample>;

struct KnownAnswer {
  Tensors inputs;
  nd::Attributes attributes;
  Tensors outputs;
};

struct Refusal {
  Tensors inputs;
  nd::Attributes attributes;
  std::type_index error;
  /// What the message must hold, besides the op's name.
  std::vector<std::string> words;
};

struct OpCases {
  std::string op;
  std::function<Tensors(const Tensors&, const Settings&)> reference;
  std::function<nd::Arrays(const nd::Arrays&, const Settings&, const nd::Call&)> typed;
  /// For each input; the last serves any more.
  std::vector<Data> data{Data::awkward};
  Tolerance tolerance;
  /// Whether the op refuses bool for all its inputs at once.
  bool needs_numbers = false;
  /// An attribute without which the op waits for the GPU. The first sample of each list has it.
  const char* waits_without = nullptr;
  /// Each runs in every dtype and layout.
  Samples samples;
  /// On both sides of each switch between kernels. Each runs in every element width, densely and in one other layout.
  Samples large;
  std::vector<KnownAnswer> known;
  std::vector<Refusal> refusals;
};

std::vector<OpCases> attention_cases();
std::vector<OpCases> composed_cases();
std::vector<OpCases> copy_cases();
std::vector<OpCases> create_cases();
std::vector<OpCases> diagonal_cases();
std::vector<OpCases> elementwise_cases();
std::vector<OpCases> group_cases();
std::vector<OpCases> image_cases();
std::vector<OpCases> index_cases();
std::vector<OpCases> join_cases();
std::vector<OpCases> layer_cases();
std::vector<OpCases> lookup_cases();
std::vector<OpCases> matrix_cases();
std::vector<OpCases> pick_cases();
std::vector<OpCases> ragged_cases();
std::vector<OpCases> random_cases();
std::vector<OpCases> reduce_cases();
std::vector<OpCases> scan_cases();
std::vector<OpCases> search_cases();
std::vector<OpCases> solve_cases();
std::vector<OpCases> sort_cases();
std::vector<OpCases> statistic_cases();
std::vector<OpCases> view_cases();
const std::vector<OpCases>& all_cases();
const OpCases& cases_of(const std::string& op);

inline Tensor tensor(DType dtype, const std::vector<Number>& values, const std::optional<Extents>& shape = {}) {
  return {dtype, shape.value_or(Extents{std::ssize(values)}), values};
}
inline Tensor floats(const std::vector<Number>& values, const std::optional<Extents>& shape = {}) {
  return tensor(DType::float32, values, shape);
}
inline Tensor longs(const std::vector<Number>& values, const std::optional<Extents>& shape = {}) {
  return tensor(DType::int64, values, shape);
}
inline Tensor blank(const Extents& shape, DType dtype = DType::float32) { return Tensor::zeros(dtype, shape); }

/// Small shapes with an axis of each: empty ones, rank 16, and every position of the axis.
Samples along_axes(const nd::Attributes& more = {});
/// [outer, n, inner] of about `size` elements, for n and inner from tiny to large.
std::vector<Extents> slice_shapes(std::int64_t size);
/// The same for ops with `axes`, and large shapes for them: every `stride`th of the slice shapes.
Samples over_axes();
Samples large_reductions(std::size_t stride);
Samples joined(const std::vector<Samples>& lists);
/// What every op with an `axis` refuses.
std::vector<Refusal> bad_axes(int inputs = 1, const nd::Attributes& more = {});

}  // namespace tests
