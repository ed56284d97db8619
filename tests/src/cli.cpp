#include "tests/support/checks.hpp"

namespace tests {
namespace {

struct Cli {
  TemporaryFolder folder;
  std::string x = folder / "x.npy", a = folder / "a.npy", b = folder / "b.npy";

  Cli() { nd::save_npy(x, nd::NDArray::from<float>({2, 3}, {3, 1, 2, 9, 7, 8})); }
  static Outcome ndops(const std::string& arguments) { return run_program("ndops", arguments); }
};

TEST_CASE_METHOD(Cli, "ndops run saves each output, or prints them") {
  CHECK(ndops("run top_k " + x + " k=1 --device cpu -o " + a + " -o " + b).status == 0);
  CHECK(ints(nd::load_npy(a)) == Ints{3, 9});
  CHECK(ints(nd::load_npy(b)) == Ints{0, 0});
  CHECK(ndops("run argmax " + x + " axes=0,-1").out == "positions: int64 []\n3\n");
  CHECK(ndops("run fill " + x + " value=2 --device cpu").out == "target: float32 [2, 3]\n[[2. 2. 2.]\n [2. 2. 2.]]\n");
  CHECK(ndops("run sort " + x + " axis=-1 --device cpu -o " + x).status == 0);
  CHECK(ints(nd::load_npy(x)) == Ints{1, 2, 3, 7, 8, 9});
}

TEST_CASE_METHOD(Cli, "bad input to ndops run gets a message and exit 1, and touches no file") {
  write_file(a, "old");
  const std::pair<std::string, std::string> refusals[] = {
      {"top_k " + x + " k=7 -o " + b, "'k'"},
      {"top_k " + x + " k=1", "one -o for each output"},
      {"top_k " + x + " k=1 -o " + a, "different file"},
      {"top_k " + x + " k=1 -o " + folder / "absent/b.npy", "absent/b.npy"},
      {"cast " + x + " dtype=bfloat16", "bfloat16"},
      {"cumsun " + x, "did you mean 'cumsum'"},
      {"sort " + a, "not a .npy"},
      {"sort " + x + " " + x, "takes 1 input"},
      {"sort " + x + " --fast", "--fast"},
  };
  for (const auto& [arguments, words] : refusals) {
    const Outcome outcome = ndops("run " + arguments + " --device cpu -o " + a);
    CHECK(outcome.status == 1);
    CHECK(mentions(outcome.errors, {words}));
    CHECK(read_file(a) == "old");
    CHECK(folder.file_count() == 2);
  }
  CHECK(ndops("run sort " + x + " --device cuda:99").status == 1);
}

TEST_CASE_METHOD(Cli, "ndops run takes any number of arrays where the op does") {
  CHECK(ndops("run split " + x + " sizes=1,2 axis=1 -o " + a + " -o " + b).status == 0);
  CHECK(ndops("run concat " + b + " " + a + " axis=1").out == "result: float32 [2, 3]\n[[1. 2. 3.]\n [7. 8. 9.]]\n");
  CHECK(ndops("run arange stop=3 -o " + a).status == 0);
  const Outcome outcome = ndops("run take " + x + " " + a + " -o " + b);
  CHECK(outcome.status == 1);
  CHECK(mentions(outcome.errors, {"take", "got 2"}));
  CHECK(nd::load_npy(b).shape() == nd::Shape{2, 2});
}

TEST_CASE_METHOD(Cli, "ndops reads and writes archives") {
  for (const std::string& both : {folder / "both.npz", folder / "both.safetensors"}) {
    CHECK(ndops("run top_k " + x + " k=1 --compress -o " + both).status == 0);
    CHECK(ndops("show " + both).out == "indices: int64 [2, 1]\n[[0]\n [0]]\nvalues: float32 [2, 1]\n[[3.]\n [9.]]\n");
    CHECK(ndops("run reduce_sum " + both + ":values").out == "result: float32 []\n12.\n");
    CHECK(mentions(ndops("run sort " + both).errors, {"2 arrays", "indices, values"}));
    CHECK(mentions(ndops("show " + both + ":value").errors, {"no array 'value'"}));
    std::filesystem::rename(both, a);
    CHECK(ndops("show " + a + ":indices").status == 0);
  }
  CHECK(ndops("run zeros shape=9000 --compress -o " + folder / "zeros.npz").status == 0);
  CHECK(mentions(ndops("show --max-inflated 1KiB " + folder / "zeros.npz").errors, {"inflates", "1024"}));
}

TEST_CASE_METHOD(Cli, "an archive keeps its other arrays when it is an input too, or when a member is named") {
  const nd::NamedArrays old{{"w", nd::NDArray::from<int>({2, 1})}, {"other", counting({3})}};
  const std::string npz = folder / "a.npz", safetensors = folder / "a.safetensors";
  nd::save_npz(npz, old, {.compressed = true});
  nd::save_safetensors(safetensors, old, {.metadata = {{"step", "7"}}});
  for (const std::string& archive : {npz, safetensors}) {
    const auto load = [&] { return archive == npz ? nd::load_npz(archive) : nd::load_safetensors(archive); };
    CHECK(ndops("run sort " + archive + ":w -o " + archive).status == 0);
    CHECK((ints(load().at("w")) == Ints{2, 1} && ints(load().at("sorted")) == Ints{1, 2}));
    CHECK(ndops("run top_k " + x + " k=1 -o " + archive + ":w -o " + archive + ":at/0").status == 0);
    CHECK((ints(load().at("w")) == Ints{3, 9} && ints(load().at("at/0")) == Ints{0, 0}));
    CHECK((load().size() == 4 && ints(load().at("other")) == Ints{0, 1, 2}));
    CHECK(mentions(ndops("run top_k " + x + " k=1 -o " + archive + ":w -o " + archive + ":w").errors, {"twice"}));
  }
  CHECK(nd::load_safetensors_metadata(safetensors) == nd::Metadata{{"step", "7"}});
  CHECK(ndops("run sort " + x + " -o " + folder / "new.npz:v").status == 0);
  CHECK(nd::load_npz(folder / "new.npz").contains("v"));
  write_file(npz, "damaged");
  CHECK(ndops("run sort " + x + " -o " + npz + ":w").status == 1);
  CHECK(read_file(npz) == "damaged");
  CHECK(folder.file_count() == 4);
}

TEST_CASE_METHOD(Cli, "an output's suffix chooses its format in any case, and another format's is refused") {
  for (const char* name : {"o.csv", "o.npy.gz", "o.PT", "x.npy:w", "o.npz:"})
    CHECK(ndops("run sort " + x + " -o " + folder / name).status == 1);
  CHECK(folder.file_count() == 1);
  for (const auto& [name, start] :
       {std::pair("K.NPZ", "PK"), {"plain", "\x93NUMPY"}, {"lr=0.1", "\x93NUMPY"}, {"12:30", "\x93NUMPY"}}) {
    CHECK(ndops("run sort " + x + " -o " + folder / name).status == 0);
    CHECK(read_file(folder / name).starts_with(start));
  }
}

TEST_CASE_METHOD(Cli, "ndops run takes numbers, pipes and the standard streams") {
  const std::string program = std::filesystem::read_symlink("/proc/self/exe").replace_filename("ndops");
  CHECK(ndops("run clip " + x + " -1 2.5").out == "result: float32 [2, 3]\n[[2.5 1.  2. ]\n [2.5 2.5 2.5]]\n");
  CHECK(ndops("run random_uniform none shape=2 seed=1").out == ndops("run random_uniform 0 shape=2 seed=1").out);
  CHECK(ndops("run add " + x + " 1 -o - | " + program + " run sum -").out == "result: float32 []\n36.\n");
  CHECK(ndops("run max - < " + x).out == "result: float32 []\n9.\n");
  CHECK(ndops("run top_k " + x + " k=1 -o " + folder / "both.npz").status == 0);
  CHECK(run_program("ndops", "run add -- -:values -:indices", "cat " + folder / "both.npz |").out ==
        "result: float32 [2, 1]\n[[3.]\n [9.]]\n");
}

TEST_CASE_METHOD(Cli, "ndops show lists a file, and goes on past an array that it cannot read") {
  const std::string archive = folder / "a.safetensors";
  nd::save_safetensors(archive, {{"a", nd::NDArray::from<std::int8_t>({1})}, {"b", counting({2})}});
  CHECK(ndops("show --list " + archive).out == "a: int8 [1]\nb: int64 [2]\n");
  std::string bytes = read_file(archive);
  write_file(archive, bytes.replace(bytes.find("I8"), 2, "X8"));
  const Outcome outcome = ndops("show " + archive);
  CHECK((outcome.status == 1 && outcome.out == "b: int64 [2]\n[0 1]\n"));
  CHECK(mentions(outcome.errors, {"array 'a'", "X8"}));
  CHECK(ndops("run negative " + archive + ":b -o " + archive + ":b").status == 0);
  CHECK(mentions(read_file(archive), {"X8"}));
}

TEST_CASE_METHOD(Cli, "ndops info says what is in use") {
  CHECK(mentions(ndops("info").out, {ndops("--version").out, "cuda:0", "Architectures", "Vector target", "BLAS"}));
}

TEST_CASE_METHOD(Cli, "ndops run traces when asked") {
  CHECK(ndops("run sort " + x + " --device cpu --trace")
            .errors.starts_with("sort(float32 [2, 3]) -> float32 [2, 3] on cpu"));
}

TEST_CASE_METHOD(Cli, "ndops lists and describes ops, and shows files") {
  CHECK(mentions(ndops("list").out, {"sort(x; axis=-1, descending=false) -> sorted\n", "nonzero_bounded("}));
  CHECK(mentions(ndops("describe cumsumprod").out, {"weights", "float16", "reverse"}));
  CHECK(ndops("describe nothing").status == 1);
  CHECK(mentions(ndops("show " + x).out, {"float32 [2, 3]", "[[3. 1. 2.]\n [9. 7. 8.]]"}));
}

}  // namespace
}  // namespace tests
