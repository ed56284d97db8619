// Onesweep in two steps, so that the sample sort can run between them, and fall back on it.
#pragma once

#include "ops/sort/cuda/onesweep_survey.cuh"

namespace ndops::detail::sorting {

class Onesweep {
 public:
  /// What another sort may use, until the next `count`.
  struct Memory {
    /// Each has room for all the items. The first is scratch, and the second may be an output.
    void* buffers[2];
    std::byte* tables;
    /// The survey, and the counts after it. Clearing all these words cancels the passes, and allows another count.
    onesweep::Survey* survey;
    int survey_words;
  };

  /// Takes the scratch memory, with `spare_items` more in the first buffer, and tables of at least `table_bytes`.
  Onesweep(Cuda launch, const RowSort& job, std::int64_t spare_items = 0, std::int64_t table_bytes = 0);

  /// Copies large rows to the outputs if they are in order, and otherwise calls `count`, unless the keys' type alone
  /// calls for more than `most_passes`.
  void survey(int most_passes) const;
  /// Counts the digits, unless `only_if` points to 0. If a sample calls for more than `most_passes`, it surveys only
  /// that sample, and the passes must be cancelled.
  void count(int most_passes, const unsigned* only_if) const;
  void run_passes() const;

  const Memory& memory() const { return memory_; }
  const onesweep::Scheduler& scheduler() const { return scheduler_; }

 private:
  template <class Word, class Value, bool Ties, class Count>
  void run_passes(int least, int most) const;
  /// A ticket counter for each pass, and then [rows, digits of a key, kDigits].
  template <class Count>
  Count* counts() const {
    return reinterpret_cast<Count*>(memory_.survey + 1);
  }

  Cuda launch_;
  RowSort job_;
  Memory memory_{};
  onesweep::Scheduler scheduler_{};
  std::int64_t status_bytes_ = 0;
};

}  // namespace ndops::detail::sorting
