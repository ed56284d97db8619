#pragma once

namespace bench {

/// Prints, as CSV, what calls on 1,024 elements cost, beside the launch of an empty kernel.
void report_latency();

}  // namespace bench
