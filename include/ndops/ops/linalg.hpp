// Linear algebra on the matrices in the last two axes.
#pragma once

#include <ndops/call.hpp>

namespace NDOPS_API ndops {

struct MatmulOptions {
  /// Lets the GPU round float32 inputs to TF32, which is faster.
  bool tf32 = false;
};
/// Matrix products. The leading axes broadcast, and a vector is a row on the left and a column on the right.
/// [..., m, k] and [..., k, n] give [..., m, n], of their promoted dtype. NumPy's `matmul`.
NDArray matmul(const NDArray& a, const NDArray& b, const MatmulOptions& options = {}, const Call& call = {});

/// What `linear` applies last. `gelu_tanh` is `gelu` with `approximate`.
enum class Activation : std::uint8_t { none, relu, gelu, gelu_tanh, silu };
/// Their names, for calls by name.
constexpr auto option_names(Activation /*unused*/) { return std::array{"none", "relu", "gelu", "gelu_tanh", "silu"}; }

struct LinearOptions {
  /// What is applied after the bias.
  Activation activation = Activation::none;
  /// Lets the GPU round float32 inputs to TF32, which is faster.
  bool tf32 = false;
};
/// A fully connected layer: activation(x weight' + bias).
/// [..., in], [out, in] and [out] give [..., out], of their promoted dtype. PyTorch's `linear`.
NDArray linear(const NDArray& x, const NDArray& weight, const std::optional<NDArray>& bias = {},
               const LinearOptions& options = {}, const Call& call = {});

struct EinsumOptions {
  /// A letter for each axis of each input, and after "->" for each of the result: "bij,bjk->bik".
  Required<std::string> equation{};
  /// Lets the GPU round float32 inputs to TF32, which is faster.
  bool tf32 = false;
};
/// Sums of products in Einstein's notation, as a series of matrix products.
/// "..." stands for axes that broadcast. Without "->", the result has those, and then the letters that appear once, in
/// ASCII order. It has the inputs' promoted dtype, and is never a view. NumPy's `einsum`.
NDArray einsum(const Arrays& xs, const EinsumOptions& options, const Call& call = {});

}  // namespace NDOPS_API ndops
