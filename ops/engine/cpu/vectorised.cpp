#include "ops/engine/cpu/vectorised.hpp"

#include <ndops/cpu.hpp>

#include "ops/engine/cpu/highway.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/engine/cpu/vectorised.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

namespace ndops::detail::HWY_NAMESPACE {

int target_bytes() { return HWY_MAX_BYTES; }
const char* target_name() { return hwy::TargetName(HWY_TARGET); }

}  // namespace ndops::detail::HWY_NAMESPACE

#if HWY_ONCE
namespace ndops::detail {

HWY_EXPORT(target_bytes);
HWY_EXPORT(target_name);

int vector_bytes() { return HWY_DYNAMIC_DISPATCH(target_bytes)(); }

}  // namespace ndops::detail

std::string_view ndops::cpu_vector_target() {
  using namespace detail;
  return HWY_DYNAMIC_DISPATCH(target_name)();
}
#endif
