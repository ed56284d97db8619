#pragma once

#include <span>
#include <string>
#include <string_view>

namespace ndops::detail {

/// The known name that is the fewest edits from `given`. There must be one.
std::string_view nearest(std::string_view given, std::span<const std::string_view> known);

/// "; did you mean 'x'?" for the known name nearest to `given`, or nothing if none is near.
std::string did_you_mean(std::string_view given, std::span<const std::string_view> known);

}  // namespace ndops::detail
