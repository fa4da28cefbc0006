#pragma once

#include "agent/fetch/download.hpp"
#include "agent/fetch/supplier.hpp"

namespace stoker::fetch {

struct ToolBuild {
  Download download;
  std::string version;  // Known only for Python.
};

// The text of an /etc/os-release as its ID, a space and its VERSION_ID.
std::string system_in(std::string_view os_release);

// Asks the server that the operator's settings name for the build that fits this machine.
Task<Result<ToolBuild>> locate_tool(const Context& context, const ToolRequest& request);

}  // namespace stoker::fetch
