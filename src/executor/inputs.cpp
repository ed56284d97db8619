#include "src/executor/inputs.hpp"

#include "src/array/making.hpp"

namespace ndops::detail {
namespace {

const InputInfo& declared_input(const OpInfo& op, std::size_t i) {
  return op.inputs[std::min(i, op.inputs.size() - 1)];
}

bool is_given(Arguments given, std::size_t i) { return given.array(i) != nullptr || given.number(i) != nullptr; }

[[noreturn]] void refuse_count(const OpInfo& op, std::size_t count) {
  const std::size_t named = op.inputs.size();
  std::size_t fewest = named;
  while (fewest > 0 && op.inputs[fewest - 1].count == InputCount::optional) --fewest;
  const bool repeats = named > 0 && op.inputs.back().count == InputCount::one_or_more;
  const bool too_few = count < fewest;
  const char* bound = !repeats && fewest == named ? "" : too_few ? "at least " : "at most ";
  const std::size_t limit = too_few ? fewest : named;
  fail<ArgumentError>("takes {}{} input{} ({}), got {}", bound, limit, limit == 1 ? "" : "s",
                      joined(op.inputs, std::mem_fn(&InputInfo::name)), count);
}

/// Returns how many inputs there are, up to the last that was given.
std::size_t checked_count(const OpInfo& op, Arguments given) {
  const std::size_t named = op.inputs.size();
  if (given.size() > named && (named == 0 || op.inputs.back().count != InputCount::one_or_more)) {
    refuse_count(op, given.size());
  }
  std::size_t count = 0;
  for (std::size_t i = 0; i < std::max(named, given.size()); ++i) {
    if (is_given(given, i)) {
      count = i + 1;
    } else if (declared_input(op, i).count != InputCount::optional) {
      if (i >= given.size()) refuse_count(op, given.size());
      fail<ArgumentError>("'{}' is required, but was left out", declared_input(op, i).name);
    }
  }
  return count;
}

std::size_t count_numbers(Arguments given) {
  std::size_t count = 0;
  for (std::size_t i = 0; i < given.size(); ++i) count += given.number(i) != nullptr ? 1 : 0;
  return count;
}

DType default_number_dtype(const OpInfo& op, Arguments given, std::size_t position) {
  const DTypeSet accepted = declared_input(op, position).dtypes;
  std::optional<DType> beside;
  for (std::size_t i = 0; i < given.size(); ++i) {
    const NDArray* array = given.array(i);
    if (array == nullptr || declared_input(op, i).dtypes != accepted) continue;
    beside = promote(beside.value_or(array->dtype()), array->dtype());
  }
  const Scalar number = *given.number(position);
  const DType dtype = dtype_for(number, beside);
  if (accepted.contains(dtype)) return dtype;
  // Otherwise it takes the widest accepted dtype of its own kind, or of the next that there is.
  std::optional<DType> widest;
  for (const DType candidate : kDTypes) {
    if (!accepted.contains(candidate) || kind_of(candidate) < kind_of(dtype) || !number.fits(candidate)) continue;
    if (!widest || (kind_of(candidate) == kind_of(*widest) && size_of(candidate) > size_of(*widest)))
      widest = candidate;
  }
  return widest.value_or(dtype);
}

}  // namespace

Inputs::Inputs(const ErasedOp& op, Arguments given)
    : arrays_(checked_count(op.info, given)), numbers_(count_numbers(given)) {
  for (std::size_t i = 0; i < arrays_.capacity(); ++i) {
    const InputInfo& declared = declared_input(op.info, i);
    const NDArray* array = given.array(i);
    if (const Scalar* number = given.number(i)) {
      const DType dtype =
          op.number_dtype ? op.number_dtype(given, static_cast<int>(i)) : default_number_dtype(op.info, given, i);
      check_fits(declared.name, *number, dtype);
      array = &numbers_.add([&] { return constant(NDArray::scalar(*number, dtype)); });
    }
    if (array != nullptr && !declared.dtypes.contains(array->dtype())) {
      fail<DTypeError>("'{}' must be one of {}, got {}", declared.name, to_string(declared.dtypes), array->dtype());
    }
    arrays_.add([&] { return array; });
  }
}

Arrays Inputs::copies() const {
  Arrays arrays;
  arrays.reserve(size());
  for (const NDArray* array : arrays_)
    arrays.push_back(array != nullptr ? *array : NDArray(nullptr, {}, DType::float32, 0));
  return arrays;
}

}  // namespace ndops::detail
