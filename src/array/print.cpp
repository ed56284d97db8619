// NumPy-style text for arrays.
#include <algorithm>
#include <charconv>
#include <cmath>
#include <ndops/ndarray.hpp>
#include <ndops/type_switch.hpp>
#include <ostream>

#include "shape/fail.hpp"
#include "shape/loop.hpp"
#include "src/array/convert.hpp"
#include "src/executor/staging.hpp"

namespace ndops {

using namespace detail;

namespace {

constexpr std::int64_t kMaxShownWhole = 1000;
constexpr std::int64_t kShownAtEachEnd = 3;
constexpr std::size_t kLineWidth = 75;
constexpr std::int64_t kGap = -1;

using Cells = std::vector<std::string>;

/// How floats are written.
struct FloatStyle {
  /// The most decimals, or with a `notation` their exact number.
  int decimals = 8;
  /// By default it follows the magnitudes.
  std::optional<std::chars_format> notation{};
};

bool is_abbreviated(const NDArray& array, std::int64_t extent) {
  return array.size() > kMaxShownWhole && extent > 2 * kShownAtEachEnd;
}

/// The positions shown along each axis, with kGap where some are left out.
std::vector<std::vector<std::int64_t>> shown_positions(const NDArray& array) {
  std::vector<std::vector<std::int64_t>> shown;
  for (const std::int64_t extent : array.shape()) {
    auto& positions = shown.emplace_back();
    for (std::int64_t i = 0; i < extent; ++i) {
      if (is_abbreviated(array, extent) && i == kShownAtEachEnd) {
        positions.push_back(kGap);
        i = extent - kShownAtEachEnd;
      }
      positions.push_back(i);
    }
  }
  return shown;
}

/// Appends the elements that are shown, in C order. They are read as a view, so that only they leave the GPU.
template <class T>
void read_shown(const NDArray& array, std::vector<T>& elements) {
  // An abbreviated axis becomes two: one chooses the end, and one runs along it.
  std::vector<std::int64_t> extents, strides;
  for (int axis = 0; axis < array.rank(); ++axis) {
    const std::int64_t extent = array.extent(axis), stride = array.strides()[axis];
    if (is_abbreviated(array, extent)) {
      extents.push_back(2);
      strides.push_back((extent - kShownAtEachEnd) * stride);
    }
    extents.push_back(is_abbreviated(array, extent) ? kShownAtEachEnd : extent);
    strides.push_back(stride);
  }
  // That may be more axes than a view can have, and then the outer ones are walked here.
  const std::size_t outer = extents.size() - std::min<std::size_t>(extents.size(), kMaxRank);
  const auto layout_of = [&](std::size_t first, std::size_t count) {
    return ShapeInfo(Shape(std::span<const std::int64_t>(extents).subspan(first, count)),
                     Dims(std::span<const std::int64_t>(strides).subspan(first, count)));
  };
  loop_over(layout_of(0, outer)).for_each([&](const Offsets<1>& shift) {
    const NDArray view(array.buffer(), layout_of(outer, extents.size() - outer), array.dtype(),
                       array.offset() + shift[0]);
    const auto guard = detail::readable_on_host(view).read<T>();
    loop_over(guard.shape_info()).for_each([&](const Offsets<1>& at) { elements.push_back(guard.data()[at[0]]); });
  });
}

/// The number with the fewest significant digits that rounds to `element`.
template <Floating T>
double shortest(T element) {
  const auto parsed = [](const std::string& digits) {
    double result = 0;
    std::from_chars(digits.data(), digits.data() + digits.size(), result);
    return result;
  };
  if constexpr (HalfFloat<T>) {  // fmt has no 16-bit floats, of which none needs over five digits
    for (int decimals = 0;; ++decimals) {
      const double candidate = parsed(text("{:.{}e}", widen(element), decimals));
      if (convert<T>(candidate).bits == element.bits) return candidate;
    }
  } else {
    return parsed(text("{}", element));
  }
}

std::string with_decimals(double value, bool scientific, int decimals) {
  return scientific ? text("{:#.{}e}", value, decimals) : text("{:#.{}f}", value, decimals);
}

/// How many digits follow the point, leaving out zeros at their end.
int count_decimals(std::string_view number) {
  const std::string_view digits = number.substr(0, number.find('e'));
  const std::size_t point = digits.find('.');
  return point == std::string_view::npos ? 0 : static_cast<int>(digits.find_last_not_of('0') - point);
}

/// The fewest decimals, up to `limit`, that tell a finite element from its neighbours in T.
template <Floating T>
int decimals_needed(T element, bool scientific, int limit) {
  std::array<char, 32> digits{};  // only magnitudes from 1e-4 to 1e8 are written in fixed notation
  const auto notation = scientific ? std::chars_format::scientific : std::chars_format::fixed;
  const char* end = std::to_chars(digits.begin(), digits.end(), shortest(element), notation).ptr;
  const int needed = count_decimals({digits.cbegin(), end});
  return needed <= limit ? needed : count_decimals(with_decimals(convert<double>(element), scientific, limit));
}

/// NumPy's rule: the magnitudes are extreme, or far apart.
template <Floating T>
bool needs_exponents(const std::vector<T>& elements) {
  double largest = 0;
  double smallest = INFINITY;
  for (const T element : elements) {
    const double magnitude = std::abs(convert<double>(element));
    if (!std::isfinite(magnitude) || magnitude == 0) continue;
    largest = std::max(largest, magnitude);
    smallest = std::min(smallest, magnitude);
  }
  return largest >= 1e8 || smallest < 1e-4 || largest / smallest > 1e3;
}

/// Floats line up at their decimal points.
template <Floating T>
Cells to_cells(const std::vector<T>& elements, FloatStyle style) {
  const bool scientific = style.notation ? style.notation == std::chars_format::scientific : needs_exponents(elements);
  const auto decimals_of = [&](T element) {
    return style.notation ? style.decimals : decimals_needed(element, scientific, style.decimals);
  };
  int most = 0;
  for (const T element : elements) {
    if (std::isfinite(convert<double>(element))) most = std::max(most, decimals_of(element));
  }
  Cells cells;
  for (const T element : elements) {
    const auto value = convert<double>(element);
    if (!std::isfinite(value)) {
      cells.push_back(std::isnan(value) ? "nan" : text("{}", value));
      continue;
    }
    const int own = decimals_of(element);
    std::string cell = with_decimals(value, scientific, own);
    cell.insert(scientific ? cell.find('e') : cell.size(), most - own, scientific ? '0' : ' ');
    cells.push_back(cell);
  }
  return cells;
}

template <std::integral T>
Cells to_cells(const std::vector<T>& elements, FloatStyle /*style*/) {
  Cells cells;
  for (const T element : elements) {
    if constexpr (std::same_as<T, bool>) cells.emplace_back(element ? " True" : "False");
    else cells.push_back(std::to_string(element));
  }
  return cells;
}

Cells cells_of(const NDArray& array, FloatStyle style) {
  const auto read_as = [&]<class Stored, class Shown>(Stored, Shown) {
    std::vector<Stored> elements;
    read_shown(array, elements);
    if constexpr (std::same_as<Stored, Shown>) return to_cells(elements, style);
    else return to_cells(std::vector<Shown>(elements.begin(), elements.end()), style);
  };
  if (array.dtype() == DType::float8_e4m3) return read_as(float8_e4m3(), float());
  if (array.dtype() == DType::float8_e5m2) return read_as(float8_e5m2(), float());
  return switch_dtype(array.dtype(), [&](auto element) { return read_as(element, element); });
}

/// Each part lines up by itself, as in `1.5+2.j `.
Cells complex_cells(const NDArray& array, FloatStyle style) {
  Cells cells = cells_of(array.real(), style), imaginary = cells_of(array.imag(), style);
  std::size_t width = 0;
  for (std::string& cell : imaginary) {
    const std::size_t end = cell.find_last_not_of(' ') + 1;
    cell = text("{}{}j{}", cell[0] == '-' ? "" : "+", cell.substr(0, end), cell.substr(end));
    width = std::max(width, cell.size());
  }
  for (std::size_t i = 0; i < cells.size(); ++i) cells[i] += text("{:>{}}", imaginary[i], width);
  return cells;
}

class Printer {
 public:
  Printer(const NDArray& array, FloatStyle style) : shown_(shown_positions(array)) {
    cells_ = is_complex(array.dtype()) ? complex_cells(array, style) : cells_of(array, style);
    for (const std::string& cell : cells_) width_ = std::max(width_, cell.size());
  }

