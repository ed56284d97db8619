// Runs the programs in docs/examples.
#include <algorithm>
#include <cmath>

#include "docs/examples/detection.hpp"
#include "docs/examples/neighbours.hpp"
#include "docs/examples/roc_auc.hpp"
#include "tests/support/checks.hpp"

namespace tests {
namespace {

TEST_CASE("the tour says where it runs, and takes any .npy file") {
  const Outcome plain = run_program("example_tour", "");
  CHECK(plain.status == 0);
  CHECK(mentions(plain.out, {"Running on the ", "[[0. 2. 3. 9.]", "argmax: int64 [3]\n[3 2 3]"}));

  const TemporaryFolder folder;
  for (const nd::Shape& shape : {nd::Shape{}, {5}, {2, 0}, {2, 3, 4}}) {
    nd::save_npy(folder / "x.npy", counting(shape));
    CHECK(mentions(run_program("example_tour", folder / "x.npy").out, {"matrix_set_diag"}));
  }
  CHECK(run_program("example_tour", folder / "absent.npy").status == 1);
}

TEST_CASE("the example of a custom op runs it by name, and has its bad calls refused") {
  CHECK(run_program("example_custom_op", "").out ==
        "[1. 3. 5. 7. 9.]\n[-16. -12.  -8.  -4.]\nndops: difference: 'x' must have rank 1, got [2, 3]\n");
}

TEST_CASE("the example of an op with options gives one result typed, by name and from C") {
  CHECK(run_program("example_blend", "").out ==
        "typed: [-11. -15.]\nby name: [-11. -15.]\nfrom C: [-11. -15.]\n"
        "ndops: blend: 'rounding' must be one of none, down, up, got 'sideways'\n");
}

TEST_CASE("the example runs Thrust between two ops", "[gpu]") {
  gpu();
  CHECK(run_program("example_thrust", "").out == "[ 5  9 12 14 15]\n");
}

TEST_CASE("sampling keeps the likeliest tokens that reach p, and never a masked one") {
  on_each_backend([] {
    const nd::NDArray chances = nd::NDArray::from<float>({.125, .5, .0625, .25, .0625, 0});
    const nd::NDArray logits = nd::cast(nd::log(chances), {.dtype = DType::bfloat16}).broadcast_to({4, 6});
    const nd::NDArray draws = nd::NDArray::from<float>({0, 0.6, 0.99, 1 - 0x1p-24});
    CHECK(ints(nd::sample(logits, draws, {.top_k = 5, .top_p = 0.8})) == Ints{1, 3, 0, 0});
    CHECK(ints(nd::sample(logits, draws)) == Ints{1, 3, 4, 4});
    CHECK(ints(nd::sample(logits, draws, {.top_k = 1, .top_p = 0.8})) == Ints{1, 1, 1, 1});
  });
  CHECK(run_program("example_sampling", "").out.starts_with("tokens: ["));
  CHECK(std::ranges::count(run_program("example_graph", "").out, '[') == 3);
}

TEST_CASE("detection keeps the best box of each cluster, for each class that passes the threshold") {
  on_each_backend([] {
    const nd::NDArray boxes = nd::NDArray::from<float>({3, 4}, {0, 0, 9, 9, 1, 0, 9, 9, 20, 20, 30, 30});
    const nd::NDArray scores = nd::NDArray::from<float>({3, 2}, {.5, .75, .875, 0, .25, .01});
    const examples::Detections found = examples::detect(boxes, scores);
    CHECK(found.scores.to_vector<float>() == std::vector<float>{.875, .75, .25});
    CHECK(ints(found.classes) == Ints{0, 1, 0});
    CHECK(ints(found.boxes.slice(nd::all, 0)) == Ints{1, 0, 20});
    CHECK(examples::detect(boxes, scores * 0).boxes.shape() == nd::Shape{0, 4});
  });
  CHECK(mentions(run_program("example_detection", "").out, {"100 detections"}));
}

TEST_CASE("ROC-AUC counts ties as half, and needs both classes") {
  const nd::NDArray scores = nd::NDArray::from<float>({.9, .4, .4, .7, .1, .4});
  const nd::NDArray labels = nd::NDArray::from<int>({1, 1, 0, 0, 0, 1});
  on_each_backend([&] {
    CHECK(examples::roc_auc(scores, labels) == 2.0 / 3);
    CHECK(examples::roc_auc(nd::where(labels, INFINITY, -INFINITY), labels) == 1);
    CHECK_THROWS_AS(examples::roc_auc(scores, labels * 0), std::invalid_argument);
    CHECK_THROWS_AS(examples::roc_auc(scores * NAN, labels), std::invalid_argument);
  });
  const TemporaryFolder folder;
  nd::save_npy(folder / "scores.npy", scores);
  nd::save_npy(folder / "labels.npy", labels);
  CHECK(run_program("example_roc_auc", folder / "scores.npy" + " " + folder / "labels.npy").out ==
        "0.666666666666667\n");
  CHECK(run_program("example_roc_auc", folder / "scores.npy" + " " + folder / "scores.npy").status == 1);
}

TEST_CASE("the neighbour graph agrees with a search of every pair") {
  on_each_backend([] {
    skip_without_blas();
    constexpr int kCount = 300, kDimensions = 5, kNeighbours = 4;
    const nd::NDArray points =
        nd::random_normal({.shape = {kCount, kDimensions}, .seed = 3, .mean = 1000, .dtype = DType::float64});
    const examples::NeighbourGraph graph = examples::nearest_neighbours(points, kNeighbours, 128);
    const auto x = points.to_vector<double>(), distances = graph.distances.to_vector<double>();
    const Ints starts = ints(graph.row_starts), columns = ints(graph.columns);
    REQUIRE(starts.at(kCount) == kCount * kNeighbours);
    for (int i = 0; i < kCount; ++i) {
      std::vector<std::pair<double, int>> others;
      for (int j = 0; j < kCount; ++j) {
        double square = 0;
        for (int d = 0; d < kDimensions; ++d) square += std::pow(x[i * kDimensions + d] - x[j * kDimensions + d], 2);
        if (j != i) others.emplace_back(std::sqrt(square), j);
      }
      std::ranges::sort(others);
      for (int n = 0; n < kNeighbours; ++n) {
        REQUIRE(columns[starts[i] + n] == others[n].second);
        REQUIRE(std::abs(distances[starts[i] + n] - others[n].first) < 1e-9);
      }
    }
  });
  CHECK(mentions(run_program("example_neighbours", "").out, {"row starts: [    0     5    10 ...", "distances"}));
}

}  // namespace
}  // namespace tests
