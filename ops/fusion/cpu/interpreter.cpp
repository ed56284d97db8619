#include "ops/fusion/cpu/interpreter.hpp"

#include "ops/engine/copy.hpp"

namespace ndops::detail::fusion {
namespace {

/// Fewer positions than this are in cache already.
constexpr std::int64_t kMinPrefetched = 1 << 16;

template <class... Functors>
ListedFunctor functor_at(std::size_t index, const std::variant<Functors...>& /*list*/) {
  static constexpr std::variant<Functors...> kAll[] = {Functors()...};
  return kAll[index];
}

ListedFunctor functor_numbered(FunctorNumber number) {
  const ListedFunctor lists[] = {elementwise::Arithmetic(), elementwise::Logic(), elementwise::Maths()};
  return std::visit([&](const auto& list) { return functor_at(number.index, list); }, lists[number.list]);
}

}  // namespace

Interpreter::Interpreter(Cpu launch, const FusedJob& job, const Axis& columns, const Axis& rows)
    : launch_(launch),
      program_(job.program),
      positions_(job.mapped.size()),
      steps_(program_.instructions.size()),
      values_(program_.value_count()) {
  const std::size_t inputs = job.inputs.size(), operands = inputs + job.outputs.size();
  tiles_ = static_cast<Tiles*>(launch->workspace(operands * sizeof(Tiles)));
  std::uninitialized_default_construct_n(tiles_, operands);
  const auto strides_in = [&](std::size_t slot) { return TileStrides{rows.strides[slot], columns.strides[slot]}; };
  const auto add_stream = [&](const Operand& operand, std::size_t slot) {
    if (columns.strides[slot] == 1 && (rows.extent == 1 || rows.strides[slot] != 0) &&
        job.mapped.size() >= kMinPrefetched)
      streams_.push_back({operand.as<std::byte>(), slot, size_of(operand.dtype)});
  };
  for (std::size_t k = 0; k < program_.arrays; ++k) add_stream(job.inputs[k], slots::kFirstArray + k);
  for (std::size_t k = 0; k < inputs; ++k) {
    tiles_[k].open(job.inputs[k], k < program_.arrays ? strides_in(slots::kFirstArray + k) : TileStrides{0, 0},
                   Tiles::Rows::adjacent, nullptr);
  }
  for (std::size_t k = 0; k < job.outputs.size(); ++k) {
    if (program_.outputs[k].fold != Fold::none) continue;
    Tiles& tiles = tiles_[inputs + k];
    tiles.open(job.outputs[k], strides_in(slots::kMapped), Tiles::Rows::adjacent, nullptr);
    add_stream(job.outputs[k], slots::kMapped);
    steps_[program_.outputs[k].value - inputs].output = &tiles;
  }
  for (std::size_t i = 0; i < steps_.size(); ++i) {
    const Program::Instruction& instruction = program_.instructions[i];
    if (instruction.functor) steps_[i].functor = functor_numbered(*instruction.functor);
    if (instruction.fold != Fold::none)
      steps_[i].fold.emplace(instruction.fold, program_.dtype_of(instruction.values[0]));
  }
  for (std::size_t value = 0; value < values_.size(); ++value) values_[value].dtype = program_.dtype_of(value);
  if (program_.reuses_folds()) row_totals_ = static_cast<std::byte*>(launch->workspace(2 * kTileBytes));
  share_buffers();
}

// Linear-scan register allocation: a buffer is used again once its value has been read for the last time, so that few
// are in use and they stay in L1.
void Interpreter::share_buffers() {
  const std::size_t inputs = program_.inputs.size();
  std::vector<std::size_t> last_reader(values_.size());
  for (std::size_t i = 0; i < steps_.size(); ++i) {
    for (const std::uint8_t value : program_.instructions[i].operands()) last_reader[value] = i;
  }
  for (const Program::Output& output : program_.outputs) last_reader[output.value] = steps_.size();

  std::vector<void*> idle;
  for (std::size_t i = 0; i < steps_.size(); ++i) {
    if (steps_[i].output == nullptr) {
      if (idle.empty()) idle.push_back(launch_->workspace(kTileBytes));
      values_[inputs + i].data = idle.back();
      idle.pop_back();
    }
    for (const std::uint8_t value : program_.instructions[i].operands()) {
      if (value < inputs || last_reader[value] != i) continue;
      idle.push_back(values_[value].data);
      last_reader[value] = steps_.size();  // it may be this instruction's operand twice
    }
  }
}

// Most instructions touch no memory, and the hardware's prefetcher stops at the end of each page. So each instruction
// fetches a share of the next tiles into L2, and memory works while the core does.
void Interpreter::prefetch(std::int64_t first, std::int64_t count) const {
  constexpr int kCacheLine = 64;
  for (const Stream& stream : streams_) {
    const std::byte* from = stream.next_tile + first * stream.width;
    for (std::int64_t at = 0; at < count * stream.width; at += kCacheLine) __builtin_prefetch(from + at, 0, 2);
  }
}

void Interpreter::fold_rows(const TileFold& fold, const Program::Instruction& instruction, const Operand& result,
                            TileShape shape) {
  const Operand folded{{result.dtype, ShapeInfo({shape.rows, shape.columns}, {1, 0})}, row_totals_ + kTileBytes};
  fold.start(row_totals_, shape.rows);
  fold.add(row_totals_, values_[instruction.values[0]].data, shape, {false, true});
  fold.store(folded, 0, {1, 0}, row_totals_, {shape.rows, 1},
             instruction.fold == Fold::mean ? static_cast<double>(shape.columns) : 1);
  move_tile(result.data, {shape.columns, 1}, folded.data, {1, 0}, shape, size_of(result.dtype));
}

void Interpreter::run(const std::int64_t* offsets, TileShape shape) {
  const std::size_t inputs = program_.inputs.size();
  const std::int64_t count = shape.rows * shape.columns;
  const std::int64_t share = steps_.empty() ? 0 : ceil_div(count, std::ssize(steps_));  // a program may only fold
  for (Stream& stream : streams_) stream.next_tile = stream.data + (offsets[stream.slot] + count) * stream.width;
  if (count != values_[0].size()) {
    const ShapeInfo flat({count});
    for (Operand& value : values_) value.layout = flat;
  }
  for (std::size_t k = 0; k < inputs; ++k) {
    const std::int64_t offset = k < program_.arrays ? offsets[slots::kFirstArray + k] : 0;
    values_[k].data = const_cast<void*>(tiles_[k].read(offset, shape));
  }
  for (std::size_t i = 0; i < steps_.size(); ++i) {
    prefetch(static_cast<std::int64_t>(i) * share, share);
    const auto& [functor, fold, output] = steps_[i];
    const Program::Instruction& instruction = program_.instructions[i];
    Operand& result = values_[inputs + i];
    if (output != nullptr) result.data = output->begin_write(offsets[slots::kMapped], shape);
    if (functor) {
      elementwise::MapJob job{result, {}, {}, false, positions_};
      for (int k = 0; k < instruction.count; ++k) {
        job.inputs[k] = &values_[instruction.values[k]];
        job.dtypes[k] = job.inputs[k]->dtype;
      }
      job.compares_kinds = instruction.count == 2 && job.dtypes[0] != job.dtypes[1];
      std::visit([&](const auto& listed) { helpers::apply(launch_, listed, job); }, *functor);
    } else if (fold) {
      fold_rows(*fold, instruction, result, shape);
    } else {
      helpers::copy_or_cast(launch_, result, values_[instruction.values[0]]);
    }
    if (output != nullptr) output->end_write(offsets[slots::kMapped], shape);
  }
}

}  // namespace ndops::detail::fusion
