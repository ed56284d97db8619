// The CPU's matrix products, through OpenBLAS.
#include <algorithm>
#include <complex>
#include <ndops/cpu.hpp>

#include "ops/linalg/helpers.hpp"
#include "ops/vendor/library.hpp"
#include "src/runtime/threads.hpp"

namespace ndops::detail {
namespace {

enum CblasConstant : std::uint8_t { kRowMajor = 101, kAsItIs = 111, kTransposed = 112 };
/// CBLAS takes a complex factor by its address.
template <class T>
using Factor = std::conditional_t<ComplexElement<T>, const T&, T>;
template <class T>
using CblasGemm = void(int order, int a_form, int b_form, int rows, int columns, int depth, Factor<T> alpha, const T* a,
                       int a_pitch, const T* b, int b_pitch, Factor<T> beta, T* c, int c_pitch);

struct Cblas {
  // An installed ndops finds the first in lib/ndops/. The second is the file that it was built with.
  VendorLibrary library{{"OpenBLAS",
                         "NDOPS_CBLAS",
                         "Debian's libopenblas0-openmp or conda-forge's libopenblas",
                         {"libopenblas.so.0", NDOPS_OPENBLAS}}};
  CblasGemm<float>* sgemm = library.require<CblasGemm<float>>("cblas_sgemm");
  CblasGemm<double>* dgemm = library.require<CblasGemm<double>>("cblas_dgemm");
};

/// These are apart, so that a CBLAS of real numbers alone still serves those.
struct ComplexCblas {
  const VendorLibrary& library = loaded<Cblas>().library;
  CblasGemm<std::complex<float>>* cgemm = library.require<CblasGemm<std::complex<float>>>("cblas_cgemm");
  CblasGemm<std::complex<double>>* zgemm = library.require<CblasGemm<std::complex<double>>>("cblas_zgemm");
};

/// For extents that do not fit CBLAS's ints.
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
void gemm_of(const Gemm& job, CblasGemm<T>* gemm) {
  const bool fits = std::max({job.rows, job.columns, job.depth, job.c.pitch, job.a.pitch, job.b.pitch}) <= INT32_MAX;
  const auto form = [](const BlasMatrix& matrix) { return matrix.transposed ? kTransposed : kAsItIs; };
  for (std::int64_t i = 0; i < job.batch.extent; ++i) {
    T* c = static_cast<T*>(job.c.data) + i * job.batch.strides[0];
    const T* a = static_cast<T*>(job.a.data) + i * job.batch.strides[1];
    const T* b = static_cast<T*>(job.b.data) + i * job.batch.strides[2];
    if (fits) {
      call_blas([&] {
        gemm(kRowMajor, form(job.a), form(job.b), job.rows, job.columns, job.depth, 1, a, job.a.pitch, b, job.b.pitch,
             0, c, job.c.pitch);
      });
    } else {
      plain_gemm(job, c, a, b);
    }
  }
}

}  // namespace

void helpers::gemm(Cpu /*launch*/, const Gemm& job) {
  if (job.dtype == DType::float32) gemm_of<float>(job, loaded<Cblas>().sgemm);
  else if (job.dtype == DType::float64) gemm_of<double>(job, loaded<Cblas>().dgemm);
  else if (job.dtype == DType::complex64) gemm_of<std::complex<float>>(job, loaded<ComplexCblas>().cgemm);
  else gemm_of<std::complex<double>>(job, loaded<ComplexCblas>().zgemm);
}

}  // namespace ndops::detail

std::string ndops::cpu_blas() { return detail::loaded<detail::Cblas>().library.path(); }
