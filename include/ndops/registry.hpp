#pragma once

#include <ndops/attribute.hpp>
#include <ndops/call.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace NDOPS_API ndops {

/// Runs an op by its name or a synonym: `execute("clip", {x, 0, 1})`, `execute("sum", {x}, {{"axes", 0}})`.
Arrays execute(std::string_view op, Arguments inputs, const Attributes& attributes = {}, const Call& call = {});

/// The dtypes that an input accepts.
class DTypeSet {
 public:
  /// These dtypes.
  constexpr DTypeSet(std::initializer_list<DType> dtypes) {
    for (const DType dtype : dtypes) bits_ |= 1U << static_cast<int>(dtype);
  }
  /// int8 to uint64.
  static constexpr DTypeSet integers() { return where(is_integer); }
  /// float16 to float64.
  static constexpr DTypeSet floats() { return where(is_floating); }
  /// Those, and bool.
  static constexpr DTypeSet reals() { return where(is_real); }
  /// complex64 and complex128.
  static constexpr DTypeSet complexes() { return where(is_complex); }
  /// Every dtype.
  static constexpr DTypeSet all() { return where(detail::is_dtype); }

  /// Whether the dtype is in the set.
  constexpr bool contains(DType dtype) const { return (bits_ >> static_cast<int>(dtype) & 1) != 0; }
  /// The union.
  friend constexpr DTypeSet operator|(DTypeSet a, DTypeSet b) {
    a.bits_ |= b.bits_;
    return a;
  }
  friend bool operator==(DTypeSet, DTypeSet) = default;

 private:
  static constexpr DTypeSet where(bool (*test)(DType)) {
    DTypeSet set{};
    for (const DType dtype : kDTypes) set = test(dtype) ? set | DTypeSet{dtype} : set;
    return set;
  }

  unsigned bits_ = 0;
};

/// The set in words.
std::string to_string(DTypeSet dtypes);

/// How many arrays an input takes. Only an op's last input may take `one_or_more`.
enum class InputCount : std::uint8_t { one, optional, one_or_more };

struct InputInfo {
  std::string name;
  DTypeSet dtypes = DTypeSet::reals();
  InputCount count = InputCount::one;
};

struct OptionInfo {
  std::string name;
  std::string type;
  std::string doc;
  bool required = false;
  /// Empty if the option is required, or if its default depends on the inputs.
  std::string default_value;
  /// The words that it may be, if it is an enum or a dtype.
  std::vector<std::string> choices{};
};

/// What an op's declaration says of it.
struct OpInfo {
  std::string name;
  std::vector<std::string> synonyms;
  std::string doc;
  std::vector<InputInfo> inputs;
  std::vector<std::string> outputs;
  std::vector<OptionInfo> options;
  /// Whether it can only write to an array that the caller supplies.
  bool needs_out = false;
  /// Whether its one output stands for any number of arrays.
  bool output_repeats = false;
  /// Whether it waits for the GPU, which keeps it out of graphs.
  bool waits = false;
};

/// The registered ops' names, sorted, without synonyms.
std::vector<std::string> list_ops();
/// An op's description. Throws, with the nearest name, if there is no such op.
const OpInfo& describe(std::string_view op);
/// "top_k(x; k, axis=-1, ...) -> values, indices".
std::string signature(const OpInfo& op);

}  // namespace NDOPS_API ndops
