#include "ops/common/cpu/vectorised.hpp"

#include <ndops/cpu.hpp>

#include "ops/common/cpu/highway.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/common/cpu/vectorised.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

namespace ndops::HWY_NAMESPACE {

int target_bytes() { return HWY_MAX_BYTES; }
const char* target_name() { return hwy::TargetName(HWY_TARGET); }

}  // namespace ndops::HWY_NAMESPACE

#if HWY_ONCE
namespace ndops {

HWY_EXPORT(target_bytes);
HWY_EXPORT(target_name);

int vector_bytes() { return HWY_DYNAMIC_DISPATCH(target_bytes)(); }
std::string_view cpu_vector_target() { return HWY_DYNAMIC_DISPATCH(target_name)(); }

}  // namespace ndops
#endif
