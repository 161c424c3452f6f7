// Each group runs its phases in turn. One that lies wholly in the interior runs a version that assumes so.
#include "cpu/phases.hpp"
#include "cpu/walk.hpp"
#include "support/passes.hpp"

#include <llvm/Support/FormatVariadic.h>

namespace kiln::gen {
namespace {

constexpr std::uint64_t most_stack_bytes = std::uint64_t{32} << 10;
/// Scalar instructions of a phase, times the vectors in a group.
constexpr unsigned most_unrolled = 640;

struct PhasedVersion {
  Version which;
  Lane lane;
  Phases phases;
  std::vector<Gang> gangs = {};  ///< For each phase, on the target that is being written.
};

/// Writes the code for one group of one version.
class GroupWriter {
 public:
  GroupWriter(Entry& entry, const PhasedVersion& version, const GangPlace& first, int disagreement)
      : entry_(entry), version_(version), first_(first), disagreement_(disagreement) {
    llvm::Type* carried = llvm::ArrayType::get(builder_.getInt128Ty(), version.phases.carried.size());
    first_.carried_in = entry.variable(carried);
    first_.carried_out = entry.variable(carried);
    first_.scratch = entry.scratch();
    if (version.which == Version::interior) move_to_stack();
  }

  void write() {
    const std::vector<Phase>& phases = version_.phases.all;
    std::vector<llvm::BasicBlock*> starts(phases.size());
    for (llvm::BasicBlock*& start : starts) start = entry_.new_block();
    llvm::BasicBlock* done = entry_.new_block();
    llvm::BasicBlock* stuck = version_.phases.next.is_per_item ? entry_.new_block() : done;
    builder_.CreateBr(starts.front());
    for (const auto [number, phase] : llvm::enumerate(phases)) {
      builder_.SetInsertPoint(starts[number]);
      if (phase.collection) collect(*phase.collection);
      carry_over();
      run(*phase.function, version_.gangs[number]);
      llvm::SwitchInst* onward = builder_.CreateSwitch(next_barrier(), stuck);
      onward->addCase(builder_.getInt32(0), done);
      for (const int barrier : phase.barriers) onward->addCase(builder_.getInt32(barrier), starts[barrier]);
    }
    if (stuck != done) {
      builder_.SetInsertPoint(stuck);
      builder_.CreateCall(library("kiln_record_failure"),
                          {entry_.failure(), builder_.getInt32(disagreement_), first_.thread[0],
                           first_.thread[1], first_.thread[2]});
      builder_.CreateBr(done);
    }
    builder_.SetInsertPoint(done);
  }

 private:
  /// There the optimiser can tell the blocks apart, and keep their contents in registers.
  void move_to_stack() {
    std::uint64_t room = most_stack_bytes;
    const auto place = [&](std::uint64_t bytes) -> llvm::Value* {
      if (bytes > room) return nullptr;
      room -= bytes;
      llvm::AllocaInst* block = entry_.variable(llvm::ArrayType::get(builder_.getInt8Ty(), bytes));
      block->setAlignment(llvm::Align(detail::block_alignment));
      return block;
    };
    if (llvm::Value* block = place(version_.lane.bytes_per_seat * items_ + scratch_padding))
      first_.scratch = block;
    for (const auto [argument, input] : llvm::enumerate(entry_.item.inputs)) {
      llvm::Value* block = input.kind == Input::Kind::variable
                               ? place(entry_.item.shared_variables[input.index].size)
                               : nullptr;
      if (block != nullptr) entry_.redirect(argument, block);
    }
  }

  [[nodiscard]] llvm::Function* library(llvm::StringRef name) const {
    return entry_.function().getParent()->getFunction(name);
  }

  llvm::Value* address(const Place& place) {
    return place.is_per_item ? builder_.CreatePtrAdd(first_.scratch, builder_.getInt64(place.offset * items_))
                             : builder_.CreatePtrAdd(first_.carried_out, builder_.getInt64(place.offset));
  }

