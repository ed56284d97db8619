#include <ndops/named_arrays.hpp>

#include "shape/fail.hpp"
#include "shape/suggest.hpp"
#include "src/array/missing_name.hpp"

namespace ndops {

using namespace detail;

namespace {

/// Adding a name passes through here too, so its cost must not grow with the number of arrays.
constexpr std::size_t kMaxNeighbours = 64;

detail::MissingName missing_name(const NamedArrays& arrays, const std::string& name, std::size_t neighbours) {
  auto first = arrays.lower_bound(name), last = first;
  detail::MissingName missing{name, {}, arrays.size()};
  for (std::size_t count = 0; count < std::min(neighbours, arrays.size()); ++count) {
    if (last != arrays.end() && (count % 2 == 0 || first == arrays.begin())) ++last;
    else --first;
  }
  for (; first != last; ++first) missing.neighbours.push_back(first->first);
  return missing;
}

}  // namespace

void detail::MissingName::throw_error() const {
  const std::vector<std::string_view> known(neighbours.begin(), neighbours.end());
  if (known.empty()) fail<ArgumentError>("there is no array '{}', nor any other", name);
  fail<ArgumentError>("there is no array '{}' among the {}; the nearest is '{}'", name, array_count,
                      nearest(name, known));
}

NamedArrays::NamedArrays(map arrays) : map(std::move(arrays)) {}

// NOLINTNEXTLINE(misc-unconventional-assign-operator): it stands for a reference
NDArray& NamedArrays::Entry::operator=(const NDArray& array) && {
  static_cast<void>(array.buffer());  // which throws if that is a missing entry too
  return owner_->insert_or_assign(name_, array).first->second;
}

const NDArray& NamedArrays::at(const std::string& name) const {
  const auto found = find(name);
  if (found == end()) missing_name(*this, name, size()).throw_error();
  return found->second;
}

NamedArrays::Entry NamedArrays::operator[](const std::string& name) {
  if (const auto found = find(name); found != end()) return {found->second, *this, name};
  const std::shared_ptr<detail::Buffer> nothing(static_cast<detail::Buffer*>(nullptr),
                                                missing_name(*this, name, kMaxNeighbours));
  return {NDArray(nothing, {}, DType::float32, 0), *this, name};
}

}  // namespace ndops
