#pragma once

#include <functional>
#include <string>
#include <string_view>

namespace kiln::trace {

/// A JSON array, with an element on each line, to which any number of processes add. It is whole after
/// every addition. Not thread-safe.
class SharedFile {
 public:
  /// Joins a file that another process has open, or whose first element `is_of_this_run`. Starts any
  /// other afresh, with `first`. Throws if it cannot.
  SharedFile(const std::string& path, std::string first,
             const std::function<bool(const std::string&)>& is_of_this_run);
  SharedFile(const SharedFile&) = delete;
  SharedFile& operator=(const SharedFile&) = delete;

  [[nodiscard]] const std::string& first_element() const { return first_; }

  /// Each of the elements follows a `separator`. Throws, leaving the file as it was, if they do not fit.
  void append(std::string elements) const;

  static constexpr std::string_view separator = ",\n";

 private:
  struct Descriptor {
    ~Descriptor();
    int number;
  };

  [[noreturn]] void refuse(std::string_view reason) const;

  std::string path_;
  Descriptor file_;
  std::string first_;
};

}  // namespace kiln::trace