  void carry_over() {
    for (const auto& [type, place] : version_.phases.carried) {
      if (place.is_per_item) continue;
      builder_.CreateStore(builder_.CreateLoad(type, address(place)),
                           builder_.CreatePtrAdd(first_.carried_in, builder_.getInt64(place.offset)));
    }
  }

  llvm::Value* next_barrier() {
    const Place& next = version_.phases.next;
    if (!next.is_per_item) return builder_.CreateLoad(builder_.getInt32Ty(), address(next));
    return builder_.CreateCall(library("kiln_common_barrier"), {address(next), builder_.getInt32(items_)});
  }

  void collect(const Collection& collection) {
    const Place& next = version_.phases.next;
    llvm::Value* result = builder_.CreateCall(
        collection.function,
        {builder_.getInt32(static_cast<int>(collection.kind)), address(collection.values),
         next.is_per_item ? address(next) : llvm::ConstantPointerNull::get(builder_.getPtrTy()),
         builder_.getInt32(items_)});
    if (collection.kind == Collective::exclusive_sum) return;
    if (!collection.result.is_per_item) {
      builder_.CreateStore(result, address(collection.result));
      return;
    }
    entry_.loop(builder_.getInt64(0), builder_.getInt64(items_), 1, [&](llvm::Value* seat) {
      builder_.CreateStore(result, builder_.CreateGEP(result->getType(), address(collection.result), seat));
    });
  }

  void run(llvm::Function& phase, const Gang& gang) {
    const Fill fill = size_[0] % gang.width() == 0 ? Fill::whole : Fill::partial;
    llvm::Function* code =
        vectorise(phase, version_.lane.steps(gang.width(), size_[0]), gang, fill, entry_.target);
    GangPlace place = first_;
    const bool is_unrolled = version_.which == Version::interior &&
                             llvm::LoopInfo(llvm::DominatorTree(phase)).empty() &&
                             phase.getInstructionCount() * items_ / gang.lanes <= most_unrolled;
    const auto along = [&](int axis, int step, llvm::function_ref<void()> body) {
      const auto at = [&](llvm::Value* local) {
        place.local[axis] = local;
        place.thread[axis] = builder_.CreateAdd(first_.thread[axis], local);
        body();
      };
      if (is_unrolled || size_[axis] <= step) {
        for (int local = 0; local < size_[axis]; local += step) at(builder_.getInt64(local));
      } else {
        entry_.loop(builder_.getInt64(0), builder_.getInt64(size_[axis]), step, at);
      }
    };
    const auto call = [&] {
      place.seat = place.local[2];
      for (const int axis : {1, 0})
        place.seat = builder_.CreateAdd(builder_.CreateMul(place.seat, builder_.getInt64(size_[axis])),
                                        place.local[axis]);
      entry_.call(
          *code, version_.which, place,
          fill == Fill::partial ? builder_.CreateSub(builder_.getInt64(size_[0]), place.local[0]) : nullptr);
    };
    along(2, 1, [&] { along(1, gang.rows, [&] { along(0, gang.width(), call); }); });
  }

  Entry& entry_;
  llvm::IRBuilder<>& builder_ = entry_.builder;
  const std::array<int, 3> size_ = entry_.item.group;
  const int items_ = size_[0] * size_[1] * size_[2];
  const PhasedVersion& version_;
  GangPlace first_;
  int disagreement_;
};

class GroupWalk final : public Walk {
 public:
  GroupWalk(Item& item, Specialisation known) : known_(std::move(known)) {
    add_version(item, Version::interior, known_);
    if (known_.is_conditional()) add_version(item, Version::general, {});
    const Location& place = item.declaration->location;
    item.failures.push_back(
        llvm::formatv("{0}:{1}: items of its group wait at different barriers", place.file, place.line));
    disagreement_ = static_cast<int>(item.failures.size());
  }

