#pragma once

#include "check/history.hpp"
#include "check/objects.hpp"
#include "item_walk.hpp"

#include <exception>

namespace kiln::detail {

/// Judges each access of one launch. Its reports are Errors, after which it is of no further use.
class Checker {
 public:
  /// `shared` is the memory of the kernel's `shared<T>()` variables.
  Checker(const ItemWalk& walk, std::byte* shared);
  Checker(const Checker&) = delete;
  Checker& operator=(const Checker&) = delete;

  void begin_group() { timeline_.begin_group(); }
  void begin_phase() { timeline_.begin_phase(); }
  /// As a CheckedEntry. The walk must be at that item.
  std::int32_t run_item(std::int64_t item, std::byte* frame, std::int32_t barrier);
  void end_phase() const;

  [[nodiscard]] std::string line_of(SourceLine source) const;
  [[nodiscard]] std::string name_of(std::int64_t item) const;

  // These serve the `kiln_check_` functions.
  [[nodiscard]] const ItemWalk& walk() const { return walk_; }
  void access(const std::byte* address, Origin origin, std::uint32_t number);
  void fence(std::uint32_t flags);
  void keep_origin(const std::byte* place, Origin origin) { origins_[place] = origin; }
  [[nodiscard]] Origin recall_origin(const std::byte* place) const;
  [[noreturn]] void report(SourceLine source, std::string_view problem) const;

 private:
  /// Ends the running item alone.
  struct Abandon {};

  void atomic_access(const MemoryObject& object, const std::byte* address, std::uint32_t number);
  void record(const MemoryObject& object, const std::byte* address, std::uint32_t number);
  bool was_written(const MemoryObject& object, const std::byte* address, const CheckedAccess& access);

  [[noreturn]] void report(const CheckedAccess& access, const MemoryObject* object, const std::byte* address,
                           std::string_view problem) const;
  [[noreturn]] void report_race(const CheckedAccess& access, const MemoryObject& object,
                                const std::byte* address, Trace earlier) const;
  /// Holds back the report of a read of unwritten memory until the phase ends. If a later item writes that
  /// memory, a barrier is missing, and the report of the race says more.
  [[noreturn]] void abandon(const CheckedAccess& access, const MemoryObject& object,
                            const std::byte* address);

  const ItemWalk& walk_;
  const CheckedCode& code_;
  std::byte* shared_;
  MemoryObjects objects_;
  Timeline timeline_;
  History history_{timeline_};
  boost::unordered_flat_map<const std::byte*, Origin> origins_;
  std::exception_ptr unwritten_read_;
};

}  // namespace kiln::detail
