// The program's commands. Each prints its result, or throws.
#pragma once

#include <string>
#include <vector>

namespace ndops::cli {

struct RunRequest {
  std::string op;
  std::vector<std::string> arguments;
  std::string device;
  std::vector<std::string> outputs;
};

void run(const RunRequest& request);
void list();
void describe(const std::string& op);
void show(const std::string& file);

}  // namespace ndops::cli
