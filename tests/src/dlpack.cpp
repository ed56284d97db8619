// tests/python tries the same against NumPy and PyTorch.
#include <dlpack/dlpack.h>

#include "tests/support/checks.hpp"
#include "tests/support/data.hpp"
#include "tests/support/simulated_gpu.hpp"

namespace tests {
namespace {

/// Another library's tensor: int64 [2, 3].
struct Foreign {
  std::int64_t values[7] = {0, 1, 2, 3, 4, 5, 6}, shape[2] = {2, 3}, strides[2] = {-3, 1};
  int deletions = 0;
  DLManagedTensorVersioned managed{{1, 0},
                                   &deletions,
                                   [](DLManagedTensorVersioned* self) { ++*static_cast<int*>(self->manager_ctx); },
                                   0,
                                   {values, {kDLCPU, 0}, 2, {kDLInt, 64, 1}, shape, nullptr, 0}};
  DLTensor& tensor = managed.dl_tensor;
};

TEST_CASE_METHOD(Foreign, "an imported tensor is shared until its last view goes") {
  std::optional<nd::NDArray> row = nd::from_dlpack(&managed)[1];
  row->fill(9);
  CHECK(Ints(values, values + 7) == Ints{0, 1, 2, 9, 9, 9, 6});
  CHECK(deletions == 0);
  row.reset();
  CHECK(deletions == 1);
}

TEST_CASE_METHOD(Foreign, "an import takes negative strides, a byte offset and no deleter") {
  tensor.strides = strides;
  tensor.byte_offset = 32;
  managed.deleter = nullptr;
  CHECK(ints(nd::from_dlpack(&managed)) == Ints{4, 5, 6, 1, 2, 3});
}

TEST_CASE_METHOD(Foreign, "nothing writes a read-only tensor") {
  managed.flags = DLPACK_FLAG_BITMASK_READ_ONLY;
  const nd::NDArray x = nd::from_dlpack(&managed);
  CHECK(mentions(message_of<nd::AccessError>([&] { x[0].fill(9); }), {"read-only"}));
  CHECK_THROWS_AS(x.write<std::int64_t>(), nd::AccessError);
  CHECK_THROWS_AS(nd::flip(x, {}, {{x}}), nd::AccessError);
  CHECK(ints(x + 1) == Ints{1, 2, 3, 4, 5, 6});
  CHECK(nd::from_dlpack(nd::to_dlpack(x, nd::Context::cpu())).is_read_only());

  const std::int64_t* constant = values;
  CHECK(nd::NDArray::wrap(constant, nd::ShapeInfo({7}), DType::int64, nd::Context::cpu()).is_read_only());
  CHECK(!nd::NDArray::wrap(values, nd::ShapeInfo({7}), DType::int64, nd::Context::cpu()).is_read_only());
}

TEST_CASE_METHOD(Foreign, "a tensor that is refused is still deleted") {
  std::string words;
  SECTION("version") { managed.version.major = 2, words = "2.0"; }
  SECTION("dtype") { tensor.dtype = {kDLComplex, 32, 1}, words = "complex32"; }
  SECTION("lanes") { tensor.dtype.lanes = 4, words = "int64x4"; }
  SECTION("device") { tensor.device.device_type = kDLROCM, words = "device type 10"; }
  SECTION("rank") { tensor.ndim = 17, words = "rank 17"; }
  SECTION("alignment") { tensor.byte_offset = 1, words = "aligned"; }
  CHECK(mentions(message_of<nd::Error>([&] { nd::from_dlpack(&managed); }), {words}));
  CHECK(deletions == 1);
}

TEST_CASE("every dtype and layout survives DLPack, without a copy") {
  on_each_backend([] {
    const nd::Context& context = nd::Context::current();
    for (const DType dtype : nd::kRealDTypes) {
      for (const Layout layout : kLayouts) {
        for (const Extents& shape : {Extents{}, {3, 4, 2}, {0, 3}}) {
          const nd::NDArray x = Fenced(random_tensor(dtype, shape, Data::awkward, 1), layout).array();
          const nd::NDArray back = nd::from_dlpack(nd::to_dlpack(x, context), context);
          REQUIRE(difference(to_tensor(back), to_tensor(x)) == "");
          if (back.is_read_only()) continue;
          back.fill(1);
          REQUIRE(ints(x) == Ints(x.size(), 1));
        }
      }
    }
    const nd::NDArray x = counting({5});
    x.assign(nd::from_dlpack(nd::to_dlpack(x.flip(), context), context));
    CHECK(ints(x) == Ints{4, 3, 2, 1, 0});
  });
}

TEST_CASE("exported memory is the only copy, until the receiver is done") {
  SimulatedGpu driver;
  const nd::Context first = driver.context(), second = first.with_new_stream();
  const nd::NDArray x = SimulatedGpu::increment(counting({2}), {.context = first});

  driver.counts().host_waits = 0;
  DLManagedTensorVersioned* exported = nd::to_dlpack(x, second);
  auto* values = static_cast<std::int64_t*>(exported->dl_tensor.data);
  CHECK(exported->dl_tensor.device.device_type == kDLCUDA);
  CHECK(driver.counts().host_waits == 0);
  driver.run_all(second.stream());
  CHECK(Ints(values, values + 2) == Ints{1, 2});
  CHECK_THROWS_AS(nd::to_dlpack(x, nd::Context::cpu()), nd::AccessError);
  values[0] = 7;
  exported->deleter(exported);
  CHECK(ints(x) == Ints{7, 2});

  exported = nd::to_dlpack(x, nd::Context::cpu());
  values = static_cast<std::int64_t*>(exported->dl_tensor.data);
  values[1] = 20;
  SimulatedGpu::increment(x, {{x}, first});
  CHECK(Ints(values, values + 2) == Ints{8, 21});
  exported->deleter(exported);

  driver.counts().transfers = 0;
  SimulatedGpu::increment(SimulatedGpu::increment(x, {{x}, first}), {{x}, first});
  CHECK(driver.counts().transfers == 1);
}

}  // namespace
}  // namespace tests
