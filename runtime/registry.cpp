// Walking the notes of the loaded objects needs no static initialiser, so the registry is whole before
// main and follows dlopen.
#include <kiln/registry.hpp>

#include "fail.hpp"
#include "kernel_notes.hpp"

#include <link.h>

#include <mutex>
#include <unordered_map>
#include <unordered_set>
#include <vector>

namespace kiln {
namespace {

using detail::comma_separated;
using Entries = std::vector<const KernelRegistrationInfo*>;

Entries loaded_entries() {
  Entries entries;
  dl_iterate_phdr(
      [](dl_phdr_info* object, std::size_t, void* found) {
        for (const auto* table :
             detail::tables_in(object->dlpi_addr, {object->dlpi_phdr, object->dlpi_phnum})) {
          for (const KernelRegistrationInfo& entry : std::span(table->entries, table->size))
            static_cast<Entries*>(found)->push_back(&entry);
        }
        return 0;
      },
      &entries);
  return entries;
}

/// Tells overloads apart.
std::string signature_of(const KernelRegistrationInfo* entry) {
  return detail::concatenate(entry->full_name, "(", comma_separated(entry->parameters, &ParameterInfo::type),
                             ")");
}

/// Changes whenever a library is loaded or unloaded.
unsigned long long loader_generation() {
  unsigned long long generation = 0;
  dl_iterate_phdr(
      [](dl_phdr_info* object, std::size_t, void* result) {
        *static_cast<unsigned long long*>(result) = object->dlpi_adds + object->dlpi_subs;
        return 1;
      },
      &generation);
  return generation;
}

}  // namespace

struct Registry::Index {
  explicit Index(unsigned long long loader_generation) : generation(loader_generation) {
    std::unordered_set<std::string_view> identities;
    for (const KernelRegistrationInfo* entry : loaded_entries()) {
      if (!identities.insert(entry->code->identity).second) continue;
      entries.push_back(entry);
      by_name[entry->name].push_back(entry);
      if (entry->full_name != entry->name) by_name[entry->full_name].push_back(entry);
    }
    // The full name of a kernel in the global namespace is also its short one, and must still find it.
    for (auto& [name, candidates] : by_name) {
      Entries exact = candidates;
      std::erase_if(exact, [&name = name](const auto* entry) { return entry->full_name != name; });
      if (!exact.empty()) candidates = std::move(exact);
    }
  }

  unsigned long long generation;
  Entries entries;
  std::unordered_map<std::string_view, Entries> by_name;
};

Registry registry() {
  struct Latest {
    std::mutex mutex;
    std::shared_ptr<const Registry::Index> index;
  };
  static Latest& latest = *new Latest;  // Leaked, for the destructors of static objects.
  const unsigned long long generation = loader_generation();
  const std::scoped_lock lock(latest.mutex);
  if (!latest.index || latest.index->generation != generation)
    latest.index = std::make_shared<const Registry::Index>(generation);
  return Registry(latest.index);
}

Registry::Iterator Registry::begin() const { return Iterator(index_->entries.data()); }

Registry::Iterator Registry::end() const { return Iterator(index_->entries.data() + size()); }

std::size_t Registry::size() const { return index_->entries.size(); }

const KernelRegistrationInfo* Registry::find(std::string_view name) const {
  const auto found = index_->by_name.find(name);
  if (found == index_->by_name.end()) return nullptr;
  const Entries& candidates = found->second;
  if (candidates.size() == 1) return candidates.front();
  detail::fail("the kernel name '", name, "' is ambiguous between ",
               comma_separated(candidates, signature_of),
               "; use a full name that only one of them has, or launch by type");
}

const KernelRegistrationInfo& Registry::at(std::string_view name) const {
  if (const auto* entry = find(name)) return *entry;
  constexpr std::size_t most_listed = 12;
  const std::string names = comma_separated(std::span(index_->entries).first(std::min(size(), most_listed)),
                                            &KernelRegistrationInfo::full_name);
  detail::fail("there is no kernel named '", name, "'; the program has ", empty() ? "none" : names,
               size() > most_listed ? ", and more" : "");
}

}  // namespace kiln
