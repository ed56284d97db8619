// A map's input whose dtype is chosen at run time, and which is converted as it loads.
#pragma once

#include "ops/engine/cuda/map.cuh"

namespace ndops::detail {

/// Names such an input of `map`. The functor sees it as a T, which has 32 or 64 bits. Any nonzero byte of a bool is 1.
template <class T>
struct Converted {};

namespace mapping {

template <class T>
struct Source<Converted<T>> {
  static constexpr int kWidest = 2 * kPerPack<T>;
  const void* data;
  std::uint64_t scalar;
  DType dtype;
  int width;

  static Source of(const Operand& in) {
    Source source{in.on_host ? nullptr : in.data, 0, in.dtype, size_of(in.dtype)};
    if (in.on_host) std::memcpy(&source.scalar, in.data, source.width);
    return source;
  }

  /// Conversion waits for `unpack`, but for elements that are wider than T, whose bits would not fit.
  template <int N, class Places>
  __device__ __forceinline__ Pack<T, N> load(const Places& at) const {
    if (width == 4) return padded<N>(bits_at<std::uint32_t, N>(at));
    if (width == 1) return padded<N>(bits_at<std::uint8_t, N>(at));
    if (width == 2) return padded<N>(bits_at<std::uint16_t, N>(at));
    if constexpr (sizeof(T) == 8) {
      return padded<N>(bits_at<std::uint64_t, N>(at));
    } else if constexpr (N <= kPerPack<T>) {
      const auto bits = bits_at<std::uint64_t, N>(at);
      return dtype == DType::int64 ? converted<std::int64_t, N>(bits) : converted<std::uint64_t, N>(bits);
    } else {
      return {};  // no op takes 64 bits as a float, and then gives a narrower result
    }
  }

  template <int N>
  __device__ __forceinline__ Pack<T, N> unpack(const Pack<T, N>& bits) const {
    if constexpr (Floating<T>) {
      if (dtype == DType::float32) return converted<float, N>(bits);
      if (dtype == DType::float16) return converted<float16, N>(bits);
      if (dtype == DType::bfloat16) return converted<bfloat16, N>(bits);
    }
    if constexpr (std::same_as<T, double>) {
      if (dtype == DType::int64) return converted<std::int64_t, N>(bits);
      if (dtype == DType::uint64) return converted<std::uint64_t, N>(bits);
    }
    if (width == 8) return bits;
    if (dtype == DType::boolean) return converted<std::uint8_t, N, bool>(bits);
    if (dtype == DType::uint8) return converted<std::uint8_t, N>(bits);
    if (dtype == DType::int32) return converted<std::int32_t, N>(bits);
    if (dtype == DType::int8) return converted<std::int8_t, N>(bits);
    if (dtype == DType::int16) return converted<std::int16_t, N>(bits);
    return dtype == DType::uint16 ? converted<std::uint16_t, N>(bits) : converted<std::uint32_t, N>(bits);
  }

 private:
  template <class Bits, int N, class Places>
  __device__ __forceinline__ auto bits_at(const Places& at) const {
    const Source<Bits> source{static_cast<const Bits*>(data), static_cast<Bits>(scalar)};
    if constexpr (N <= kPerPack<Bits>) {
      return source.template load<N>(at);
    } else if constexpr (std::same_as<Places, PlainPack>) {
      const PlainPack rest{at.offset + (at.runs_on ? N / 2 : 0), at.runs_on};
      return Pack<uint4, 2>{{source.template load<N / 2>(at), source.template load<N / 2>(rest)}};
    } else {
      Pack<Bits, N> bits = splat<N>(source.scalar);
      if (data != nullptr) source.load_each(bits.at, at);
      return bits;
    }
  }

  /// The loaded bits, at the start of a pack of T.
  template <int N, class Loaded>
  __device__ __forceinline__ static Pack<T, N> padded(const Loaded& loaded) {
    Pack<T, N> bits{};
    std::memcpy(&bits, &loaded, sizeof(loaded));
    return bits;
  }

  template <class From, int N, class Through = From, class Bits>
  __device__ __forceinline__ static Pack<T, N> converted(const Bits& bits) {
    Pack<From, N> given;
    std::memcpy(&given, &bits, sizeof(given));
    Pack<T, N> pack;
#pragma unroll
    for (int i = 0; i < N; ++i) pack.at[i] = convert<T>(convert<Through>(given.at[i]));
    return pack;
  }
};

/// The branch on the width makes each load wait before the next is issued, so all are first fetched to L2.
template <class T>
__device__ __forceinline__ void prefetch(const Source<Converted<T>>& source, const PlainPack& at) {
  const std::byte* address = static_cast<const std::byte*>(source.data) + at.offset * source.width;
  if (at.runs_on) asm volatile("prefetch.global.L2 [%0];" ::"l"(address));
}

}  // namespace mapping
}  // namespace ndops::detail
