#pragma once

#include "agent/worker/builtin/builtin_step.hpp"

namespace stoker::worker {

// All that the step's tools get.
StringMap variables_for_tools(const BuiltinStep& step, const fetch::Context& context);

// Whether the job's steps see what is written to `path` in a fresh machine, and no later job does.
bool goes_with_job(const fetch::Context& context, const Path& path);

// The files that shells read as they start. A job with a home of its own has them there. Any other
// has them in its temp, where bash finds them by BASH_ENV, so that the account's stay as they are.
// PowerShell and cmd always have theirs there, since Windows keeps them by account and not by home.
class ShellProfiles {
 public:
  ShellProfiles(BuiltinStep& step, const fetch::Context& context);

  [[nodiscard]] bool has_own_home() const { return has_own_home_; }
  [[nodiscard]] const Path& home() const { return home_; }
  // That home, or what stands in for it.
  [[nodiscard]] const Path& folder() const { return has_own_home_ ? home_ : stand_in_; }

  // These take the name of a file in a home, or one of the two below.
  Result<> append(std::string_view name, std::string_view text);
  [[nodiscard]] Result<> remove(std::string_view name) const;
  // Has a job that names ~/NAME find `target` there, if its home is its own and has no such thing.
  // Not every file system has links.
  void link(std::string_view name, const Path& target) const;

  static constexpr std::string_view kPowerShell = "profile.ps1";
  static constexpr std::string_view kCmd = "autorun.cmd";

 private:
  [[nodiscard]] Path path_of(std::string_view name) const;
  Result<> hook_into_bash();

  BuiltinStep& step_;
  Path home_;
  Path stand_in_;
  bool has_own_home_;
};

// It never writes through a link. The file need not exist.
Result<> append_to_copy(const Path& file, std::string_view text);

}  // namespace stoker::worker
