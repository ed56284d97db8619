// Layers at the sizes that reach cuDNN and the GPU's tiles, against the CPU's results. The naive references would take
// too long there.
#include "tests/support/checks.hpp"
#include "tests/support/metered_memory.hpp"

namespace tests {
namespace {

using nd::NDArray;

constexpr DType kFloats[] = {DType::float16, DType::bfloat16, DType::float32, DType::float64};

NDArray noise(const nd::Shape& shape, DType dtype, std::int64_t seed) {
  return nd::random_normal({.shape = shape, .seed = seed}).astype(dtype);
}

/// Checks that the GPU repeats, and that it is within a few roundings of 1 of the CPU, with NaNs in the same places.
void check_against_cpu(const std::function<NDArray()>& layer) {
  const NDArray got = layer(), again = layer();
  const nd::ContextScope on_cpu(nd::Context::cpu());
  const NDArray wanted = layer();
  const DType dtype = got.dtype();
  const double allowed = dtype == DType::bfloat16  ? 3e-2
                         : dtype == DType::float16 ? 4e-3
                         : dtype == DType::float32 ? 2e-5
                                                   : 1e-13;
  CHECK(nd::allclose(got.astype(DType::float64), wanted.astype(DType::float64),
                     {.rtol = allowed, .atol = allowed, .equal_nan = true})
            .item<bool>());
  CHECK(nd::allclose(got, again, {.rtol = 0, .atol = 0, .equal_nan = true}).item<bool>());
}

struct Heads {
  std::int64_t batch, heads, key_heads, queries, keys, width, value_width;

