#pragma once

#include <vector>

#include "platform/windows/win32.hpp"

// A console's code page and its Ctrl-C are shared by all that is attached to it. So a tree starts
// on this process's hidden console, and this process moves to a new one whenever others still use
// it.
namespace stoker::platform {

// Whether the next child may inherit this process's console. If not, it needs one of its own.
bool ready_console_for_child();

// On the console of the first of `pids` that has one.
bool press_ctrl_c(const std::vector<DWORD>& pids);

}  // namespace stoker::platform
