#include "agent/queue/local/store.hpp"

#include "common/crypto/crypto.hpp"
#include "platform/secrets.hpp"

namespace stoker::queue {
namespace {

constexpr std::size_t kRunKeyBytes = 12;

}  // namespace

Result<> Store::transaction(const std::function<Result<>()>& work) {
  STOKER_TRY(database_.transaction(work));
  // The write-ahead log still has the pages as they were. The work is committed whether or not
  // this succeeds, so a failure only means trying again after the next.
  if (secrets_linger_) secrets_linger_ = !database_.run_script("PRAGMA wal_checkpoint(TRUNCATE)");
  return success();
}

Result<std::int64_t> Store::add_run(std::string_view submission, std::int64_t variant) {
  STOKER_LET(sealed, platform::seal_secret(submission));
  return database_.query_integer(
      "INSERT INTO runs (submission, key, variant) VALUES (?, ?, ?) RETURNING number",
      {sealed, random_hex(kRunKeyBytes), variant});
}

Result<std::string> Store::submission_of(std::int64_t run) {
  std::string submission;
  STOKER_TRY(database_.query("SELECT submission FROM runs WHERE number = ?", {run},
                             [&](const sqlite::Row& row) { submission = row.text(0); }));
  return platform::unseal_secret(submission);
}

Result<> Store::complete_run(std::int64_t run, Conclusion conclusion) {
  secrets_linger_ = true;
  STOKER_TRY(database_.execute("DELETE FROM claims WHERE run = ?", {run}));
  return database_.execute("UPDATE runs SET submission = NULL, conclusion = ? WHERE number = ?",
                           {name_of(conclusion), run});
}

Result<std::map<std::string, workflow::ClaimState>> Store::claims_of(std::int64_t run) {
  std::map<std::string, workflow::ClaimState> claims;
  STOKER_TRY(database_.query(
      "SELECT key, admitted, released, cancellation FROM claims WHERE run = ?", {run},
      [&](const sqlite::Row& row) {
        claims[row.text(0)] = {row.integer(1) != 0, row.integer(2) != 0, row.text(3)};
      }));
  return claims;
}

Result<std::vector<GroupMember>> Store::members_of(std::string_view group) {
  std::vector<GroupMember> members;
  STOKER_TRY(database_.query(
      "SELECT run, key, admitted, cancellation FROM claims WHERE group_name = ? AND NOT released "
      "ORDER BY number",
      {group}, [&](const sqlite::Row& row) {
        members.push_back({row.integer(0), row.text(1), {row.integer(2) != 0, false, row.text(3)}});
      }));
  return members;
}

Result<> Store::save_claim(std::string_view group, const GroupMember& member) {
  return database_.execute(
      "INSERT INTO claims (run, key, group_name, admitted, cancellation, released) "
      "VALUES (?1, ?2, ?3, ?4, ?5, ?6) ON CONFLICT (run, key) DO UPDATE SET admitted = ?4, "
      "cancellation = ?5, released = ?6",
      {member.run, member.key, group, std::int64_t{member.state.admitted ? 1 : 0},
       member.state.cancellation, std::int64_t{member.state.released ? 1 : 0}});
}

Result<std::string> Store::release_claim(std::int64_t run, std::string_view key) {
  std::string group;
  STOKER_TRY(database_.query(
      "UPDATE claims SET released = 1 WHERE run = ? AND key = ? RETURNING group_name", {run, key},
      [&](const sqlite::Row& row) { group = row.text(0); }));
  return group;
}

}  // namespace stoker::queue
