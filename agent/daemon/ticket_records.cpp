#include "agent/daemon/ticket_records.hpp"

#include "common/log.hpp"

namespace stoker::daemon {
namespace {

// Apart from the database's format, since a version that does not know it loses nothing by that.
constexpr const char* kTicketTable =
    "CREATE TABLE IF NOT EXISTS tickets (id TEXT PRIMARY KEY, ticket TEXT NOT NULL) WITHOUT ROWID";

// Not synced, or the next job would wait for it. The ticket itself is what outlasts a power cut.
Result<> write_ticket_row(sqlite::Database& database, std::string_view id,
                          std::string_view ticket) {
  STOKER_LET(usual, database.query_integer("PRAGMA synchronous"));
  STOKER_TRY(database.execute("PRAGMA synchronous = NORMAL"));
  auto outcome = database.execute(kTicketTable);
  if (outcome) {
    outcome = ticket.empty() ? database.execute("DELETE FROM tickets WHERE id = ?", {id})
                             : database.execute("REPLACE INTO tickets VALUES (?, ?)", {id, ticket});
  }
  STOKER_TRY(database.execute(concat("PRAGMA synchronous = ", usual)));
  return outcome;
}

}  // namespace

void TicketRecords::restore_copies() {
  auto& database = history_.database().connection();
  const auto has_table =
      database.query_integer("SELECT count(*) FROM sqlite_master WHERE name = 'tickets'");
  if (has_table && *has_table == 0) return;
  const auto read = database.query("SELECT id, ticket FROM tickets", {}, [&](const auto& row) {
    tickets_.restore_copy(row.text(0), row.text(1));
  });
  if (!read) log::warn(read.error().during("Cannot read the tickets in queue.db").one_line());
}

void TicketRecords::note(std::string id, std::string ticket) {
  loop_.post(
      [this, job = std::move(id), text = std::move(ticket)] { tasks_.spawn(store(job, text)); });
}

Task<> TicketRecords::store(std::string id, std::string ticket) {
  const auto write = [&] { return write_ticket_row(history_.database().connection(), id, ticket); };
  const auto stored = co_await history_.strand().run(write);
  if (!stored) log::warn(stored.error().during("Cannot note a ticket in queue.db").one_line());
}

}  // namespace stoker::daemon