  Plan write(Entry& entry) override {
    const std::array<int, 3>& size = entry.item.group;
    Gang largest;
    std::uint64_t bytes_per_seat = 0;
    for (PhasedVersion& version : versions_) {
      version.gangs.clear();
      bytes_per_seat = std::max(bytes_per_seat, version.lane.bytes_per_seat);
      for (const Phase& phase : version.phases.all) {
        Gang gang = choose_gang(*phase.function, version.lane.steps(1, 1), entry.target,
                                {entry.item.declaration->options, size[0], size[1]})
                        .gang;
        if (version.which == Version::general) gang = {gang.lanes};
        if (gang.items() > largest.items()) largest = gang;
        version.gangs.push_back(gang);
      }
    }
    const IdBox inside = entry.prepare(known_, size[0] * size[1] * size[2], bytes_per_seat, largest.items());
    GangPlace first{};
    llvm::IRBuilder<>& builder = entry.builder;
    llvm::Value* is_inside = builder.getTrue();
    const auto along = [&](int axis, llvm::function_ref<void()> body) {
      const Span& groups = entry.box()[axis];
      entry.loop(groups.begin, groups.end, 1, [&](llvm::Value* group) {
        llvm::Value* step = builder.getInt64(size[axis]);
        first.group[axis] = group;
        first.thread[axis] = builder.CreateAdd(
            entry.threads()[axis].begin, builder.CreateMul(builder.CreateSub(group, groups.begin), step));
        is_inside =
            builder.CreateAnd(builder.CreateICmpSGE(first.thread[axis], inside[axis].begin), is_inside);
        is_inside = builder.CreateAnd(
            builder.CreateICmpSLE(builder.CreateAdd(first.thread[axis], step), inside[axis].end), is_inside);
        body();
      });
    };
    const auto run = [&](const PhasedVersion& version, bool streams) {
      first.streams = streams;
      GroupWriter(entry, version, first, disagreement_).write();
    };
    const auto is_one_row = [](const Gang& gang) { return gang.rows == 1; };
    const auto run_interior = [&] {
      if (known_.write_only.empty() || llvm::none_of(versions_.front().gangs, is_one_row))
        return run(versions_.front(), /*streams=*/false);
      entry.branch(
          entry.streams(), [&] { run(versions_.front(), /*streams=*/true); },
          [&] { run(versions_.front(), /*streams=*/false); });
    };
    const auto run_group = [&] {
      if (versions_.size() == 1) return run_interior();
      entry.branch(is_inside, run_interior, [&] { run(versions_.back(), /*streams=*/false); });
    };
    along(2, [&] { along(1, [&] { along(0, run_group); }); });
    // Groups above each other tend to read the same columns, which then stay in the cache.
    constexpr int groups_across = 4;
    return {largest, known_.has_loops && entry.item.dimensions > 1 ? groups_across : 0};
  }

  [[nodiscard]] AccessNotes describe_accesses(const Gang& /*largest*/) const override {
    const PhasedVersion& version = versions_.front();
    AccessNotes notes;
    for (const auto [phase, gang] : llvm::zip_equal(version.phases.all, version.gangs))
      note_accesses(version.lane, *phase.function, gang, notes);
    return notes;
  }

  /// Barriers stand in loops too often for a count to be worth having.
  [[nodiscard]] int instructions_per_item() const override { return 0; }

 private:
  void add_version(const Item& item, Version which, const Specialisation& known) {
    PhasedVersion version{which, make_lane(item, known, which), {}};
    run_step("split-at-barriers", version.lane.item.function,
             [&] { version.phases = split_at_barriers(version.lane); });
    for (const Phase& phase : version.phases.all)
      run_step("widen-indices", phase.function, [&] { widen_indices(version.lane, *phase.function); });
    versions_.push_back(std::move(version));
  }

  Specialisation known_;
  std::vector<PhasedVersion> versions_;  ///< The interior's first.
  int disagreement_ = 0;
};

}  // namespace

std::unique_ptr<Walk> walk_groups(Item& item, Specialisation known) {
  return std::make_unique<GroupWalk>(item, std::move(known));
}

}  // namespace kiln::gen
