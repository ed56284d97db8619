#pragma once

#include <ndops/registry.hpp>

namespace ndops::detail {

std::string to_json(const std::vector<std::string>& names);
std::string to_json(const OpInfo& op);

}  // namespace ndops::detail
