// Tables in and out through Apache Arrow's C data interface, which needs no Arrow library.
// docs/interop.md says what each type of column becomes.
#pragma once

#include <ndops/arrow_abi.h>

#include <ndops/named_arrays.hpp>

namespace NDOPS_API ndops {

/// For each dictionary column, by name, the label of each code.
using Labels = std::map<std::string, std::vector<std::string>>;

struct FromArrowOptions {
  /// The columns to take; by default all.
  std::vector<std::string> names{};
  /// Receives the labels. Those that it already holds keep their codes, so tables that share it can be joined.
  Labels* labels = nullptr;
};
/// The columns of all of a stream's batches. It takes the stream over, even if it throws.
/// A column of numbers in one batch, with no nulls, is a read-only view of Arrow's memory.
NamedArrays from_arrow(ArrowArrayStream* stream, const FromArrowOptions& options = {});
/// The same for one batch, or one column. It takes both over, even if it throws.
NamedArrays from_arrow(ArrowSchema* schema, ArrowArray* array, const FromArrowOptions& options = {});

struct ToArrowOptions {
  /// The columns to give as dictionaries. Their elements are codes, and a negative one is null.
  Labels labels{};
};
/// A batch with a copy of each column, in this order. The receiver must release `schema` and `array`.
/// `NAME.valid`, `NAME.offsets` and `NAME.item.valid` become parts of the column `NAME`.
void to_arrow(std::initializer_list<NamedArrays::value_type> columns, ArrowSchema* schema, ArrowArray* array,
              const ToArrowOptions& options = {});
/// The same, in the order of their names.
void to_arrow(const NamedArrays& columns, ArrowSchema* schema, ArrowArray* array, const ToArrowOptions& options = {});

}  // namespace NDOPS_API ndops
