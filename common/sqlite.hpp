#pragma once

#include <cstdint>
#include <functional>
#include <initializer_list>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <variant>

#include "common/result.hpp"

struct sqlite3;
struct sqlite3_stmt;

namespace stoker::sqlite {

using Parameter = std::variant<std::int64_t, std::string_view>;
using Parameters = std::initializer_list<Parameter>;

class Row {
 public:
  explicit Row(sqlite3_stmt* statement) : statement_(statement) {}
  [[nodiscard]] std::int64_t integer(int column) const;
  [[nodiscard]] std::string text(int column) const;

 private:
  sqlite3_stmt* statement_;
};

// Every call blocks, so keep it off the event loop. One thread at a time.
class Database {
 public:
  static constexpr std::string_view kInMemory = ":memory:";

  static Result<Database> open(std::string_view path);

  // The format is the number of `steps` that a database has been through. One that has been through
  // more is refused untouched. Otherwise `options` are run, and then the steps that it lacks.
  Result<> bring_up_to_date(const char* options, std::span<const char* const> steps);

  Result<> run_script(const char* statements);
  Result<> execute(std::string_view statement, Parameters parameters = {});
  Result<> query(std::string_view statement, Parameters parameters,
                 const std::function<void(const Row&)>& on_row);
  // The first column of the last row, or 0.
  Result<std::int64_t> query_integer(std::string_view statement, Parameters parameters = {});
  // Commits if `work` succeeds, and rolls back if not.
  Result<> transaction(const std::function<Result<>()>& work);

 private:
  explicit Database(std::string_view path);
  [[nodiscard]] Error last_error() const;

  std::string path_;
  std::unique_ptr<sqlite3, int (*)(sqlite3*)> connection_;
};

}  // namespace stoker::sqlite
