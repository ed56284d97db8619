// Every process runs every test. Each makes the whole of a seeded input, so that it knows the one-process result.
#pragma once

#include <catch2/catch_test_macros.hpp>
#include <cmath>
#include <ndops/sharded.hpp>

namespace tests {

namespace nd = ndops;
using nd::DType, nd::NDArray, nd::ShardedArray;

/// Its context is current from the first call on.
inline const nd::Communicator& world() {
  static const nd::Communicator kWorld(MPI_COMM_WORLD);
  static const auto* const kScope = new nd::ContextScope(kWorld.context());
  static_cast<void>(kScope);
  return kWorld;
}

enum class Split : std::uint8_t { even, uneven, some_empty, all_on_last };
/// Each in turn, so that a test's cases meet all of them.
inline Split next_split() {
  static unsigned calls = 0;
  ++calls;
  return static_cast<Split>((calls + calls / 4 + calls / 16) % 4);
}

inline ShardedArray shard(const NDArray& whole, Split split = next_split(), const nd::Communicator& on = world()) {
  const auto start = [&, size = std::int64_t{on.size()}](std::int64_t process) -> std::int64_t {
    const std::int64_t length = whole.extent(0);
    if (split == Split::even) return length * process / size;
    if (split == Split::uneven) return length * process * process / (size * size);
    if (split == Split::some_empty) return length * ((process + 1) / 2) / ((size + 1) / 2);
    return process == size ? length : 0;
  };
  return {whole[nd::Range{start(on.rank()), start(on.rank() + 1)}], on};
}

inline NDArray integers(const nd::Shape& shape, std::int64_t low, std::int64_t high, std::int64_t seed = 1) {
  world();
  return nd::random_integers({.shape = shape, .seed = seed, .low = low, .high = high});
}

/// Many ties; and in floats both zeros, both infinities, and NaNs of both signs.
inline NDArray awkward(const nd::Shape& shape, DType dtype, std::int64_t seed = 1) {
  const NDArray numbers = integers(shape, dtype == DType::boolean ? 0 : -40, dtype == DType::boolean ? 2 : 40, seed);
  if (!is_floating(dtype)) return numbers.astype(dtype);
  const NDArray specials = NDArray::from<double>({0.0, -0.0, INFINITY, -INFINITY, NAN, -NAN});
  return nd::where(numbers > 20, nd::take(specials, numbers % 6), numbers / 4).astype(dtype);
}

/// The elements' bits, as unsigned integers.
inline NDArray bits(const NDArray& x) {
  const NDArray dense = nd::copy(x);
  return {dense.buffer(), nd::ShapeInfo({x.size() * size_of(x.dtype())}), DType::uint8, 0};
}

inline bool is_like(const NDArray& got, const NDArray& wanted, const std::function<NDArray()>& matches) {
  if (got.dtype() == wanted.dtype() && got.shape() == wanted.shape() && matches().all().item<bool>()) return true;
  UNSCOPED_INFO("got " << got.dtype() << got.shape() << '\n' << got);
  UNSCOPED_INFO("wanted " << wanted.dtype() << wanted.shape() << '\n' << wanted);
  return false;
}
inline bool identical(const NDArray& got, const NDArray& wanted) {
  return is_like(got, wanted, [&] { return bits(got) == bits(wanted); });
}
inline bool identical(const ShardedArray& got, const NDArray& wanted) { return identical(nd::gather(got), wanted); }
/// Equal values, or for floats within a few roundings. NaNs match.
inline bool close(const NDArray& got, const NDArray& wanted) {
  if (!is_floating(wanted.dtype())) return identical(got, wanted);
  const double tolerance = wanted.dtype() == DType::float64 ? 1e-12 : size_of(wanted.dtype()) == 4 ? 1e-5 : 8e-3;
  return is_like(got, wanted, [&] { return nd::isclose(got, wanted, {tolerance, 0, true}); });
}
inline bool close(const ShardedArray& got, const NDArray& wanted) { return close(nd::gather(got), wanted); }

/// The message of the `ErrorType` that `f` throws has these words.
template <class ErrorType>
bool throws(const std::string& words, const std::function<void()>& f) try {
  f();
  UNSCOPED_INFO("nothing was thrown");
  return false;
} catch (const ErrorType& error) {
  UNSCOPED_INFO(error.what());
  return std::string(error.what()).find(words) != std::string::npos;
}

inline constexpr DType kSomeDTypes[] = {DType::boolean,  DType::int8,    DType::uint16,  DType::int32,  DType::uint64,
                                        DType::bfloat16, DType::float16, DType::float32, DType::float64};

}  // namespace tests
