#include "src/cli/formats.hpp"

#include <algorithm>
#include <cctype>

namespace ndops::cli {

using namespace detail;

namespace {

/// Any other suffix, as in `run.3` or `lr=0.1`, is just part of a name.
constexpr std::string_view kOtherFormats[] = {
    // Text and tables.
    ".csv", ".tsv", ".txt", ".json", ".jsonl", ".ndjson", ".xml", ".yaml", ".yml", ".toml", ".md", ".html", ".pdf",
    ".xls", ".xlsx", ".ods", ".parquet", ".pq", ".arrow", ".feather", ".orc", ".avro", ".db", ".sqlite", ".mtx", ".rds",
    ".rdata",
    // Arrays and models.
    ".bin", ".raw", ".h5", ".hdf", ".hdf5", ".nc", ".mat", ".zarr", ".fits", ".nii", ".pt", ".pth", ".ckpt", ".pkl",
    ".pickle", ".joblib", ".onnx", ".pb", ".gguf", ".tflite", ".tfrecord", ".keras", ".msgpack", ".safetensor",
    // Archives.
    ".zip", ".tar", ".tgz", ".gz", ".bz2", ".xz", ".zst", ".lz4", ".lzma", ".7z", ".rar", ".br",
    // Pictures, sound and source code.
    ".png", ".jpg", ".jpeg", ".gif", ".bmp", ".tif", ".tiff", ".webp", ".svg", ".ppm", ".pgm", ".exr", ".wav", ".flac",
    ".mp3", ".mp4", ".py", ".ipynb", ".c", ".h", ".cpp", ".hpp", ".cu"};

std::string suffix_of(const std::filesystem::path& path) {
  const std::string name = path.filename();
  std::string suffix = name.substr(std::min(name.rfind('.'), name.size()));
  for (char& letter : suffix) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  return suffix;
}

}  // namespace

Format format_by_name(const std::filesystem::path& path) {
  const std::string suffix = suffix_of(path);
  return suffix == ".npz" ? Format::npz : suffix == ".safetensors" ? Format::safetensors : Format::npy;
}

bool names_other_format(const std::filesystem::path& path) {
  return std::ranges::count(kOtherFormats, suffix_of(path)) > 0;
}

}  // namespace ndops::cli
