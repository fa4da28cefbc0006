#pragma once

#include "common/ordered_map.hpp"
#include "common/result.hpp"
#include "platform/path.hpp"

namespace stoker::worker {

// One pattern of hashFiles(): * ? [a-z] and **, with a leading ! to exclude. Dot files match, and a
// folder that matches takes all that is below it.
class Glob {
 public:
  // A relative pattern starts at `root`.
  static Result<Glob> parse(std::string_view pattern, const Path& root, KeyCase name_case);

  [[nodiscard]] bool excludes() const { return excludes_; }
  // The folder or file that holds every match.
  [[nodiscard]] const Path& base() const { return base_; }

  [[nodiscard]] bool matches_file(const Path& file) const { return follow(file).matches_file; }
  [[nodiscard]] bool may_match_below(const Path& folder) const { return follow(folder).may_go_on; }

 private:
  struct Progress {
    bool matches_file = false;
    bool may_go_on = false;
  };
  [[nodiscard]] Progress follow(const Path& path) const;

  Path base_;
  Strings segments_;  // After the base.
  bool excludes_ = false;
  bool folders_only_ = false;
  KeyCase name_case_ = KeyCase::exact;
};

}  // namespace stoker::worker
