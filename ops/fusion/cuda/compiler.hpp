// From a program to a kernel, through NVRTC.
#pragma once

#include <cuda_runtime_api.h>

#include <string>

#include "ops/fusion/cuda/form.hpp"
#include "src/fusion/program.hpp"

namespace ndops::detail::fusion {

struct EmbeddedHeader {
  const char *name, *text;
};
/// The library's headers that a kernel includes, with the prelude first. ops/fusion/cuda/embed.cmake defines it.
std::span<const EmbeddedHeader> embedded_headers();

/// The positions that a thread of the program's kernel takes at once.
int per_pack_of(const Program& program);
/// The CUDA C++ of a kernel named "fused". It is made of the library's own names, and of numbers that count values.
std::string source_of(const Program& program, const Form& form);

/// Compiles for an architecture such as 90, which needs no GPU. It is exported for the tests.
NDOPS_API std::string compile(const Program& program, const Form& form, int architecture);

/// Queues the program's kernel on the current device, and compiles it first unless it is in the cache.
void launch_compiled(const Program& program, const Form& form, void* plan, unsigned blocks, unsigned threads,
                     cudaStream_t stream);

}  // namespace ndops::detail::fusion
