#include "check/checker.hpp"

#include "cpu/settings.hpp"
#include "failure.hpp"

#include <cmath>

namespace kiln::detail {
namespace {

constexpr std::array verbs = {"reads", "writes", "atomically reads", "atomically writes",
                              "atomically updates"};

const char* verb_for(const CheckedAccess& access) { return verbs[static_cast<std::size_t>(access.action)]; }

template <class T>
T multiply_add(T a, T b, T c) {
  if (cpu_settings().instruction_set != InstructionSet::baseline) return std::fma(a, b, c);
  const volatile T product = a * b;  // Keeps the compiler from fusing it after all.
  return product + c;
}

}  // namespace

Checker::Checker(const ItemWalk& walk, std::byte* shared)
    : walk_(walk), code_(*walk.call().code().checked), shared_(shared), objects_(walk.call(), shared) {}

void Checker::access(const std::byte* address, Origin origin, std::uint32_t number) {
  const CheckedAccess& access = code_.accesses[number];
  const MemoryObject* object = objects_.find(origin, address, access.bytes);
  const auto refuse = [&](const char* why) { report(access, object, address, why); };
  if (object == nullptr || !object->holds(address, access.bytes)) refuse(", which is out of bounds");
  if ((reinterpret_cast<std::uintptr_t>(address) & (access.bytes - 1U)) != 0)
    refuse(" through a misaligned pointer");
  if (writes(access.action)) {
    if (!object->is_writable) refuse(", which is read-only");
    if (!origins_.empty()) origins_.erase(address);
  }
  if (!object->can_race) return;
  if (is_atomic(access.action)) {
    atomic_access(*object, address, number);
  } else {
    record(*object, address, number);
  }
}

void Checker::atomic_access(const MemoryObject& object, const std::byte* address, std::uint32_t number) {
  // The item might wait for ever for one that was abandoned.
  if (unwritten_read_) throw Abandon();
  const CheckedAccess& access = code_.accesses[number];
  if (reads(access.action)) timeline_.observe(address);
  fence(access.flags & CheckedAccess::acquires);
  record(object, address, number);
  fence(access.flags & CheckedAccess::releases);
  if (writes(access.action)) timeline_.publish(address);
}

void Checker::fence(std::uint32_t flags) {
  if ((flags & CheckedAccess::acquires) != 0) timeline_.acquire();
  if ((flags & CheckedAccess::releases) != 0) timeline_.release();
}

void Checker::record(const MemoryObject& object, const std::byte* address, std::uint32_t number) {
  const CheckedAccess& access = code_.accesses[number];
  const bool is_shared = object.kind == MemoryObject::Kind::shared;
  const bool is_unwritten = is_shared && reads(access.action) && !was_written(object, address, access);
  const auto earlier =
      history_.record(address, access, {timeline_.now(), number}, is_shared ? timeline_.group_start() : 1);
  if (earlier) report_race(access, object, address, *earlier);
  if (is_unwritten) abandon(access, object, address);
}

/// A copy of a struct reads its padding and its unused members too, so one written byte of it will do.
bool Checker::was_written(const MemoryObject& object, const std::byte* address, const CheckedAccess& access) {
  const Tick since = timeline_.group_start();
  if (history_.was_written(address, access.bytes, since)) return true;
  if (is_atomic(access.action) || (access.flags & CheckedAccess::picks_element) != 0) return false;
  return history_.was_written(address - object.offset_of(address) % object.element_bytes,
                              object.element_bytes, since);
}

Origin Checker::recall_origin(const std::byte* place) const {
  if (const auto found = origins_.find(place); found != origins_.end()) return found->second;
  Origin bits = 0;
  std::memcpy(&bits, place, sizeof bits);
  return bits;
}

std::string Checker::line_of(SourceLine source) const {
  return concatenate(code_.text + source.file, ":", source.line);
}

std::string Checker::name_of(std::int64_t item) const {
  const auto [x, y, z] = walk_.thread_id(item);
  return concatenate("work item (", x, ", ", y, ", ", z, ")");
}

void Checker::report(SourceLine source, std::string_view problem) const {
  fail_in_item(walk_.call().info(), walk_.thread_id(), concatenate(line_of(source), ": ", problem));
}

void Checker::report(const CheckedAccess& access, const MemoryObject* object, const std::byte* address,
                     std::string_view problem) const {
  report(
      access.source,
      concatenate(verb_for(access), " ",
                  object != nullptr ? object->describe(address) : "memory that it was not given", problem));
}

void Checker::report_race(const CheckedAccess& access, const MemoryObject& object, const std::byte* address,
                          Trace earlier) const {
  const CheckedAccess& other = code_.accesses[earlier.access];
  report(access, &object, address,
         concatenate(" in a data race with ", name_of(timeline_.item_at(earlier.tick)), ", which ",
                     verb_for(other), " it at ", line_of(other.source),
                     earlier.tick >= timeline_.group_start()
                         ? "; they are in one group, with no barrier between the two"
                         : ""));
}

void Checker::abandon(const CheckedAccess& access, const MemoryObject& object, const std::byte* address) {
  try {
    report(access, &object, address, ", which is uninitialised: no item of its group has written it");
  } catch (const Error&) {
    if (!unwritten_read_) unwritten_read_ = std::current_exception();
  }
  throw Abandon();
}

std::int32_t Checker::run_item(std::int64_t item, std::byte* frame, std::int32_t barrier) try {
  timeline_.begin_run(item);
  objects_.enter(frame);
  return code_.entry(this, walk_.call().block(), shared_, frame, barrier);
} catch (const Abandon&) {
  return 0;
}

void Checker::end_phase() const {
  if (unwritten_read_) std::rethrow_exception(unwritten_read_);
}

std::int64_t kiln_check_position(Checker* checker, Position which, int axis) {
  return checker->walk().position(which, axis);
}

void kiln_check_access(Checker* checker, const std::byte* address, Origin origin, std::uint32_t access) {
  checker->access(address, origin, access);
}

void kiln_check_fence(Checker* checker, std::uint32_t flags) { checker->fence(flags); }

void kiln_check_keep_origin(Checker* checker, const std::byte* place, Origin origin) {
  checker->keep_origin(place, origin);
}

Origin kiln_check_recall_origin(Checker* checker, const std::byte* place) {
  return checker->recall_origin(place);
}

void kiln_check_fail(Checker* checker, std::int32_t site) {
  throw_if_failed(checker->walk().call().info(), {site, checker->walk().thread_id()});
}

void kiln_check_overrun(Checker* checker, TextOffset file, std::uint32_t line, TextOffset report) {
  checker->report({file, line}, checker->walk().call().code().checked->text + report);
}

float kiln_check_multiply_add32(float a, float b, float c) { return multiply_add(a, b, c); }

double kiln_check_multiply_add64(double a, double b, double c) { return multiply_add(a, b, c); }

}  // namespace kiln::detail
