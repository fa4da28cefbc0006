#include "agent/cli/sources/database_source.hpp"

#include "agent/cli/sources/stored_jobs.hpp"
#include "agent/history/database.hpp"
#include "agent/settings/runner_folder.hpp"

namespace stoker::cli {
namespace {

class DatabaseSource final : public StoredJobs {
 public:
  DatabaseSource(Path directory, history::Database database)
      : directory_(std::move(directory)), database_(std::move(database)) {}

  [[nodiscard]] std::string caveat() const override {
    return concat("No daemon is running in ", directory_.string(),
                  ". Jobs that have not ended are shown as it left them, until \"stoker start\".");
  }

 private:
  Result<std::vector<history::JobRecord>> find(const history::JobFilter& filter) override {
    return database_.find_jobs(filter);
  }
  Result<history::JobRecord> record(std::int64_t number) override {
    return history::require(database_.job(number), "job", number);
  }
  Result<history::RunRecord> run_record(std::int64_t number) override {
    return history::require(database_.run(number, history::Outputs::some), "run", number);
  }
  Result<std::optional<history::JobRecord>> last_success_of(
      const history::JobRecord& found) override {
    return database_.last_success(found);
  }
  Result<std::vector<history::TimedJob>> timed_jobs(const history::JobFilter& filter) override {
    return database_.timed_jobs(filter);
  }
  [[nodiscard]] journal::JobFolder folder_of(const history::JobRecord& found) const override {
    return journal::JobFolder(settings::RunnerFolder(directory_).jobs() / found.id());
  }

  Path directory_;
  history::Database database_;
};

}  // namespace

Result<std::unique_ptr<JobSource>> open_database_source(const Path& directory) {
  const auto file = settings::RunnerFolder(directory).database();
  STOKER_LET(database, history::Database::open_to_read(file.string()));
  std::unique_ptr<JobSource> source =
      std::make_unique<DatabaseSource>(directory, std::move(database));
  return source;
}

}  // namespace stoker::cli
