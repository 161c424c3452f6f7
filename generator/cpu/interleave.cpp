// Accesses move only past others of the same item that they cannot overlap. Overlap with another item's
// accesses would be a race, whatever the order.
#include "cpu/interleave.hpp"

#include <llvm/Analysis/ValueTracking.h>

namespace kiln::gen {
namespace {

constexpr int most_neighbours = 4;
constexpr int furthest_move = 300;

}  // namespace

bool InterleaveFinder::may_conflict(llvm::Instruction& access, llvm::Instruction& other) {
  if (!other.mayReadOrWriteMemory() || !(access.mayWriteToMemory() || other.mayWriteToMemory())) return false;
  if (!llvm::isa<llvm::LoadInst, llvm::StoreInst>(other) || runs_per_item(other)) return true;
  if (const auto bytes = facts_.distance(access, other))
    return *bytes > -accessed_bytes(other) && *bytes < accessed_bytes(access);
  const auto* first = llvm::dyn_cast<llvm::Argument>(llvm::getUnderlyingObject(accessed_pointer(access)));
  const auto* second = llvm::dyn_cast<llvm::Argument>(llvm::getUnderlyingObject(accessed_pointer(other)));
  return first == nullptr || second == nullptr || first == second ||
         !(first->hasNoAliasAttr() || second->hasNoAliasAttr());
}

Interleaved InterleaveFinder::gather(llvm::Instruction& anchor, int factor,
                                     llvm::DenseSet<const llvm::Instruction*>& taken) {
  const auto next = [&](llvm::Instruction* from) {
    return llvm::isa<llvm::LoadInst>(anchor) ? from->getNextNode() : from->getPrevNode();
  };
  const std::int64_t size = accessed_bytes(anchor);
  std::map<std::int64_t, llvm::Instruction*> members = {{0, &anchor}};
  std::vector<llvm::Instruction*> passed;
  int steps = 0;
  for (llvm::Instruction* other = next(&anchor); other != nullptr && ++steps < furthest_move;
       other = next(other)) {
    if (!other->mayReadOrWriteMemory()) continue;
    const bool is_alike = other->getOpcode() == anchor.getOpcode() && !runs_per_item(*other) &&
                          !taken.contains(other) && accessed_bytes(*other) == size &&
                          shapes_[other] == shapes_[&anchor] &&
                          shapes_[accessed_pointer(*other)] == shapes_[accessed_pointer(anchor)];
    const std::int64_t bytes = is_alike ? facts_.distance(anchor, *other).value_or(0) : 0;
    const std::int64_t place = bytes % size == 0 ? bytes / size : 0;
    if (!members.contains(place) && place > members.rbegin()->first - factor &&
        place < members.begin()->first + factor &&
        llvm::none_of(passed, [&](llvm::Instruction* between) { return may_conflict(*other, *between); })) {
      members[place] = other;
    } else {
      passed.push_back(other);
    }
  }
  const std::int64_t lowest = members.begin()->first;
  Interleaved group{factor, {}, &anchor, static_cast<int>(-lowest)};
  for (const auto& [place, member] : members) {
    group.members[static_cast<int>(place - lowest)] = member;
    taken.insert(member);
  }
  return group;
}

std::vector<Interleaved> InterleaveFinder::find(llvm::BasicBlock& block, bool with_strides) {
  std::vector<Interleaved> groups;
  llvm::DenseSet<const llvm::Instruction*> taken;
  const auto start_group = [&](llvm::Instruction& access) {
    if (runs_per_item(access) || taken.contains(&access)) return;
    const auto stride = shapes_[accessed_pointer(access)].stride;
    const std::int64_t factor = stride.value_or(0) / accessed_bytes(access);
    if (!stride && llvm::isa<llvm::LoadInst>(access) && accessed_bytes(access) * most_neighbours <= 32) {
      Interleaved neighbours = gather(access, most_neighbours, taken);
      if (neighbours.members.size() > 1) groups.push_back(std::move(neighbours));
    } else if (with_strides && factor > 1 && factor <= largest_factor &&
               *stride % accessed_bytes(access) == 0) {
      groups.push_back(gather(access, static_cast<int>(factor), taken));
    }
  };
  for (llvm::Instruction& instruction : block)
    if (llvm::isa<llvm::LoadInst>(instruction)) start_group(instruction);
  for (llvm::Instruction& instruction : llvm::reverse(block))
    if (llvm::isa<llvm::StoreInst>(instruction)) start_group(instruction);
  return groups;
}

}  // namespace kiln::gen
