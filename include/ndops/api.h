#pragma once

/* Marks what the shared library exports. Everything else in it is hidden. */
#ifdef __cplusplus
#define NDOPS_API [[gnu::visibility("default")]]
#else
#define NDOPS_API __attribute__((visibility("default")))
#endif

/* Marks an inline function that kernels call too. */
#ifdef __CUDACC__
#define NDOPS_HOST_DEVICE __host__ __device__ __forceinline__
#else
#define NDOPS_HOST_DEVICE inline
#endif
