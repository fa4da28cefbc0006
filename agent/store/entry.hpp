#pragma once

#include <cstdint>
#include <string>

#include "common/text/text.hpp"
#include "common/time.hpp"

namespace stoker::store {

enum class Kind : std::uint8_t { artifact, cache };

// An artifact or a cache, whole or on its way.
struct Entry {
  std::int64_t id = 0;
  Kind kind = Kind::artifact;
  std::string repository;
  std::string scope;    // An artifact's run key, or a cache's ref.
  std::string name;     // Or key. It is never part of a path.
  std::string version;  // Of a cache.
  std::string run_id;
  std::string owner;  // The job that uploads it.
  std::string content_type;
  bool is_whole = false;
  std::uint64_t size = 0;
  std::string digest;  // "sha256:" and hex digits.
  // Timestamps as in the log, which sort by time.
  std::string created_at;
  std::string expires_at;  // Empty if it never does.
  // If the name holds a secret. Jobs of its run still go by the real one.
  std::string masked_name;

  [[nodiscard]] const std::string& shown_name() const {
    return masked_name.empty() ? name : masked_name;
  }
  // As people get it. Windows allows no "*" in a file's name, and two may look alike once masked.
  [[nodiscard]] Entry for_saving() const {
    auto entry = *this;
    if (!masked_name.empty()) entry.name = replace_all(masked_name, "***", concat("masked", id));
    return entry;
  }
  [[nodiscard]] bool is_zip() const { return content_type == kZipType; }
  [[nodiscard]] std::string file_name() const {
    return is_zip() && !name.ends_with(".zip") ? name + ".zip" : name;
  }
  static constexpr std::string_view kZipType = "application/zip";
};

}  // namespace stoker::store