  /// The heads lie side by side in memory, as a projection leaves them.
  NDArray q(DType dtype) const { return noise({batch, queries, heads, width}, dtype, 1).transpose(1, 2); }
  NDArray k(DType dtype) const { return noise({batch, key_heads, keys, width}, dtype, 2); }
  NDArray v(DType dtype) const { return noise({batch, key_heads, keys, value_width}, dtype, 3); }
};

constexpr Heads kHeads[] = {{3, 8, 2, 330, 330, 64, 64},   {1, 6, 3, 260, 701, 128, 128}, {3, 8, 1, 260, 190, 32, 24},
                            {1, 3, 3, 200, 701, 128, 136}, {6, 16, 1, 260, 230, 32, 24},  {1, 2, 2, 450, 450, 99, 75},
                            {2, 6, 2, 3, 2100, 128, 128},  {1, 2, 2, 1, 900, 21, 250},    {3, 4, 1, 1, 77, 40, 56},
                            {1, 2, 1, 100, 100, 64, 64}};

std::string to_string(const Heads& shape) {
  return tests::to_string(
      {shape.batch, shape.heads, shape.key_heads, shape.queries, shape.keys, shape.width, shape.value_width});
}

TEST_CASE("attention of long sequences is right under each kind of mask, over NaNs too", "[gpu][attention]") {
  const nd::ContextScope on_gpu(gpu());
  for (const Heads& shape : kHeads) {
    for (const DType dtype : kFloats) {
      INFO(dtype << ' ' << to_string(shape));
      const NDArray q = shape.q(dtype), k = shape.k(dtype), v = shape.v(dtype), key = nd::arange(shape.keys);
      const auto spoiled = [&](const NDArray& x, const NDArray& keys, double value) {
        return nd::where(keys.expand_dims(1), value, x).astype(dtype);
      };
      const auto check = [&](const char* what, const NDArray& keys, const NDArray& values,
                             const std::optional<NDArray>& mask, bool causal) {
        INFO(what);
        check_against_cpu([&] { return nd::attention(q, keys, values, mask, {.causal = causal}); });
      };
      check("no mask", k, v, {}, false);
      check("causal", k, v, {}, true);
      check("causal, over a late NaN", k, spoiled(v, key == shape.keys - 2, NAN), {}, true);

      const NDArray is_token = key % 5 != 3, is_seen = noise({shape.queries, shape.keys}, DType::float32, 4) > 0;
      const NDArray has_keys = (nd::arange(shape.queries) % 70 != 1).expand_dims(1);
      check("padding", k, v, is_token, false);
      check("padding, over NaNs", spoiled(k, key == 3, INFINITY), spoiled(v, key == 8, NAN), is_token, false);
      check("queries with no keys", k, v, is_seen & has_keys, true);
      check("a bias", k, v, noise({shape.heads, shape.queries, shape.keys}, dtype, 5), false);
    }
  }
}

TEST_CASE("a mask of overlapping windows is not written out", "[gpu][attention]") {
  const nd::ContextScope on_gpu(gpu());
  constexpr std::int64_t kLength = 4096;
  const auto memory = std::make_shared<MeteredMemory>(nd::Context::current());
  const NDArray x = nd::ones({1, 1, kLength, 16}, DType::float16), band = nd::arange(2 * kLength - 1) % 3 == 0;
  const nd::Call call{.context = nd::Context::current().with_memory(memory)};
  CHECK(nd::allclose(nd::attention(x, x, x, nd::windows(band, {.size = kLength}), {}, call), x).item<bool>());
  CHECK(memory->peak < kLength * kLength / 2);
}

TEST_CASE("a missing cuDNN names its remedies, and a decoder does not load it", "[gpu][attention][conv2d]") {
#ifndef NDOPS_WITH_CUDNN
  SKIP("the build has no cuDNN");
#endif
  gpu();
  const TemporaryFolder folder;
  const std::string cache = folder / "cache.npy", query = folder / "query.npy", images = folder / "images.npy";
  nd::save_npy(cache, nd::ones({4, 8, 2000, 64}, DType::float16));
  nd::save_npy(query, nd::ones({4, 8, 1, 64}, DType::float16));
  nd::save_npy(images, nd::ones({4, 4, 3, 3}));
  const auto run = [](const std::string& words) {
    return run_program("ndops", "run " + words + " --device cuda", "NDOPS_CUDNN=libnone.so");
  };
  CHECK(run("attention " + query + ' ' + cache + ' ' + cache).status == 0);
  CHECK(mentions(run("conv2d " + images + ' ' + images).errors, {"conv2d", "libnone.so", "libcudnn", "NDOPS_CUDNN"}));
}

TEST_CASE("attention and conv2d replay in a Graph on new data", "[gpu][attention][conv2d][graph]") {
  const nd::ContextScope on_gpu(gpu());
  const NDArray x = noise({2, 8, 256, 64}, DType::float16, 1), weight = noise({8, 8, 3, 3}, DType::float16, 2) / 8;
  const auto layers = [&] {
    const NDArray y = nd::conv2d(x, weight, {}, {.padding = {1}});
    return nd::Arrays{nd::attention(y, x, x, {}, {.causal = true})};
  };
  nd::Graph graph(layers);
  x.assign(noise(x.shape(), DType::float16, 3));
  CHECK((graph.replay()[0] == layers()[0]).all().item<bool>());
}

TEST_CASE("conv2d of many channels is right in either order of axes", "[gpu][conv2d]") {
  const nd::ContextScope on_gpu(gpu());
  for (const DType dtype : kFloats) {
    const NDArray x = noise({4, 21, 19, 64}, dtype, 1).permute({0, 3, 1, 2}), bias = noise({64}, dtype, 2);
    for (const nd::Conv2dOptions& options : {nd::Conv2dOptions{.padding = {1}},
                                             {.strides = {2}, .padding = {0, 0, 1, 1}},
                                             {.padding = {2}, .dilations = {2}, .groups = 64}}) {
      INFO(dtype << ", padding " << options.padding);
      const NDArray weight = noise({64, 64 / options.groups, 3, 3}, dtype, 3) / 24;
      for (const NDArray& images : {x, x.contiguous()})
        check_against_cpu([&] { return nd::conv2d(images, weight, bias, options); });
    }
  }
}

TEST_CASE("a large conv2d keeps an infinity to the windows that hold it", "[gpu][conv2d]") {
  const nd::ContextScope on_gpu(gpu());
  const NDArray x = noise({64, 256, 14, 14}, DType::float32, 1),
                weight = noise({256, 256, 3, 3}, DType::float32, 2) / 192;
  x.slice(3, 7, 0, 5).assign(nd::full({}, INFINITY));
  x.slice(60, 200, 9, 9).assign(nd::full({}, NAN));
  check_against_cpu([&] { return nd::conv2d(x, weight, {}, {.padding = {1}}); });
}

TEST_CASE("the norms are right for rows that a warp takes, and for those that outgrow shared memory",
          "[gpu][layer_norm][rms_norm]") {
  const nd::ContextScope on_gpu(gpu());
  for (const DType dtype : kFloats) {
    for (const nd::Shape& shape : {nd::Shape{1027, 251}, {5, 4099}, {2, 150001}}) {
      INFO(dtype << ' ' << shape);
      const NDArray x = noise(shape, dtype, 1) + 3, weight = noise({shape[1]}, dtype, 2);
      check_against_cpu([&] { return nd::layer_norm(x, weight, weight); });
      check_against_cpu([&] { return nd::rms_norm(x); });
    }
  }
}

}  // namespace
}  // namespace tests
