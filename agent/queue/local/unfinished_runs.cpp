#include "agent/queue/local/unfinished_runs.hpp"

#include "common/sqlite.hpp"
#include "platform/files.hpp"

namespace stoker::queue {

Result<Strings> unfinished_runs_in(const Path& database) {
  Strings keys;
  if (!platform::path_exists(database)) return keys;
  STOKER_LET(opened, sqlite::Database::open(database.string()));
  STOKER_LET(format, opened.query_integer("PRAGMA user_version"));
  if (format == 0) return keys;  // The daemon is just making it.
  STOKER_TRY(opened.query("SELECT key FROM runs WHERE submission IS NOT NULL", {},
                          [&](const sqlite::Row& row) { keys.push_back(row.text(0)); }));
  return keys;
}

}  // namespace stoker::queue
