// Files of arrays, whatever their format. The CLI works through these.
#pragma once

#include <ndops/io.hpp>
#include <ndops/launch.hpp>
#include <optional>

#include "src/io/atomic_file.hpp"

namespace NDOPS_API ndops {
namespace detail {

enum class Format : std::uint8_t { npy, npz, safetensors };

class InputFile;

/// What each format's code does for an open file. A .npy file's one array has an empty name.
class FormatReader {
 public:
  virtual ~FormatReader() = default;
  /// Sorted.
  virtual std::vector<std::string> names() const = 0;
  /// Throws if those arrays together are over a limit of the options.
  virtual void check_size(const std::vector<std::string>& /*names*/) const {}
  virtual ArrayInfo describe(const std::string& name) = 0;
  virtual NDArray read(const std::string& name) = 0;
  virtual void write_updated(AtomicFile& output, const NamedArrays& arrays, const SaveNpzOptions& options) = 0;
};

std::unique_ptr<FormatReader> npy_reader(InputFile& file);
std::unique_ptr<FormatReader> npz_reader(InputFile& file);
std::unique_ptr<FormatReader> safetensors_reader(InputFile& file);

/// Each writes the whole of a file, and leaves committing it to the caller.
void write_npy(AtomicFile& file, const NDArray& array);
void write_npz(AtomicFile& file, const NamedArrays& arrays, const SaveNpzOptions& options);
void write_safetensors(AtomicFile& file, const NamedArrays& arrays, const SaveSafetensorsOptions& options);

/// An open file of arrays. Its errors are FileErrors that name it.
class ArrayFile {
 public:
  /// Whether the file's first bytes may show another format than the one that is expected.
  enum class Detect : std::uint8_t { no, yes };

  ArrayFile(const std::filesystem::path& path, const LoadOptions& options, Format expected, Detect detect = Detect::no);
  ~ArrayFile();
  ArrayFile(const ArrayFile&) = delete;
  ArrayFile& operator=(const ArrayFile&) = delete;

  Format format() const { return format_; }
  /// The names of its arrays, or else `wanted`, once it is known to have them all.
  std::vector<std::string> names(const std::vector<std::string>& wanted = {}) const;
  /// An array's dtype and shape, for which its elements are not read.
  ArrayInfo describe(const std::string& name);
  /// The arrays that `names(wanted)` gives.
  NamedArrays load(const std::vector<std::string>& wanted);
  /// Writes the archive again, with `arrays` added or replaced. All else in it is copied as it is.
  void write_updated(AtomicFile& output, const NamedArrays& arrays, const SaveNpzOptions& options);

 private:
  template <class F>
  auto concerning_member(const std::string& name, F f);

  std::string subject_;
  Format format_;
  std::unique_ptr<InputFile> file_;
  std::unique_ptr<FormatReader> reader_;
  std::vector<std::string> names_;
};

}  // namespace detail
}  // namespace NDOPS_API ndops
