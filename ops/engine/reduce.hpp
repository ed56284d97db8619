// The reduce engine of the backend that is being compiled, for code that both backends share.
#pragma once

#ifdef __CUDACC__
#include "ops/engine/cuda/reduce.cuh"
#else
#include "ops/engine/cpu/reduce.hpp"
#endif
