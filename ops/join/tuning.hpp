// The join family's tuning constants, chosen on an H100 with the benchmark's join/* workloads.
#pragma once

namespace ndops::detail::joining {

/// The sizes of the table of parts, which travels as a kernel's argument. A larger one takes longer to launch, and the
/// largest is what the limit of 32 KB allows.
inline constexpr int kFewParts = 8, kSomeParts = 128, kMaxParts = 1280;
/// A block writes at least this many packs for each entry of the table that it needs.
inline constexpr int kPacksPerPart = 32;

}  // namespace ndops::detail::joining
