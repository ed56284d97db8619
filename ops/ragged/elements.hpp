// The `for_each_element` of the backend that is being compiled, for code that both backends share.
#pragma once

#ifdef __CUDACC__
#include "ops/ragged/cuda/elements.cuh"
#else
#include "ops/ragged/cpu/elements.hpp"
#endif
