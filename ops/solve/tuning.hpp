// The solve family's limits and tuning constants. The CPU's were chosen on two x86 cores, with the benchmark's linalg/*
// workloads. The GPU's were chosen on an H100.
#pragma once

#include <cstdint>

namespace ndops::detail::solving {

/// LAPACK counts in ints. These keep a matrix, and the workspace of an SVD or of an eigensolver, within their range.
inline constexpr std::int64_t kMaxElements = 2'000'000'000, kMaxIterativeSide = 20'000;

/// On the CPU, matrices with up to this many rows and columns go without LAPACK: by direct methods, and by Jacobi's.
inline constexpr int kMaxCpuDirect = 12, kMaxCpuJacobi = 5;
/// Cholesky's method has less to do, so the passes around LAPACK's outweigh it for longer.
inline constexpr int kMaxCpuCholesky = 32;

/// On the GPU, a thread takes any matrix of up to the first size, and in a batch of `kMinGpuBatch` up to the second.
inline constexpr int kMaxGpuAlone = 8, kMaxGpuBatched = 32, kMinGpuBatch = 64;
/// For LU and triangular systems, the libraries' batched routines take over above this size.
inline constexpr int kMaxGpuEliminated = 12;
/// A thread holds a matrix of up to this size in registers; for systems and Cholesky, of twice this size.
inline constexpr int kRegisterSide = 4;
/// A block of such threads has up to this many, while their matrices take up to that much shared memory.
inline constexpr int kMaxSmallThreads = 128, kSmallBlockBytes = 24 << 10;
/// From this many matrices of up to that size on, the GPU takes them by the libraries' batched routines.
inline constexpr int kMinVendorBatch = 4, kMaxVendorBatchedSide = 512;

/// One thread takes a system with up to this many right-hand sides; on the GPU, also up to as many as the batch has
/// matrices.
inline constexpr int kMaxSmallSides = 32;

/// How many elements of a bad matrix's result one thread fills.
inline constexpr int kFilledPerVisit = 256;

}  // namespace ndops::detail::solving
