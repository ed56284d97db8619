#pragma once

namespace bench {

/// Prints CSV of the time that transfers between host and GPU take, large and small.
void report_transfers();

}  // namespace bench
