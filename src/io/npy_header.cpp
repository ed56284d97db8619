#include "src/io/npy_header.hpp"

#include <charconv>
#include <set>

#include "shape/fail.hpp"

namespace ndops::detail {
namespace {

/// NumPy's other spellings: a letter for each of C's types, and the types' names. Sizes are those of 64-bit Linux.
constexpr std::pair<std::string_view, std::string_view> kTypeAliases[] = {
    {"?", "b1"},        {"b", "i1"},         {"B", "u1"},     {"h", "i2"},     {"H", "u2"},       {"i", "i4"},
    {"I", "u4"},        {"l", "i8"},         {"L", "u8"},     {"q", "i8"},     {"Q", "u8"},       {"n", "i8"},
    {"N", "u8"},        {"p", "i8"},         {"P", "u8"},     {"e", "f2"},     {"f", "f4"},       {"d", "f8"},
    {"bool_", "b1"},    {"byte", "i1"},      {"ubyte", "u1"}, {"short", "i2"}, {"ushort", "u2"},  {"intc", "i4"},
    {"uintc", "u4"},    {"int", "i8"},       {"int_", "i8"},  {"uint", "u8"},  {"long", "i8"},    {"ulong", "u8"},
    {"longlong", "i8"}, {"ulonglong", "u8"}, {"intp", "i8"},  {"uintp", "u8"}, {"half", "f2"},    {"single", "f4"},
    {"double", "f8"},   {"float", "f8"},     {"F", "c8"},     {"D", "c16"},    {"csingle", "c8"}, {"cdouble", "c16"},
    {"complex", "c16"}};

const char* kind_of_unsupported(std::string_view code) {
  switch (code.empty() ? ' ' : code[0]) {
    case 'G':
    case 'c':
    case 'g':
    case 'f': return "extended precision";
    case 'U':
    case 'S': return "text";
    case 'O': return "pickled objects";
    case 'M': return "datetime";
    case 'm': return "timedelta";
    case 'V': return "raw bytes";
    default: return "unknown";
  }
}

class HeaderParser {
 public:
  explicit HeaderParser(std::string_view dict) : rest_(dict) {}

  NpyHeader parse() {
    std::set<std::string_view> seen;
    expect("{");
    read_items("}", [&] {
      const std::string_view key = quoted();
      expect(":");
      if (key == "descr") read_dtype();
      else if (key == "fortran_order") read_order();
      else if (key == "shape") read_shape();
      else fail<FileError>("its header has the unknown key '{}'", key);
      seen.insert(key);
    });
    if (seen.size() != 3) fail<FileError>("its header must give 'descr', 'fortran_order' and 'shape'");
    return header_;
  }

 private:
  bool accept(std::string_view token) {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size()));
    if (!rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  [[noreturn]] void unexpected(std::string_view wanted) const {
    fail<FileError>("its header is damaged: expected {} before {:?}", wanted, rest_.substr(0, 16));
  }

  void expect(std::string_view token) {
    if (!accept(token)) unexpected(token);
  }

  template <class ReadItem>
  void read_items(std::string_view closer, ReadItem read_item) {
    while (!accept(closer)) {
      read_item();
      if (!accept(",")) return expect(closer);
    }
  }

  std::string_view quoted() {
    const char* quote = accept("'") ? "'" : accept("\"") ? "\"" : nullptr;
    const std::size_t end = quote != nullptr ? rest_.find(quote) : std::string_view::npos;
    if (end == std::string_view::npos) unexpected("a quoted string");
    const std::string_view inside = rest_.substr(0, end);
    rest_.remove_prefix(end + 1);
    return inside;
  }

  void read_dtype() {
    if (accept("[")) fail<FileError>("its dtype is structured, which ndops does not support");
    const std::string_view descr = quoted();
    std::string_view code = descr.substr(descr.find_first_of("<>|=") == 0 ? 1 : 0);
    for (const auto& [alias, meaning] : kTypeAliases) code = code == alias ? meaning : code;
    header_.big_endian = descr.starts_with('>');
    for (const DType dtype : kDTypes) {
      if (traits_of(dtype).npy.empty() || (traits_of(dtype).npy != code && to_string(dtype) != code)) continue;
      header_.dtype = dtype;
      return;
    }
    fail<FileError>("its dtype '{}' ({}) is not one that ndops supports", descr, kind_of_unsupported(code));
  }

  void read_order() {
    header_.order = accept("True") ? Order::F : Order::C;
    if (header_.order == Order::C) expect("False");
  }

  void read_shape() {
    header_.shape = {};
    expect("(");
    read_items(")", [&] {
      std::int64_t extent = 0;
      const auto [end, error] = std::from_chars(rest_.begin(), rest_.end(), extent);
      if (error != std::errc()) unexpected("an extent");
      rest_.remove_prefix(end - rest_.begin());
      accept("L");  // Python 2 marked long integers
      header_.shape.push_back(extent);
    });
  }

  std::string_view rest_;
  NpyHeader header_;
};

}  // namespace

NpyHeader parse_npy_header(std::string_view dict) { return HeaderParser(dict).parse(); }

std::string format_npy_header(const NpyHeader& header) {
  const char byte_order = size_of(header.dtype) == 1 ? '|' : header.big_endian ? '>' : '<';
  const std::string extents = joined(header.shape);
  return text("{{'descr': '{}{}', 'fortran_order': {}, 'shape': ({}{}), }}", byte_order, traits_of(header.dtype).npy,
              header.order == Order::F ? "True" : "False", extents, header.shape.size() == 1 ? "," : "");
}

}  // namespace ndops::detail
