#pragma once

#include <map>
#include <ndops/ndarray.hpp>
#include <utility>

namespace NDOPS_API ndops {

/// Arrays by name. Unlike a plain map, it never makes up an array for a name that it lacks: reading one throws
/// ArgumentError, with the nearest name that it has.
class NamedArrays : public std::map<std::string, NDArray> {
 public:
  class Entry;

  using map::map;
  /// From a standard map.
  NamedArrays(map arrays);

  /// The array of that name.
  const NDArray& at(const std::string& name) const;
  /// The same, as a reference that can be rebound.
  NDArray& at(const std::string& name) { return const_cast<NDArray&>(std::as_const(*this).at(name)); }
  /// The same as `at`.
  const NDArray& operator[](const std::string& name) const { return at(name); }
  /// The same, and `arrays[name] = x` adds or replaces one.
  Entry operator[](const std::string& name);
};

/// What a subscript of NamedArrays gives. If the name is missing, any use but assigning to the subscript throws.
class NamedArrays::Entry : public NDArray {
 public:
  Entry(const Entry&) = default;
  ~Entry() = default;

  // NOLINTBEGIN(misc-unconventional-assign-operator, bugprone-unhandled-self-assignment): it stands for a reference
  NDArray& operator=(const NDArray& array) &&;
  NDArray& operator=(const Entry& entry) && { return std::move(*this) = static_cast<const NDArray&>(entry); }
  /// A variable that holds an Entry is a handle like any other, so this leaves the NamedArrays as it is.
  NDArray& operator=(const NDArray& array) & { return NDArray::operator=(array); }
  NDArray& operator=(const Entry& entry) & { return NDArray::operator=(entry); }
  // NOLINTEND(misc-unconventional-assign-operator, bugprone-unhandled-self-assignment)

 private:
  friend class NamedArrays;
  Entry(NDArray array, NamedArrays& owner, std::string name)
      : NDArray(std::move(array)), owner_(&owner), name_(std::move(name)) {}

  NamedArrays* owner_;
  std::string name_;
};

}  // namespace NDOPS_API ndops
