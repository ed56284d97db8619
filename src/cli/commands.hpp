// The program's commands. Each prints its result, or throws.
#pragma once

#include <ndops/io.hpp>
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

void run(const RunRequest& request);
void list();
void describe(const std::string& op);
void reference();
void show(const std::string& file, const LoadOptions& loading);

}  // namespace ndops::cli
