#pragma once

#include <atomic>
#include <optional>
#include <utility>

namespace ndops::detail {

template <class T>
struct ScopeEntry {
  std::optional<T> value;
  ScopeEntry* outer;
  std::atomic<bool> ended = false;
};

/// The values of each thread's live scopes. Scopes may end in any order, and on any thread, as they do when a
/// coroutine or a container holds them. So ending one only marks its entry, which its own thread later unlinks.
template <class T>
class ScopeStack {
 public:
  static ScopeEntry<T>* begin(T value) {
    for (ScopeEntry<T>** link = &innermost_entry; *link != nullptr; link = &(*link)->outer) {
      if (unlink_ended(*link) == nullptr) break;
    }
    return innermost_entry = new ScopeEntry<T>{std::move(value), innermost_entry};
  }

  static void end(ScopeEntry<T>* entry) {
    entry->value.reset();
    entry->ended.store(true, std::memory_order_release);
    unlink_ended(innermost_entry);
  }

  /// Null outside any scope.
  static const T* innermost() {
    const ScopeEntry<T>* entry = unlink_ended(innermost_entry);
    return entry != nullptr ? &*entry->value : nullptr;  // NOLINT(bugprone-unchecked-optional-access): it has not ended
  }

 private:
  static ScopeEntry<T>* unlink_ended(ScopeEntry<T>*& link) {
    while (link != nullptr && link->ended.load(std::memory_order_acquire)) delete std::exchange(link, link->outer);
    return link;
  }

  static inline thread_local ScopeEntry<T>* innermost_entry = nullptr;
};

}  // namespace ndops::detail
