// The files that `ndops run` writes. Their formats are told by their names.
#pragma once

#include <ndops/registry.hpp>

#include "src/cli/input_files.hpp"

namespace ndops::cli {

class OutputFiles {
 public:
  /// Each argument is `FILE`, `ARCHIVE:NAME`, or `-` for the standard output. A bad name is refused at once.
  explicit OutputFiles(const std::vector<std::string>& arguments);

  /// Saves each result where its argument says, or all in one archive. No file is replaced until all have been written.
  /// An archive keeps what else it holds if an argument names a member of it, or if it is one of the `inputs`.
  void save(const OpInfo& op, const Arrays& results, const InputFiles& inputs, const SaveNpzOptions& options) const;

 private:
  struct Target {
    std::filesystem::path path;
    std::optional<std::string> member;
  };

  static Target parse(const std::string& argument);

  std::vector<Target> targets_;
};

}  // namespace ndops::cli
