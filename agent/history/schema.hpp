#pragma once

#include "common/sqlite.hpp"

// The formats of queue.db. Database says what each way of opening it is for.
namespace stoker::history {

Result<sqlite::Database> open_current(std::string_view path);
Result<sqlite::Database> open_unchanged(std::string_view path);
Result<sqlite::Database> open_in_memory();

}  // namespace stoker::history
