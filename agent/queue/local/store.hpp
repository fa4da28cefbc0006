#pragma once

#include "agent/history/database.hpp"
#include "agent/queue/local/groups.hpp"

namespace stoker::queue {

// What only the embedded queue keeps in queue.db: submissions and concurrency groups. Every call
// blocks.
class Store {
 public:
  explicit Store(history::Database& database) : database_(database.connection()) {}

  Result<> transaction(const std::function<Result<>()>& work);

  Result<std::int64_t> add_run(std::string_view submission, std::int64_t variant);
  Result<std::string> submission_of(std::int64_t run);
  // The submission goes, and with it the run's secrets.
  Result<> complete_run(std::int64_t run, Conclusion conclusion);

  Result<std::map<std::string, workflow::ClaimState>> claims_of(std::int64_t run);
  // Those that have not been released, oldest first.
  Result<std::vector<GroupMember>> members_of(std::string_view group);
  Result<> save_claim(std::string_view group, const GroupMember& member);
  // Gives its group.
  Result<std::string> release_claim(std::int64_t run, std::string_view key);

 private:
  sqlite::Database& database_;
  bool secrets_linger_ = false;
};

}  // namespace stoker::queue
