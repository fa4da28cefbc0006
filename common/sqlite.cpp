#include "common/sqlite.hpp"

#include <sqlite3.h>

#include "common/text/text.hpp"

namespace stoker::sqlite {
namespace {

int bind(sqlite3_stmt* statement, int index, const Parameter& parameter) {
  if (const auto* number = std::get_if<std::int64_t>(&parameter)) {
    return sqlite3_bind_int64(statement, index, *number);
  }
  const auto text = std::get<std::string_view>(parameter);
  // A null pointer would bind NULL instead of an empty string.
  return sqlite3_bind_text64(statement, index, text.empty() ? "" : text.data(), text.size(),
                             SQLITE_STATIC, SQLITE_UTF8);
}

}  // namespace

std::int64_t Row::integer(int column) const {
  return sqlite3_column_int64(statement_, column);
}

std::string Row::text(int column) const {
  const auto* bytes = reinterpret_cast<const char*>(sqlite3_column_text(statement_, column));
  if (bytes == nullptr) return {};
  return {bytes, static_cast<std::size_t>(sqlite3_column_bytes(statement_, column))};
}

Database::Database(std::string_view path) : path_(path), connection_(nullptr, sqlite3_close) {}

Result<Database> Database::open(std::string_view path) {
  Database database(path);
  sqlite3* connection = nullptr;
  const int code = sqlite3_open(database.path_.c_str(), &connection);
  database.connection_.reset(connection);
  if (code != SQLITE_OK) return database.last_error();
  constexpr int kBusyMilliseconds = 5000;  // Somebody may be reading it with the sqlite3 shell.
  sqlite3_busy_timeout(connection, kBusyMilliseconds);
  return database;
}

Error Database::last_error() const {
  return machine_error(
      concat("cannot use the database ", path_, ": ", sqlite3_errmsg(connection_.get())));
}

Result<> Database::bring_up_to_date(const char* options, std::span<const char* const> steps) {
  const auto read_format = [&]() -> Result<std::size_t> {
    STOKER_LET(format, query_integer("PRAGMA user_version"));
    if (format >= 0 && format <= std::ssize(steps)) return static_cast<std::size_t>(format);
    return machine_error(
        concat(path_, " is in format ", format, ", and this stoker reads up to ", steps.size()),
        "A newer stoker wrote it. Use that version.");
  };
  STOKER_LET(found, read_format());
  STOKER_TRY(run_script(options));
  if (found == steps.size()) return success();
  return transaction([&]() -> Result<> {
    STOKER_LET(done, read_format());  // Another process may have been quicker.
    for (const auto* step : steps.subspan(done)) STOKER_TRY(run_script(step));
    return execute(concat("PRAGMA user_version = ", steps.size()));
  });
}

Result<> Database::run_script(const char* statements) {
  if (sqlite3_exec(connection_.get(), statements, nullptr, nullptr, nullptr) != SQLITE_OK) {
    return last_error();
  }
  return success();
}

Result<> Database::query(std::string_view statement, Parameters parameters,
                         const std::function<void(const Row&)>& on_row) {
  sqlite3_stmt* prepared = nullptr;
  int code = sqlite3_prepare_v2(connection_.get(), statement.data(),
                                static_cast<int>(statement.size()), &prepared, nullptr);
  const std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> owner(prepared, sqlite3_finalize);
  int index = 0;
  for (const auto& parameter : parameters) {
    if (code == SQLITE_OK) code = bind(prepared, ++index, parameter);
  }
  if (code != SQLITE_OK) return last_error();
  for (code = sqlite3_step(prepared); code == SQLITE_ROW; code = sqlite3_step(prepared)) {
    on_row(Row(prepared));
  }
  if (code != SQLITE_DONE) return last_error();
  return success();
}

Result<> Database::execute(std::string_view statement, Parameters parameters) {
  return query(statement, parameters, [](const Row&) {});
}

Result<std::int64_t> Database::query_integer(std::string_view statement, Parameters parameters) {
  std::int64_t value = 0;
  STOKER_TRY(query(statement, parameters, [&](const Row& row) { value = row.integer(0); }));
  return value;
}

Result<> Database::transaction(const std::function<Result<>()>& work) {
  STOKER_TRY(run_script("BEGIN IMMEDIATE"));
  auto result = work();
  if (result) result = run_script("COMMIT");
  // SQLite has already rolled back after some failures.
  if (!result && sqlite3_get_autocommit(connection_.get()) == 0) STOKER_TRY(run_script("ROLLBACK"));
  return result;
}

}  // namespace stoker::sqlite
