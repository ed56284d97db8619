// The CPU's solvers, through LAPACKE. Its _work functions on column-major matrices neither allocate nor copy.
#include <algorithm>
#include <cmath>

#include "ops/solve/helpers.hpp"
#include "ops/vendor/library.hpp"
#include "shape/fail.hpp"
#include "src/runtime/threads.hpp"

namespace ndops::detail {
namespace {

using namespace solving;

constexpr int kColumnMajor = 102;

VendorLibrary load_lapacke() {
  const auto first_of = [](std::vector<std::string> files) {
    const VendorLibrary library(
        {"LAPACKE", "NDOPS_LAPACKE", "Debian's liblapacke or conda-forge's libopenblas", std::move(files)});
    library.require<void()>("LAPACKE_sgetrf_work");
    return library;
  };
  try {
    return first_of({"libopenblas.so.0", NDOPS_OPENBLAS});
  } catch (const DeviceError&) {
    return first_of({"liblapacke.so.3", NDOPS_OPENBLAS});  // some distributions build OpenBLAS without it
  }
}

template <class T>
struct Lapack {
  /// Its arguments follow the layout, and it returns `info`.
  template <class... Arguments>
  class Routine {
   public:
    Routine(const VendorLibrary& library, const char* name)
        : function_(library.require<int(int, Arguments...)>(
              text("LAPACKE_{}{}_work", std::same_as<T, float> ? 's' : 'd', name).c_str())) {}
    int operator()(Arguments... arguments) const {
      int info = 0;
      call_blas([&] { info = function_(kColumnMajor, arguments...); });
      return info;
    }

   private:
    int (*function_)(int, Arguments...);
  };

