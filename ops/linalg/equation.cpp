#include "ops/linalg/equation.hpp"

#include <algorithm>

#include "shape/fail.hpp"

namespace ndops::detail {
namespace {

constexpr std::string_view kEllipsis = "...", kArrow = "->";
/// Choosing the order of the products takes time that grows quickly with their number.
constexpr std::size_t kMaxOperands = 64;

bool is_letter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); }

std::string name_of(char label) { return is_letter(label) ? text("'{}'", label) : "an axis of '...'"; }

/// The letters of one operand, and the place of its ellipsis among them.
struct Subscripts {
  Subscripts(const std::string& given, const std::string& equation) : letters(given), ellipsis(given.find(kEllipsis)) {
    if (has_ellipsis()) letters.erase(ellipsis, kEllipsis.size());
    if (!std::ranges::all_of(letters, is_letter))
      fail<ArgumentError>("'equation' must have only letters and one '...' for each array, got '{}'", equation);
  }

  bool has_ellipsis() const { return ellipsis != std::string::npos; }

  Labels with_ellipsis_of(int axes) const {
    Labels labels = letters;
    for (int code = 1; code <= axes; ++code) labels.insert(ellipsis, 1, static_cast<char>(code));
    return labels;
  }

  std::string letters;
  std::size_t ellipsis;
};

std::vector<std::string> split_at_commas(const std::string& list) {
  std::vector<std::string> items(1);
  for (const char c : list) {
    if (c == ',') items.emplace_back();
    else items.back().push_back(c);
  }
  return items;
}

void note_extents(std::map<char, std::int64_t>& extents, const Labels& labels, const Shape& shape, std::size_t input) {
  for (int axis = 0; axis < shape.size(); ++axis) {
    const char label = labels[axis];
    const std::int64_t own = shape[axis], first = shape[labels.find(label)];
    std::int64_t& extent = extents.emplace(label, 1).first->second;
    if (extent == 1) extent = own;
    if (own != first || (own != extent && own != 1)) {
      fail<ShapeError>("{} must have one extent, got {}, and then {} in array {} of 'xs' {}", name_of(label),
                       own != first ? first : extent, own, input, shape);
    }
  }
}

}  // namespace

Equation::Equation(const std::string& text, std::span<const NDArray> arrays) {
  std::string bare = text;
  std::erase(bare, ' ');
  const std::size_t arrow = bare.find(kArrow);
  const std::vector<std::string> operands = split_at_commas(bare.substr(0, arrow));
  if (arrays.size() > kMaxOperands)
    fail<ArgumentError>("'xs' must be at most {} arrays, got {}", kMaxOperands, arrays.size());
  if (operands.size() != arrays.size())
    fail<ArgumentError>("'equation' must have subscripts for {} arrays, got '{}'", arrays.size(), text);

  int broadcast_axes = 0;
  Labels all;
  for (std::size_t i = 0; i < arrays.size(); ++i) {
    const Subscripts subscripts(operands[i], text);
    const std::int64_t spare = arrays[i].rank() - std::ssize(subscripts.letters);
    if (spare < 0 || (spare > 0 && !subscripts.has_ellipsis())) {
      fail<ShapeError>("'equation' must have a letter for each axis of array {} of 'xs' {}, got '{}'", i,
                       arrays[i].shape(), operands[i]);
    }
    broadcast_axes = std::max(broadcast_axes, static_cast<int>(spare));
    all += inputs.emplace_back(subscripts.with_ellipsis_of(static_cast<int>(spare)));
    note_extents(extents, inputs.back(), arrays[i].shape(), i);
  }

  std::string wanted(kEllipsis);
  for (const auto& [label, extent] : extents) {
    if (is_letter(label) && std::ranges::count(all, label) == 1) wanted += label;
  }
  const Subscripts result(arrow == std::string::npos ? wanted : bare.substr(arrow + kArrow.size()), text);
  if (broadcast_axes > 0 && !result.has_ellipsis())
    fail<ArgumentError>("'equation' must have '...' in its result, since its inputs have such axes, got '{}'", text);
  output = result.with_ellipsis_of(broadcast_axes);
  for (const char label : output) {
    if (!extents.contains(label) || std::ranges::count(output, label) > 1)
      fail<ArgumentError>("'equation' must have '{}' in an input, and once in its result, got '{}'", label, text);
  }
}

}  // namespace ndops::detail
