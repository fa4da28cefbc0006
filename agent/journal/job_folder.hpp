#pragma once

#include <optional>
#include <string>

#include "platform/files.hpp"
#include "platform/isolation_level.hpp"
#include "platform/process_id.hpp"

namespace stoker::journal {

// What a later daemon needs to adopt a job. It is stored before the worker is told what to do.
struct Ticket {
  platform::ProcessId worker;
  int slot = 1;
  std::string tracking_id;
  std::string work_directory;
  std::optional<platform::IsolationLevel> isolation;  // None on the host.
};

struct CancelRequest {
  std::string reason;
  bool force = false;  // Also end always() and post steps.
};

// The owner-only folder through which a worker and any daemon, its parent or not, deal with each
// other.
class JobFolder {
 public:
  explicit JobFolder(Path path) : path_(std::move(path)) {}

  [[nodiscard]] const Path& path() const { return path_; }
  [[nodiscard]] Path log() const { return path_ / "job.log"; }
  [[nodiscard]] Path events() const { return path_ / "events.jsonl"; }
  // Rung by the worker when the journal has grown.
  [[nodiscard]] Path journal_bell() const { return path_ / "journal.bell"; }
  // Rung by the daemon when it has stored a request to cancel.
  [[nodiscard]] Path cancel_bell() const { return path_ / "cancel.bell"; }
  // Rung by the daemon when it has cleared a job that awaits that.
  [[nodiscard]] Path clearance_bell() const { return path_ / "clearance.bell"; }
  // The worker's standard error: empty unless it crashed.
  [[nodiscard]] Path worker_output() const { return path_ / "worker.txt"; }

  [[nodiscard]] Result<> store(const Ticket& ticket, platform::Durability durability) const;
  [[nodiscard]] Result<std::optional<Ticket>> ticket() const;
  [[nodiscard]] bool holds_journal() const;
  // For when its worker is not known to have. It blocks.
  [[nodiscard]] Result<> sync_journal() const;

  [[nodiscard]] Result<> store(const CancelRequest& request) const;
  [[nodiscard]] Result<std::optional<CancelRequest>> cancel_request() const;

  // See Job::awaits_clearance.
  [[nodiscard]] Result<> set_cleared(bool cleared) const;
  [[nodiscard]] bool is_cleared() const;

  // A worker's word that its daemon went before telling it the job, which can thus be started
  // again.
  [[nodiscard]] Result<> note_unstarted(const platform::ProcessId& worker) const;
  [[nodiscard]] bool was_unstarted(const platform::ProcessId& worker) const;

  // Leaves only the journal and the ticket.
  [[nodiscard]] Result<> tidy() const;

 private:
  Path path_;
};

}  // namespace stoker::journal
