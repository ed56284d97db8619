// Parses any text as an attribute. What it prints must parse to the same thing.
#include <cstdlib>
#include <ndops/attribute.hpp>

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const char* text, std::size_t size) {
  const ndops::Attribute parsed = ndops::Attribute::parse({text, size});
  const ndops::Attribute again = ndops::Attribute::parse(to_string(parsed));
  const auto value = [](const ndops::Attribute& attribute) {
    return attribute.number()->visit([](auto number) { return number == number ? static_cast<double>(number) : 0; });
  };
  const bool same = parsed.number() != nullptr ? again.number() != nullptr && value(parsed) == value(again)
                                               : to_string(parsed) == to_string(again);
  if (!same) std::abort();
  return 0;
}
