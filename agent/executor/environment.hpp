#pragma once

#include "platform/system.hpp"

namespace stoker {

// Marks a job's processes, so that they are known for its orphans.
inline constexpr std::string_view kTrackingVariable = "RUNNER_TRACKING_ID";

// Variables for a process. Names compare as this system's do: HTTP_PROXY and http_proxy are two on
// Linux and one on Windows.
class Environment : public StringMap {
 public:
  Environment() : StringMap(platform::system().name_case) {}
  explicit Environment(const StringMap& variables) : Environment() { set_all(variables); }

  [[nodiscard]] const std::string& search_path() const {
    return get(platform::system().path_variable);
  }
  // The search path with `folders` before it.
  [[nodiscard]] std::string search_path_after(Strings folders) const;
  void prepend_to_path(const Strings& folders);
};

}  // namespace stoker
