// What the import and the export of Arrow's tables share.
#pragma once

#include <ndops/arrow.hpp>
#include <string_view>

#include "shape/fail.hpp"

namespace ndops::detail::arrow {

/// The suffixes of the arrays that go with a column.
inline constexpr const char *kValid = ".valid", *kOffsets = ".offsets", *kItemValid = ".item.valid";

inline constexpr std::pair<std::string_view, DType> kNumberFormats[] = {
    {"b", DType::boolean}, {"c", DType::int8},    {"C", DType::uint8},   {"s", DType::int16},
    {"S", DType::uint16},  {"i", DType::int32},   {"I", DType::uint32},  {"l", DType::int64},
    {"L", DType::uint64},  {"e", DType::float16}, {"f", DType::float32}, {"g", DType::float64}};

/// One of the interface's structs, which is released with this. The interface lets them move as plain bytes.
template <class Struct>
struct Owned : Struct {
  Owned() : Struct{} {}
  /// Leaves `*given` released.
  explicit Owned(Struct* given) : Struct(given != nullptr ? std::exchange(*given, {}) : Struct{}) {}
  Owned(Owned&& other) noexcept : Owned(&other) {}
  Owned& operator=(Owned&&) = delete;
  ~Owned() {
    if (this->release != nullptr) this->release(this);
  }

  Struct give_up() { return std::exchange<Struct>(*this, {}); }
};

/// Puts `context` before the message of an error that `work` finds in a table.
inline void explaining(const std::string& context, const std::function<void()>& work) {
  try {
    work();
  } catch (const ArgumentError& error) {
    fail<ArgumentError>("{}: {}", context, error.detail());
  } catch (const DTypeError& error) {
    fail<DTypeError>("{}: {}", context, error.detail());
  } catch (const ShapeError& error) {
    fail<ShapeError>("{}: {}", context, error.detail());
  } catch (const IndexError& error) {
    fail<IndexError>("{}: {}", context, error.detail());
  }
}

}  // namespace ndops::detail::arrow
