#include "tests/bench/transfers.hpp"

#include <ndops/ndops.hpp>

#include "tests/bench/timing.hpp"

namespace bench {

namespace nd = ndops;

void report_transfers() {
  constexpr int kRounds = 9;
  const nd::Context& gpu = nd::Context::current();
  // Each round first makes the other side's copy the newer one. The first also brings the host's pages into being.
  const auto report = [&](const std::string& id, const auto& prepare, const std::function<void()>& call) {
    std::vector<double> times;
    for (int round = 0; round < kRounds; ++round) {
      prepare();
      gpu.synchronize();
      times.push_back(time_batch(call, 1));
    }
    std::cout << id << ',' << median(times) << '\n';
  };
  std::cout << "id,ndops_ms\n";
  for (const std::int64_t kilobytes : {64, 256, 1 << 11, 1 << 12, 1 << 15, 1 << 20}) {
    const nd::NDArray x = nd::zeros({.shape = {kilobytes * 1024}, .dtype = nd::DType::uint8});
    const std::string size = std::to_string(kilobytes) + "KB";
    report("download-" + size, [&] { x.fill(1); }, [&] { x.read<std::uint8_t>(); });
    report("upload-" + size, [&] { x.write<std::uint8_t>(); }, [&] { x.read<std::uint8_t>(gpu); });
  }
  const nd::NDArray x = nd::zeros({.shape = {1 << 28}});
  const auto touch = [&] { x[0].fill(1); };
  report("item-of-1GB", touch, [&] { x[0].item<float>(); });
  report("fill-and-item-of-1GB", touch, [&] { touch(), x[0].item<float>(); });
  report("print-1GB", touch, [&] { to_string(x); });
  report("print-1GB-rank-3", touch, [&] { to_string(x.reshape({1 << 8, 1 << 10, -1})); });
}

}  // namespace bench
