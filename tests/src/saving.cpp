// Where a save's bytes go, and what it leaves when it is cut short.
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <deque>

#include "src/io/atomic_file.hpp"
#include "tests/support/checks.hpp"

namespace tests {
namespace {

namespace fs = std::filesystem;

struct Saving {
  TemporaryFolder folder;
  std::string file = folder / "file", link = folder / "link";
};

TEST_CASE_METHOD(Saving, "a save through a dangling link makes the link's target") {
  fs::create_symlink("file", link);
  nd::save_npy(link, counting({3}));
  CHECK(fs::is_symlink(link));
  CHECK(ints(nd::load_npy(file)) == Ints{0, 1, 2});
  fs::create_symlink("loop", folder / "loop");
  CHECK_THROWS_AS(nd::save_npy(folder / "loop", counting({3})), nd::FileError);
  CHECK(fs::is_symlink(folder / "loop"));
}

TEST_CASE_METHOD(Saving, "a save through a link to an open descriptor follows what the file holds") {
  write_file(file, "held");
  const int descriptor = open(file.c_str(), O_WRONLY | O_CLOEXEC);
  fs::create_symlink("/proc/self/fd/" + std::to_string(descriptor), link);
  nd::save_npy(link, counting({3}));
  nd::save_npz(link, {{"x", counting({3})}});
  CHECK(write(descriptor, "end", 3) == 3);

  nd::save_npy(folder / "x.npy", counting({3}));
  nd::save_npz(folder / "x.npz", {{"x", counting({3})}});
  CHECK(read_file(file) == "held" + read_file(folder / "x.npy") + read_file(folder / "x.npz") + "end");
  fs::remove(file);
  nd::save_npy(link, counting({3}));
  close(descriptor);
  CHECK(fs::is_symlink(link));
  CHECK(folder.file_count() == 3);
}

TEST_CASE_METHOD(Saving, "a file that is being written has no name, so an interruption leaves nothing") {
  const int probe = open((folder / "").c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, 0600);
  if (probe < 0) SKIP("this file system has no nameless files");
  close(probe);
  nd::detail::AtomicFile output(file);
  output.write(std::as_bytes(std::span("bytes")));
  CHECK(folder.file_count() == 0);
  output.commit();
  CHECK(folder.file_count() == 1);
}

TEST_CASE_METHOD(Saving, "files that are committed together are all put back if the last fails") {
  write_file(file, "old");
  {
    std::deque<nd::detail::AtomicFile> outputs;
    for (const char* name : {"file", "new", "blocked"})
      outputs.emplace_back(folder / name).write(std::as_bytes(std::span("new")));
    fs::create_directory(folder / "blocked");
    CHECK(mentions(message_of<nd::FileError>([&] { nd::detail::AtomicFile::commit_all(outputs); }), {"blocked"}));
  }
  CHECK(read_file(file) == "old");
  CHECK(folder.file_count() == 2);
}

TEST_CASE_METHOD(Saving, "a save by root leaves the file to its owner") {
  write_file(file, "old");
  if (chown(file.c_str(), 1234, 5678) != 0) SKIP("this user cannot give a file away");
  REQUIRE(chmod(file.c_str(), 0640) == 0);
  nd::save_npy(file, counting({3}));
  struct stat status{};
  REQUIRE(stat(file.c_str(), &status) == 0);
  CHECK((status.st_uid == 1234 && status.st_gid == 5678 && (status.st_mode & 0777) == 0640));
}

TEST_CASE_METHOD(Saving, "headers past their limits are refused") {
  const auto safetensors_refusal = [&](const std::string& header) {
    const auto length = std::bit_cast<std::array<char, 8>>(std::uint64_t{header.size()});
    write_file(file, std::string(length.begin(), length.end()) + header);
    return message_of<nd::FileError>([&] { nd::load_safetensors(file); });
  };
  CHECK(mentions(safetensors_refusal(R"({"x":{"note":)" + std::string(100000, '[')), {"at most 16 deep"}));
  std::string extents;
  for (int i = 0; i < 100; ++i) extents += "1,";
  CHECK(mentions(safetensors_refusal(R"({"x":{"shape":[)" + extents), {"'shape'", "at most 64"}));
  CHECK(safetensors_refusal(R"({"x":{"note":[{"dtype":1}],"dtype":"U8","shape":[0],"data_offsets":[0,0]}})") ==
        "nothing was thrown");

  write_file(file, std::string("\x93NUMPY\2\0\0\0\0\1", 12));
  CHECK(mentions(message_of<nd::FileError>([&] { nd::load_npy(file); }), {"at most 1048576 bytes"}));
}

}  // namespace
}  // namespace tests
