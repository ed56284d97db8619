// The visit engine of the backend that is being compiled, for code that both backends share.
#pragma once

#ifdef __CUDACC__
#include "ops/engine/cuda/visit.cuh"
#else
#include "ops/engine/cpu/visit.hpp"
#endif
