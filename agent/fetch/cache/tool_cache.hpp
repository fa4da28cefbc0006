#pragma once

#include "common/async/stop_token.hpp"
#include "common/text/text.hpp"
#include "platform/files.hpp"

namespace stoker::fetch {

// runner.tool_cache, which actions fill by themselves, in the layout of actions/toolkit.
class ToolCache {
 public:
  struct Tool {
    std::string version;
    Path folder;  // NAME/VERSION/ARCHITECTURE
  };

  // A limit of 0 is none.
  ToolCache(Path root, std::uint64_t limit) : root_(std::move(root)), limit_(limit) {}

  // Those that are complete. An empty architecture stands for all.
  static std::vector<Tool> list(const Path& root, std::string_view name,
                                std::string_view architecture);

  static void mark_as_used(const Path& folder);

  // Actions do not say what they use, so nothing is evicted while any job has it open.
  Result<> open();
  // Marks the tools that hold `added_paths` as used. If there are any, and no other job runs, the
  // least recently used are evicted until the rest fit. Gives a line for the log about each.
  Task<Strings> close(const Strings& added_paths, const StopToken& stop);

 private:
  [[nodiscard]] Strings trim(const Strings& added_paths, const StopToken& stop) const;
  [[nodiscard]] Result<platform::File> open_lock() const;

  Path root_;
  std::uint64_t limit_;
  std::optional<platform::File> lock_;
};

// As the tool cache spells this machine's: "x64", "arm64".
std::string tool_architecture();

}  // namespace stoker::fetch
