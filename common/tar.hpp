#pragma once

#include <cstdint>
#include <functional>

#include "common/ordered_map.hpp"
#include "common/result.hpp"

namespace stoker {

// Reads a tar archive that arrives in pieces: ustar, with pax's and GNU's long names. It is not
// libarchive's because that brings ICU along on Debian, and also GPL code on Windows.
class TarReader {
 public:
  struct Entry {
    enum class Kind : std::uint8_t { file, folder, symbolic_link, hard_link, other };

    Kind kind = Kind::other;
    std::string name;    // Unchecked.
    std::string target;  // Of a link.
    bool is_executable = false;
  };
  using OnEntry = std::function<Result<>(const Entry&)>;
  using OnContent = std::function<Result<>(std::string_view)>;  // Of the latest entry.

  TarReader(OnEntry on_entry, OnContent on_content)
      : on_entry_(std::move(on_entry)), on_content_(std::move(on_content)) {}

  Result<> feed(std::string_view bytes);
  [[nodiscard]] Result<> finish() const;

 private:
  Result<> take_header(std::string_view header);
  Result<> take_extension();

  OnEntry on_entry_;
  OnContent on_content_;
  std::string header_;
  std::uint64_t content_left_ = 0;
  std::uint64_t padding_left_ = 0;
  char extension_type_ = 0;  // Set while the content describes the next entry.
  std::string extension_;
  StringMap overrides_;
  bool ended_ = false;
};

}  // namespace stoker
