// A few small calls that between them reach every kernel that uses shared memory. compute-sanitizer's racecheck, which
// is too slow for the whole suite, can run these.
#include "tests/ops/trial.hpp"
#include "tests/support/checks.hpp"

namespace tests {
namespace {

void check(const std::string& op, const Samples& samples, const std::vector<DType>& dtypes,
           const std::vector<Layout>& layouts = {Layout::c}, std::optional<Data> data = {}) {
  const nd::ContextScope scope(gpu());
  for (const Sample& sample : samples) {
    for (const DType dtype : dtypes) {
      for (const Layout layout : layouts) Trial(cases_of(op), sample, dtype, layout, 1, data).check_by_name();
    }
  }
}

const std::vector<DType> kWords{DType::float32, DType::int64};
const std::vector<DType> kWidths{DType::uint8, DType::float16, DType::float32, DType::float64};
const nd::Attributes kDown{{"axis", 0}};

TEST_CASE("each sorting kernel", "[gpu][shared_memory]") {
  const Samples samples{{{{2, 200}}},         {{{40, 20}}},  {{{9, 1000}}}, {{{600, 9}}, kDown}, {{{9, 1100}}},
                        {{{1500, 9}}, kDown}, {{{2, 2000}}}, {{{3000}}},    {{{17000}}},         {{{40000}}}};
  check("sort", samples, kWords, {Layout::c}, Data::spread);
  check("argsort", samples, kWords, {Layout::c}, Data::narrow_range);
  check("sort", {{{{5000}}}}, {DType::int8});
  check("sort", {{{{1 << 20}}}}, {DType::float16});
}

TEST_CASE("each kernel that sorts pairs", "[gpu][shared_memory]") {
  for (const Data data : {Data::spread, Data::extremes}) {
    for (const DType values : {DType::int32, DType::int64}) {
      const Samples samples{
          {{{9, 600}, {9, 600}}, {}, values}, {{{2100}, {2100}}, {}, values}, {{{12000}, {12000}}, {}, values}};
      check("sort_by_key", samples, kWords, {Layout::c}, data);
    }
  }
}

TEST_CASE("each selecting kernel", "[gpu][shared_memory]") {
  const Samples samples{{{{9, 1000}}, {{"k", 5}}},
                        {{{2, 40000}}, {{"k", 100}}},
                        {{{40000}}, {{"k", 1000}}},
                        {{{300000}}, {{"k", 1500}}},
                        {{{3000, 5}}, {{"k", 3}, {"axis", 0}}}};
  for (const Data data : {Data::spread, Data::few_distinct}) check("top_k", samples, kWords, {Layout::c}, data);
  check("top_k", {{{{9000, 5}}, {{"k", 3}, {"axis", 0}}}}, kWords);
  check("top_k", {{{{2048, 1025}}, {{"k", 2}}}, {{{16400, 19}}, {{"k", 3}}}}, {DType::uint8});
}

TEST_CASE("each scanning kernel", "[gpu][shared_memory]") {
  check("cummax", {{{{70000}}}, {{{300, 33}}}, {{{900, 70}}, kDown}, {{{3, 700}}, kDown}}, kWidths,
        {Layout::c, Layout::fortran});
  check("cumsumprod", {{{{20000}, {20000}}}}, {DType::float32});
}

TEST_CASE("each kernel that joins, gathers or scatters", "[gpu][shared_memory]") {
  check("concat", {{{{50, 3}, {50, 9000}}, {{"axis", 1}}}}, {DType::uint8});
  check("take", {{{{99, 17}, {900}}, {}, {}, 99}}, {DType::uint8, DType::float32});
  check("put_along_axis", {{{{99}, {3000}, {3000}}, {}, {}, 99}, {{{9000}, {99}, {99}}, {}, {}, 9000}}, {DType::int32});
  check("scatter_add", {{{{99}, {9000}, {9000}}, {}, {}, 99}, {{{30000}, {9000}, {9000}}, {}, {}, 30000}}, kWords);
}

TEST_CASE("each kernel that searches, counts, normalises or transposes", "[gpu][shared_memory]") {
  check("ismax", {{{{20000}}}, {{{300, 40}}, {{"axes", 0}}}, {{{50, 16}}, {{"axes", 1}}}}, kWidths);
  for (const char* op : {"reduce_any", "reduce_max"}) check(op, {{{{50, 77}}, {{"axes", 1}}}}, kWidths);
  check("nonzero", {{{{40000}}}, {{{5, 6, 70}}}}, kWidths, {Layout::c, Layout::sliced, Layout::fortran});
  check("boolean_mask", {{{{40000, 3}, {40000}}, {}, DType::boolean}}, kWidths);
  check("searchsorted", {{{{5}, {1 << 19}}}}, {DType::float32});
  check("bincount", {{{{3000}}, {{"length", 9}}, {}, 9}}, {DType::int32});
  check("bincount", {{{{3000}}, {{"length", 9000}}, {}, 9000}}, {DType::int32});
  check("unique", {{{{5000}}}}, {DType::float32}, {Layout::c}, Data::few_distinct);
  check("softmax", {{{{2, 5000}}}, {{{1100, 9}}}, {{{40, 50}}, kDown}}, {DType::bfloat16, DType::float64});
  check("copy", {{{{128, 64}}}, {{{101, 99}}}, {{{9, 50}}}}, kWidths, {Layout::fortran});
}

TEST_CASE("each kernel on ragged rows", "[gpu][shared_memory]") {
  const auto rows = [](const nd::Attributes& attributes = {}) {
    return Samples{{{{9000}, {300}}, attributes, {}, 9000}, {{{17000}, {3}}, attributes, {}, 17000}};
  };
  for (const char* op : {"ragged_sort", "ragged_argsort", "ragged_scan", "ragged_reduce", "ragged_softmax"})
    check(op, rows(), kWords);
  check("ragged_top_k", rows({{"k", 5}}), kWords);
  check("repeat", {{{{300}, {300}}, {}, {}, 9000}}, {DType::float32});
}

TEST_CASE("each kernel that bins, samples or suppresses", "[gpu][shared_memory]") {
  for (const char* op : {"histogram", "sample", "non_max_suppression"})
    check(op, {cases_of(op).large[0]}, {DType::float32});
  check("sample", cases_of("sample").large, {DType::bfloat16});
  check("sample", {{{{2, 20000}, {2}}, {{"temperature", 1e9}, {"top_p", 0.75}}}}, {DType::float32});
}

TEST_CASE("each kernel that takes quantiles, ranks or rolls", "[gpu][shared_memory]") {
  check("median", {{{{25, 200}}, kDown}, {{{100001}}, {{"skip_nan", true}}}}, kWords);
  check("rankdata", {{{{2, 2100}}}}, {DType::float32});
  check("rolling", {{{{2, 3000}}, {{"window", 3}}}, {{{2, 3000}}, {{"window", 100}, {"reduction", "max"}}}}, kWords);
  check("rolling", {{{{700, 11}}, {{"window", 40}, {"axis", 0}}}}, kWords);
}

}  // namespace
}  // namespace tests
