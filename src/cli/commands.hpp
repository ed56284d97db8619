// The program's commands. Each prints its result, or throws.
#pragma once

#include <ndops/io.hpp>
#include <ndops/registry.hpp>
#include <string>
#include <vector>

namespace ndops::cli {

struct RunRequest {
  std::string op;
  std::vector<std::string> arguments;
  std::string device;
  std::vector<std::string> outputs;
  LoadOptions loading;
  bool compress = false, trace = false;
};

struct ShowRequest {
  std::string file;
  LoadOptions loading;
  /// Whether to leave the elements out.
  bool list = false;
};

void run(const RunRequest& request);
void list();
void describe(const std::string& op);
void reference();
/// Returns false if some array could not be read. The others are still shown.
bool show(const ShowRequest& request);
void info();

/// An option's type, or its choices if they are fewer than the dtypes.
std::string accepted_values(const OptionInfo& option);

}  // namespace ndops::cli
