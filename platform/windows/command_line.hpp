#pragma once

#include <string>
#include <string_view>

#include "common/text/text.hpp"

namespace stoker::platform {

// So that a program that follows the C runtime's rules, or MSYS's, reads the same words again.
std::string command_line_of(std::string_view program, const Strings& arguments);

// The words of a command line, by the C runtime's rules.
Strings words_of(std::string_view command_line);

// The rest of cmd.exe's command line for running a batch file, with no argument taken for a
// command.
std::string batch_arguments_for(std::string_view file, const Strings& arguments);

}  // namespace stoker::platform
