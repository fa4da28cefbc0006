#pragma once

#include "agent/job/result.hpp"
#include "platform/path.hpp"

namespace stoker::worker {

// From an ::error, ::warning or ::notice command. A range that makes no sense is dropped.
Annotation annotation_from_command(Severity severity, std::string message,
                                   const StringMap& properties, const Path& workspace);

// A line or column: plain digits, or else 0.
int parse_ordinal(std::string_view text);

struct Repository {
  std::string server_url;
  std::string name;
};

// The path of `file` inside its checkout. Empty unless it exists, in a checkout of `repository`.
std::string path_in_checkout(const Path& file, const Repository& repository);

}  // namespace stoker::worker
