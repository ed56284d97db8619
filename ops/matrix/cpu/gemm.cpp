#include <algorithm>

#include "ops/matrix/helpers.hpp"
#include "ops/matrix/shared_library.hpp"

namespace ndops {
namespace {

enum CblasConstant : std::uint8_t { kRowMajor = 101, kAsItIs = 111, kTransposed = 112 };
template <class T>
using CblasGemm = void(int order, int a_form, int b_form, int rows, int columns, int depth, T alpha, const T* a,
                       int a_pitch, const T* b, int b_pitch, T beta, T* c, int c_pitch);

template <class T>
CblasGemm<T>* cblas_gemm() {
  static auto* const kGemm =
      SharedLibrary("NDOPS_CBLAS", {"libopenblas.so.0", "libmkl_rt.so.2", "libcblas.so.3", "libblas.so.3"})
          .find<CblasGemm<T>>(sizeof(T) == 4 ? "cblas_sgemm" : "cblas_dgemm");
  return kGemm;
}

/// For machines without a CBLAS, and for extents that do not fit its ints.
template <class T>
void plain_gemm(const Gemm& job, T* c, const T* a, const T* b) {
  const auto at = [](const BlasMatrix& matrix, std::int64_t row, std::int64_t column) {
    return matrix.transposed ? column * matrix.pitch + row : row * matrix.pitch + column;
  };
  for (std::int64_t i = 0; i < job.rows; ++i) {
    T* row = c + i * job.c.pitch;
    std::fill_n(row, job.columns, T{0});
    for (std::int64_t k = 0; k < job.depth; ++k) {
      const T factor = a[at(job.a, i, k)];
      for (std::int64_t j = 0; j < job.columns; ++j) row[j] += factor * b[at(job.b, k, j)];
    }
  }
}

template <class T>
void gemm_of(const Gemm& job) {
  const bool fits = std::max({job.rows, job.columns, job.depth, job.c.pitch, job.a.pitch, job.b.pitch}) <= INT32_MAX;
  const auto form = [](const BlasMatrix& matrix) { return matrix.transposed ? kTransposed : kAsItIs; };
  for (std::int64_t i = 0; i < job.batch.extent; ++i) {
    T* c = static_cast<T*>(job.c.data) + i * job.batch.strides[0];
    const T* a = static_cast<T*>(job.a.data) + i * job.batch.strides[1];
    const T* b = static_cast<T*>(job.b.data) + i * job.batch.strides[2];
    if (CblasGemm<T>* gemm = fits ? cblas_gemm<T>() : nullptr) {
      gemm(kRowMajor, form(job.a), form(job.b), job.rows, job.columns, job.depth, 1, a, job.a.pitch, b, job.b.pitch, 0,
           c, job.c.pitch);
    } else {
      plain_gemm(job, c, a, b);
    }
  }
}

}  // namespace

void helpers::gemm(Cpu /*on*/, const Gemm& job) {
  if (job.dtype == DType::float32) gemm_of<float>(job);
  else gemm_of<double>(job);
}

}  // namespace ndops
