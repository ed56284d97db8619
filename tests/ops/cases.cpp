#include "tests/ops/cases.hpp"

#include <algorithm>
#include <numeric>

namespace tests {
namespace {

nd::Attributes with_axis(std::int64_t axis, nd::Attributes attributes) {
  attributes.push_back({"axis", axis});
  return attributes;
}

}  // namespace

const nd::Attribute* Settings::find(const std::string& name) const {
  const auto found = std::ranges::find(attributes_, name, &nd::NamedAttribute::name);
  return found != attributes_.end() ? &found->value : nullptr;
}

std::int64_t Settings::integer(const std::string& name, std::int64_t otherwise) const {
  return find(name) == nullptr ? otherwise
                               : scalar(name).visit([](auto value) { return static_cast<std::int64_t>(value); });
}

Number Settings::number(const std::string& name, Number otherwise) const {
  return find(name) == nullptr ? otherwise : scalar(name).visit([](auto value) { return static_cast<Number>(value); });
}

std::optional<Extents> Settings::list(const std::string& name) const {
  if (find(name) == nullptr) return std::nullopt;
  return find(name)->list() != nullptr ? *find(name)->list() : Extents{integer(name)};
}

std::optional<DType> Settings::dtype(const std::string& name) const {
  return find(name) != nullptr ? std::optional(nd::parse_dtype(*find(name)->word())) : std::nullopt;
}

nd::Axes Settings::axes() const {
  const auto given = list("axes");
  return given ? nd::Axes(*given) : nd::Axes::all();
}

Extents Settings::axes_of(int rank) const {
  Extents all(rank);
  std::iota(all.begin(), all.end(), 0);
  Extents axes = list("axes").value_or(all);
  for (std::int64_t& axis : axes) axis += axis < 0 ? rank : 0;
  return axes;
}

const std::vector<OpCases>& all_cases() {
  static const auto kCases = [] {
    std::vector<OpCases> cases;
    for (const auto family :
         {attention_cases, composed_cases, copy_cases,   create_cases,    diagonal_cases, elementwise_cases,
          group_cases,     image_cases,    index_cases,  join_cases,      layer_cases,    lookup_cases,
          matrix_cases,    pick_cases,     ragged_cases, random_cases,    reduce_cases,   scan_cases,
          search_cases,    solve_cases,    sort_cases,   statistic_cases, view_cases}) {
      std::ranges::move(family(), std::back_inserter(cases));
    }
    return cases;
  }();
  return kCases;
}

const OpCases& cases_of(const std::string& op) { return *std::ranges::find(all_cases(), op, &OpCases::op); }

Samples along_axes(const nd::Attributes& more) {
  const Extents deep{2, 1, 1, 2, 1, 3, 1, 1, 1, 2, 1, 1, 1, 1, 2, 2};
  return {{{{1}}, more},
          {{{37}}, more},
          {{{5, 70}}, with_axis(-1, more)},
          {{{33, 6}}, with_axis(0, more)},
          {{{3, 9, 4}}, with_axis(1, more)},
          {{{4, 1, 3}}, with_axis(-2, more)},
          {{deep}, with_axis(5, more)},
          {{{0}}, more},
          {{{3, 0}}, with_axis(0, more)}};
}

std::vector<Extents> slice_shapes(std::int64_t size) {
  std::vector<Extents> shapes;
  for (const std::int64_t length : {2, 7, 16, 33, 256, 257, 1000, 4097, 20000}) {
    for (const std::int64_t inner : {1, 3, 16, 100, 1000, 4100}) {
      if (length * inner <= 2 * size) shapes.push_back({size / (length * inner) + 1, length, inner});
    }
  }
  return shapes;
}

Samples over_axes() {
  return {{{{}}},
          {{{70}}},
          {{{5, 6, 7}}},
          {{{5, 40}}, {{"axes", -1}}},
          {{{19, 6}}, {{"axes", 0}}},
          {{{4, 5, 6}}, {{"axes", {2, 0}}}},
          {{{3, 4, 5, 2}}, {{"axes", {1, 2}}}},
          {{{4, 5}}, {{"axes", nd::Axes::none()}}},
          {{{0, 3}}, {{"axes", 1}}}};
}

Samples large_reductions(std::size_t stride) {
  Samples samples{{{{600001}}},
                  {{{300, 700}}},
                  {{{70000, 3}}, {{"axes", 1}}},
                  {{{900, 77}}, {{"axes", 1}}},
                  {{{3, 2, 70001}}, {{"axes", 1}}},
                  {{{700, 2, 100}}, {{"axes", 1}}},
                  {{{40, 3, 2, 900}}, {{"axes", 1}}},
                  {{{30, 9, 400}}, {{"axes", {0, 2}}}},
                  {{{400, 9, 3, 5}}, {{"axes", {0, 2}}}},
                  {{{6, 5, 40, 50}}, {{"axes", {2, 3}}}}};
  const std::vector<Extents> shapes = slice_shapes(30000);
  for (std::size_t i = 0; i < shapes.size(); i += stride) samples.push_back({{shapes[i]}, {{"axes", 1}}});
  return samples;
}

Samples joined(const std::vector<Samples>& lists) {
  Samples all;
  for (const Samples& list : lists) all.insert(all.end(), list.begin(), list.end());
  return all;
}

std::vector<Refusal> bad_axes(int inputs, const nd::Attributes& more) {
  return {{Tensors(inputs, blank({2, 3})), with_axis(2, more), typeid(nd::AxisError), {"'axis'", "2"}},
          {Tensors(inputs, blank({2, 3})), with_axis(-3, more), typeid(nd::AxisError), {"'axis'", "-3"}},
          {Tensors(inputs, blank({0})), with_axis(7, more), typeid(nd::AxisError), {"'axis'", "7"}},
          {Tensors(inputs, blank({})), more, typeid(nd::AxisError), {"'axis'", "rank"}}};
}

}  // namespace tests
