// The map engine of the backend that is being compiled, for code that both backends share.
#pragma once

#ifdef __CUDACC__
#include "ops/engine/cuda/map.cuh"
#else
#include "ops/engine/cpu/map.hpp"
#endif
