#include "agent/cli/render/table.hpp"

#include <algorithm>

namespace stoker::cli {

std::string printable(std::string_view text) {
  std::string safe(text);
  std::ranges::replace_if(safe, [](unsigned char c) { return c < ' ' || c == 0x7F; }, ' ');
  return safe;
}

std::string table_of(const std::vector<Strings>& rows, Painter paint) {
  std::vector<std::size_t> widths(rows.front().size() - 1);
  for (const auto& row : rows) {
    for (std::size_t i = 0; i < widths.size(); ++i) widths[i] = std::max(widths[i], row[i].size());
  }
  std::string table;
  for (const auto& row : rows) {
    for (std::size_t i = 0; i < widths.size(); ++i)
      table.append(paint != nullptr ? paint(i, printable(row[i])) : printable(row[i]))
          .append(widths[i] + 2 - row[i].size(), ' ');
    table.append(printable(row.back())).append("\n");
  }
  return table;
}

}  // namespace stoker::cli
