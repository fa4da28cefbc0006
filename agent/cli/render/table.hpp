#pragma once

#include "common/text/text.hpp"

namespace stoker::cli {

// In aligned columns. Every row has as many cells as the first.
using Painter = std::string (*)(std::size_t column, std::string_view cell);
std::string table_of(const std::vector<Strings>& rows, Painter paint = nullptr);

// Names come from workflows, and must not be able to steer a terminal.
std::string printable(std::string_view text);

}  // namespace stoker::cli
