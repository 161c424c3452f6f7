// The two ways of walking a box: by rows of items, and by groups.
#pragma once

#include "cpu/access_patterns.hpp"
#include "cpu/entry.hpp"

#include <memory>

namespace kiln::gen {

/// Holds the scalar code that all instruction sets share.
class Walk {
 public:
  Walk() = default;
  Walk(const Walk&) = delete;
  Walk& operator=(const Walk&) = delete;
  virtual ~Walk() = default;

  /// Writes the body of an entry. Returns the gang that does most of the work.
  virtual Plan write(Entry& entry) = 0;
  [[nodiscard]] virtual AccessNotes describe_accesses(const Gang& gang) const = 0;
  /// See KernelCode::instructions_per_item.
  [[nodiscard]] virtual int instructions_per_item() const = 0;
};

std::unique_ptr<Walk> walk_rows(const Item& item, Specialisation known);

/// May add to the item's failures.
std::unique_ptr<Walk> walk_groups(Item& item, Specialisation known);

}  // namespace kiln::gen