  VendorLibrary library = load_lapacke();
  Routine<int, int, T*, int, int*> getrf{library, "getrf"};
  Routine<char, int, int, const T*, int, const int*, T*, int> getrs{library, "getrs"};
  Routine<char, char, char, int, int, const T*, int, T*, int> trtrs{library, "trtrs"};
  Routine<char, int, T*, int> potrf{library, "potrf"};
  Routine<int, int, T*, int, T*, T*, int> geqrf{library, "geqrf"};
  Routine<int, int, int, T*, int, const T*, T*, int> orgqr{library, "orgqr"};
  Routine<char, char, int, T*, int, T*, T*, int, int*, int> syevd{library, "syevd"};
  Routine<char, int, int, T*, int, T*, T*, int, T*, int, T*, int, int*> gesdd{library, "gesdd"};
  Routine<int, int, int, T*, int, T*, int, T*, T, int*, T*, int, int*> gelsd{library, "gelsd"};
};

/// Calls `f(routines, matrix)` for each of a stack.
template <class F>
void for_each_matrix(const Stack& stack, const F& f) {
  switch_real(stack.dtype, [&]<class T>(T) {
    const auto& lapack = loaded<Lapack<T>>();
    for (std::int64_t i = 0; i < stack.count; ++i) f(lapack, i);
  });
}

/// Asks `call(matrix, work, length)` how much workspace it wants, and then runs it on each matrix with at least `least`
/// elements. The answer comes as a T, which may have been rounded down, or have overflowed an int on its way.
template <class T, class Call>
void with_workspace(Cpu launch, std::int64_t count, int least, const Call& call) {
  T wanted = 0;
  call(0, &wanted, -1);
  const int length = static_cast<int>(std::clamp<double>(std::ceil(wanted * (1 + 0x1p-22)), least, INT32_MAX));
  const ScratchScope scope(*launch);
  T* work = launch->scratch<T>(length);
  for (std::int64_t i = 0; i < count; ++i) call(i, work, length);
}

}  // namespace

void helpers::getrf(Cpu /*launch*/, const Stack& a, int* pivots, int* info) {
  for_each_matrix(a, [&]<class T>(const Lapack<T>& lapack, std::int64_t i) {
    info[i] = lapack.getrf(a.rows, a.rows, a.at<T>(i), a.rows, pivots + i * a.rows);
  });
}

void helpers::getrs(Cpu /*launch*/, const Stack& lu, const int* pivots, const Stack& b) {
  for_each_matrix(lu, [&]<class T>(const Lapack<T>& lapack, std::int64_t i) {
    lapack.getrs('N', lu.rows, b.columns, lu.at<T>(i), lu.rows, pivots + i * lu.rows, b.at<T>(i), b.rows);
  });
}

void helpers::trsm(Cpu /*launch*/, const Stack& a, Part part, const Stack& b) {
  for_each_matrix(a, [&]<class T>(const Lapack<T>& lapack, std::int64_t i) {
    lapack.trtrs(part == Part::lower ? 'L' : 'U', 'N', 'N', a.rows, b.columns, a.at<T>(i), a.rows, b.at<T>(i), b.rows);
  });
}

void helpers::potrf(Cpu /*launch*/, const Stack& a, int* info) {
  for_each_matrix(a, [&]<class T>(const Lapack<T>& lapack, std::int64_t i) {
    info[i] = lapack.potrf('L', a.rows, a.at<T>(i), a.rows);
  });
}

void helpers::geqrf(Cpu launch, const Stack& a, const Stack& tau) {
  switch_real(a.dtype, [&]<class T>(T) {
    with_workspace<T>(launch, a.count, a.columns, [&](std::int64_t i, T* work, int length) {
      loaded<Lapack<T>>().geqrf(a.rows, a.columns, a.at<T>(i), a.rows, tau.at<T>(i), work, length);
    });
  });
}

void helpers::orgqr(Cpu launch, const Stack& q, const Stack& tau) {
  switch_real(q.dtype, [&]<class T>(T) {
    with_workspace<T>(launch, q.count, q.columns, [&](std::int64_t i, T* work, int length) {
      loaded<Lapack<T>>().orgqr(q.rows, q.columns, q.columns, q.at<T>(i), q.rows, tau.at<T>(i), work, length);
    });
  });
}

void helpers::syevd(Cpu launch, const Stack& a, const Stack& values, int* info) {
  const int n = a.rows, int_length = 3 + 5 * n;
  int* ints = launch->scratch<int>(int_length);
  switch_real(a.dtype, [&]<class T>(T) {
    with_workspace<T>(launch, a.count, 1 + 6 * n + 2 * n * n, [&](std::int64_t i, T* work, int length) {
      info[i] = loaded<Lapack<T>>().syevd('V', 'L', n, a.at<T>(i), n, values.at<T>(i), work, length, ints, int_length);
    });
  });
}

void helpers::gesvd(Cpu launch, const Stack& a, const Stack& u, const Stack& s, const Stack& vh, int* info) {
  const int m = a.rows, n = a.columns;
  int* ints = launch->scratch<int>(8 * n);
  switch_real(a.dtype, [&]<class T>(T) {
    with_workspace<T>(launch, a.count, 4 * n * n + 7 * n, [&](std::int64_t i, T* work, int length) {
      info[i] = loaded<Lapack<T>>().gesdd('S', m, n, a.at<T>(i), m, s.at<T>(i), u.at<T>(i), m, vh.at<T>(i), n, work,
                                          length, ints);
    });
  });
}

void helpers::gelsd(Cpu launch, const Stack& a, const Stack& b, double cutoff, int* info) {
  const int shorter = std::min(a.rows, a.columns);
  constexpr int kMaxLevels = 16;  // of divide and conquer, at any size that is allowed
  int* ints = launch->scratch<int>((3 * kMaxLevels + 11) * shorter);
  switch_real(a.dtype, [&]<class T>(T) {
    T* s = launch->scratch<T>(shorter);
    with_workspace<T>(launch, a.count, 1, [&](std::int64_t i, T* work, int length) {
      int rank = 0;
      info[i] = loaded<Lapack<T>>().gelsd(a.rows, a.columns, b.columns, a.at<T>(i), a.rows, b.at<T>(i), b.rows, s,
                                          static_cast<T>(cutoff), &rank, work, length, ints);
    });
  });
}

}  // namespace ndops::detail