  std::string print() {
    if (shown_.empty()) return cells_[0].substr(cells_[0].find_first_not_of(' '));
    print_axis(0);
    return text_;
  }

 private:
  void print_axis(std::size_t axis) {
    const std::size_t axes_inside = shown_.size() - 1 - axis;
    text_ += '[';
    for (const std::int64_t i : shown_[axis]) {
      const std::size_t line = text_.size() - (text_.rfind('\n') + 1);
      const bool full = line + 1 + (i == kGap ? 3 : width_) + shown_.size() > kLineWidth;
      if (i != 0 && (axes_inside > 0 || full)) {
        text_.erase(text_.find_last_not_of(' ') + 1);
        text_.append(std::max<std::size_t>(axes_inside, 1), '\n').append(axis + 1, ' ');
      } else if (i != 0) {
        text_ += ' ';
      }
      if (i == kGap) text_ += "...";
      else if (axes_inside > 0) print_axis(axis + 1);
      else text_ += text("{:>{}}", cells_[next_cell_++], width_);
    }
    text_ += ']';
  }

  std::vector<std::vector<std::int64_t>> shown_;
  Cells cells_;
  std::size_t width_ = 0, next_cell_ = 0;
  std::string text_;
};

std::string printed(const NDArray& array, FloatStyle style) {
  return array.size() == 0 ? "[]" : Printer(array, style).print();
}

}  // namespace

std::string to_string(const NDArray& array) { return printed(array, {}); }

std::ostream& operator<<(std::ostream& stream, const NDArray& array) {
  constexpr int kStreamDefault = 6;
  FloatStyle style;
  const auto flags = stream.flags() & std::ios::floatfield;
  if (flags == std::ios::fixed) style.notation = std::chars_format::fixed;
  if (flags == std::ios::scientific) style.notation = std::chars_format::scientific;
  if (stream.precision() >= 0 && (style.notation || stream.precision() != kStreamDefault)) {
    style.decimals = static_cast<int>(stream.precision());
  }
  return stream << printed(array, style);
}

}  // namespace ndops
