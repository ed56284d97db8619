#include <cuda_fp16.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/transform_iterator.h>

#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_scan.cuh>
#include <cub/device/device_segmented_sort.cuh>
#include <cub/device/device_select.cuh>
#include <ndops/type_switch.hpp>

#include "tests/bench/cub_peer.hpp"

namespace bench {
namespace {

using Algorithm = std::function<cudaError_t(void* scratch, std::size_t& bytes)>;

struct RowStart {
  int length;
  __host__ __device__ int operator()(int row) const { return row * length; }
};
struct RowOf {
  int length;
  __host__ __device__ int operator()(int position) const { return position / length; }
};

/// Device memory that lasts as long as the last copy of this.
struct Memory {
  nd::NDArray owner;
  void* data;

  explicit Memory(const nd::NDArray& array)
      : owner(array), data(nd::switch_dtype(array.dtype(), [&]<class T>(T) -> void* {
          return array.write<T>(nd::Context::current()).data();
        })) {}
  explicit Memory(std::int64_t bytes) : Memory(nd::NDArray::empty({bytes}, nd::DType::uint8)) {}
};

struct Problem {
  std::string op;
  int size, length;
  Memory in, out, values, sorted_values;
  cudaStream_t stream;

  template <class Key>
  Algorithm whole_sort() const {
    return [*this](void* scratch, std::size_t& bytes) {
      const auto* from = static_cast<Key*>(in.data);
      auto* to = static_cast<Key*>(out.data);
      if constexpr (sizeof(Key) == 4) {
        if (op != "sort") {
          return cub::DeviceRadixSort::SortPairs(scratch, bytes, from, to, static_cast<int*>(values.data),
                                                 static_cast<int*>(sorted_values.data), size, 0, 32, stream);
        }
      }
      return cub::DeviceRadixSort::SortKeys(scratch, bytes, from, to, size, 0, 8 * sizeof(Key), stream);
    };
  }

  Algorithm row_sort() const {
    return [*this](void* scratch, std::size_t& bytes) {
      const auto starts = thrust::make_transform_iterator(thrust::make_counting_iterator(0), RowStart{length});
      const auto* from = static_cast<float*>(in.data);
      auto* to = static_cast<float*>(out.data);
      const int rows = size / length;
      if (op == "sort")
        return cub::DeviceSegmentedSort::SortKeys(scratch, bytes, from, to, size, rows, starts, starts + 1, stream);
      return cub::DeviceSegmentedSort::StableSortPairs(scratch, bytes, from, to, static_cast<int*>(values.data),
                                                       static_cast<int*>(sorted_values.data), size, rows, starts,
                                                       starts + 1, stream);
    };
  }

  template <class T, class Operator>
  Algorithm whole_scan(Operator combine) const {
    return [*this, combine](void* scratch, std::size_t& bytes) {
      return cub::DeviceScan::InclusiveScan(scratch, bytes, static_cast<T*>(in.data), static_cast<T*>(out.data),
                                            combine, size, stream);
    };
  }

  Algorithm row_sums() const {
    return [*this](void* scratch, std::size_t& bytes) {
      const auto rows = thrust::make_transform_iterator(thrust::make_counting_iterator(0), RowOf{length});
      return cub::DeviceScan::InclusiveSumByKey(scratch, bytes, rows, static_cast<float*>(in.data),
                                                static_cast<float*>(out.data), size, cuda::std::equal_to<>(), stream);
    };
  }

  Algorithm positions_of_flags() const {
    return [*this](void* scratch, std::size_t& bytes) {
      return cub::DeviceSelect::Flagged(scratch, bytes, thrust::make_counting_iterator(std::int64_t{0}),
                                        static_cast<bool*>(in.data), static_cast<std::int64_t*>(out.data),
                                        static_cast<int*>(values.data), size, stream);
    };
  }

  Algorithm algorithm(nd::DType dtype) const {
    using enum nd::DType;
    const bool whole = length == size, sorts = op == "sort", pairs = op == "argsort" || op == "sort_by_key";
    if (dtype == float32 && (sorts || pairs)) return whole ? whole_sort<float>() : row_sort();
    if (dtype == float32 && op == "cumsum") return whole ? whole_scan<float>(cuda::std::plus<>()) : row_sums();
    if (!whole) return nullptr;
    if (dtype == float32 && op == "cummax") return whole_scan<float>(cuda::maximum<>());
    if (dtype == int64 && op == "cumsum") return whole_scan<std::int64_t>(cuda::std::plus<>());
    if (dtype == boolean && op == "nonzero") return positions_of_flags();
    if (dtype == int32 && (sorts || pairs)) return whole_sort<int>();
    if (!sorts) return nullptr;
    if (dtype == int64) return whole_sort<std::int64_t>();
    if (dtype == float64) return whole_sort<double>();
    if (dtype == float16) return whole_sort<__half>();
    return dtype == uint8 ? whole_sort<std::uint8_t>() : nullptr;
  }
};

}  // namespace

std::function<void()> cub_call(const Workload& workload, const nd::NDArray& x) {
  const bool along_rows = workload.axes.empty() || workload.axes[0] == x.rank() - 1;
  if (!along_rows || !x.shape_info().is_dense() || x.size() > INT32_MAX) return nullptr;
  const Problem problem{workload.op,
                        static_cast<int>(x.size()),
                        static_cast<int>(x.shape().back()),
                        Memory(x),
                        Memory(x.size() * 8),
                        Memory(x.size() * 4),
                        Memory(x.size() * 4),
                        nd::Context::current().stream()};
  const Algorithm algorithm = problem.algorithm(x.dtype());
  std::size_t bytes = 0;
  if (!algorithm || algorithm(nullptr, bytes) != cudaSuccess) return nullptr;
  return [algorithm, bytes, scratch = Memory(static_cast<std::int64_t>(bytes))]() mutable {
    if (const cudaError_t status = algorithm(scratch.data, bytes)) throw nd::DeviceError(cudaGetErrorString(status));
  };
}

}  // namespace bench
