// Between the tests' tensors and the library's arrays, in every layout.
#pragma once

#include <ndops/ndarray.hpp>

#include "tests/support/tensor.hpp"

namespace tests {

enum class Layout : std::uint8_t { c, fortran, rotated, sliced, padded, reversed, misaligned, broadcast };
inline constexpr Layout kLayouts[] = {Layout::c,      Layout::fortran,  Layout::rotated,    Layout::sliced,
                                      Layout::padded, Layout::reversed, Layout::misaligned, Layout::broadcast};
std::string to_string(Layout layout);

/// An array in a larger buffer, the rest of which holds sentinels.
class Fenced {
 public:
  Fenced(DType dtype, const Extents& shape, Layout layout);
  /// With `Layout::broadcast`, the array repeats one slice of `values`.
  Fenced(const Tensor& values, Layout layout);

  const nd::NDArray& array() const { return view_; }
  bool fence_is_intact() const;

 private:
  void keep_strides_on_gpu() const;

  nd::NDArray whole_, view_;
};

/// Brings an array's whole buffer to the current context's device.
void upload(const nd::NDArray& array);

nd::NDArray to_array(const Tensor& tensor);
Tensor to_tensor(const nd::NDArray& array);

}  // namespace tests
