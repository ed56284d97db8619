// The constructors of a call's lists. Inline, they would cost every user's file the instantiation of their containers.
#include <ndops/call.hpp>

namespace ndops {

Arguments::Arguments(std::span<const Argument> list) : Arguments(list.data(), list.size()) {}
Arguments::Arguments(const std::vector<Argument>& list) : Arguments(list.data(), list.size()) {}
Arguments::Arguments(std::span<const NDArray> arrays) : arrays_(arrays.data()), size_(arrays.size()) {}
Arguments::Arguments(const std::vector<NDArray>& arrays) : arrays_(arrays.data()), size_(arrays.size()) {}

Outputs::Outputs(Arrays arrays) : Arrays(std::move(arrays)) {}

Outputs::Outputs(std::initializer_list<Writable> list) {
  reserve(list.size());
  for (const Writable& each : list) push_back(each.array);
}

}  // namespace ndops
