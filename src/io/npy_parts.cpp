#include "src/io/npy_parts.hpp"

#include <fcntl.h>

#include "src/io/input_file.hpp"

namespace ndops {
namespace detail {

namespace fs = std::filesystem;

void check_is_no_stream(const fs::path& path) {
  std::error_code unknown;
  if (fs::is_other(fs::status(path, unknown)) || follow_links(path).is_open_file)
    fail<FileError>("'{}' is a pipe or a device, where the processes need a file to share", path.string());
}

NDArray read_npy_part(const fs::path& path,
                      const std::function<std::pair<std::int64_t, std::int64_t>(std::int64_t)>& choose) {
  check_is_no_stream(path);
  return concerning(text("cannot load '{}'", path.string()), [&] {
    InputFile file(path, {});
    ByteSource source(file.size(), std::bind_front(&InputFile::read_at, &file));
    const NpyHeader header = read_npy_header(source);
    if (header.shape.empty()) throw FileError("its array has no axis to split");
    const std::uint64_t start = file.size() - source.left(), width = size_of(header.dtype);
    source.require(ShapeInfo(header.shape).size() * width, text("{} {}", header.dtype, header.shape));

    // The part is one run of bytes in C order, and in Fortran order a run in each column.
    const auto [first, last] = choose(header.shape[0]);
    const Shape shape = header.shape.with(0, last - first);
    const std::uint64_t step = header.order == Order::C ? ShapeInfo(shape.with(0, 1)).size() * width : width;
    const std::uint64_t run = shape[0] * step, column = header.shape[0] * step;
    ByteSource part(ShapeInfo(shape).size() * width, [&, at = start + first * step](std::uint64_t, auto bytes) {
      for (std::uint64_t i = 0; i * run < bytes.size(); ++i) file.read_at(at + i * column, bytes.subspan(i * run, run));
    });
    return part.read_array(header.dtype, shape, header.order, header.big_endian);
  });
}

void write_npy_part(const fs::path& path, const fs::path& draft, std::uint64_t offset, const NDArray& part) {
  with_dense_bytes(part, Order::C, [&](std::span<const std::byte> bytes) {
    concerning(text("cannot write '{}', whose folder the processes must share", path.string()), [&] {
      const Descriptor file(::open(draft.c_str(), O_WRONLY | O_CLOEXEC));
      file.write_at(offset, bytes);
      check_system_call(::fsync(file.number()));
    });
  });
}

}  // namespace detail
}  // namespace ndops
