// Outputs that are large enough for the CPU to write them with non-temporal stores.
#include <algorithm>

#include "tests/support/checks.hpp"

namespace tests {
namespace {

struct OnThreeThreads {
  OnThreeThreads() { nd::set_cpu_threads(3); }
  ~OnThreeThreads() { nd::set_cpu_threads(0); }  // NOLINT(bugprone-exception-escape)
  nd::ContextScope scope{nd::Context::cpu()};
};

constexpr int kUntouched = 101;

/// Integers below kUntouched, which every dtype holds exactly, as it does their differences.
nd::NDArray small_integers(const nd::Shape& shape, nd::DType dtype, std::uint64_t seed) {
  const nd::NDArray row = nd::random_integers({.shape = {shape[1]}, .seed = seed, .high = 50});
  const nd::NDArray column = nd::random_integers({.shape = {shape[0], 1}, .seed = seed + 1, .high = 50});
  return nd::cast(row, {dtype}) + nd::cast(column, {dtype});
}

template <class T>
void check_transposes(std::int64_t rows, std::int64_t columns, std::int64_t before, std::int64_t pitch) {
  constexpr nd::DType kDType = nd::dtype_of<T>;
  INFO(kDType << ' ' << rows << 'x' << columns << " at " << before << " in rows of " << pitch);
  const nd::NDArray a = small_integers({columns, rows}, kDType, 1), b = small_integers({columns, rows}, kDType, 3);
  const nd::NDArray room = nd::full({.shape = {rows, pitch}, .value = kUntouched, .dtype = kDType});
  const nd::NDArray out = room.slice(nd::ellipsis, nd::Range{before, before + columns});
  const auto first = a.read<T>(), second = b.read<T>();
  const auto count_wrong = [&](int times_b) {
    const auto got = room.read<T>();
    const T *x = first.span().data(), *y = second.span().data(), *row = got.span().data();
    std::int64_t wrong = 0;
    for (std::int64_t r = 0; r < rows; ++r, row += pitch) {
      wrong += pitch - columns - std::count(row, row + before, T{kUntouched}) -
               std::count(row + before + columns, row + pitch, T{kUntouched});
      for (std::int64_t c = 0; c < columns; ++c)
        wrong += row[before + c] != x[c * rows + r] - times_b * y[c * rows + r];
    }
    return wrong;
  };
  out.assign(a.transpose());
  CHECK(count_wrong(0) == 0);
  nd::execute("subtract", {a.transpose(), b.transpose()}, {}, {.out = {out}});
  CHECK(count_wrong(1) == 0);
}

TEST_CASE_METHOD(OnThreeThreads, "a streamed transpose writes its elements and no others", "[cpu][streaming]") {
  check_transposes<std::int8_t>(2051, 4099, 3, 4105);
  check_transposes<std::int16_t>(4099, 1025, 0, 1056);
  check_transposes<float>(2057, 1027, 5, 1040);
  check_transposes<float>(37, 57001, 0, 57001);
  check_transposes<double>(7001, 151, 1, 153);
}

TEST_CASE_METHOD(OnThreeThreads, "a streamed map or fill writes its elements and no others", "[cpu][streaming]") {
  for (const std::int64_t columns : {7, 2049}) {
    const std::int64_t rows = (8 << 20) / columns + 1, size = rows * columns;
    const nd::NDArray room = nd::full({.shape = {size + 4}, .value = kUntouched, .dtype = nd::DType::float32});
    CHECK(std::ranges::count(room.to_vector<float>(), kUntouched) == size + 4);
    const nd::NDArray out = room[nd::Range{3, size + 3}].reshape({rows, columns});
    const nd::NDArray down = small_integers({rows, 1}, room.dtype(), 1),
                      along = small_integers({1, columns}, room.dtype(), 3);
    nd::execute("subtract", {down, along}, {}, {.out = {out}});

    const auto got = room.read<float>(), x = down.read<float>(), y = along.read<float>();
    const float *element = got.span().data() + 3, *starts = x.span().data(), *steps = y.span().data();
    std::int64_t wrong = 0;
    for (std::int64_t r = 0; r < rows; ++r) {
      for (std::int64_t c = 0; c < columns; ++c) wrong += *element++ != starts[r] - steps[c];
    }
    CHECK(wrong == 0);
    CHECK(std::ranges::count(got.span(), kUntouched) == 4);
  }
}

}  // namespace
}  // namespace tests
