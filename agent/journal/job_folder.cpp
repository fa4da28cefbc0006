#include "agent/journal/job_folder.hpp"

#include "agent/job/json_fields.hpp"
#include "agent/journal/last_success.hpp"
#include "agent/journal/learned_secrets.hpp"
#include "agent/journal/syncing.hpp"
#include "platform/job_user.hpp"

namespace stoker::journal {

STOKER_JSON_FIELDS(Ticket, worker, slot, tracking_id, work_directory, isolation)
STOKER_JSON_FIELDS(CancelRequest, reason, force)

namespace {

// The ticket's format stands for the whole folder, journal included.
constexpr int kFormat = 1;
constexpr std::string_view kTicketFile = "ticket.json";
constexpr std::string_view kCancelFile = "cancel.json";
constexpr std::string_view kClearedFile = "cleared";
constexpr std::string_view kUnstartedFile = "unstarted.json";
constexpr std::size_t kLargestRecord = std::size_t{1024} * 1024;

template <class Record>
Result<std::optional<Record>> load(const Path& file) {
  if (!platform::path_exists(file)) return std::optional<Record>();
  STOKER_LET(text, platform::read_file(file, kLargestRecord));
  auto record = decode_versioned<Record>(text, kFormat);
  if (!record) return record.error().during(concat("cannot use ", file.string()));
  return std::optional(std::move(*record));
}

Result<> sync_if_there(const Path& path) {
  if (!platform::is_file(path)) return success();
  STOKER_LET(file, platform::File::open(path, platform::File::Mode::append_private));
  return file.sync();
}

}  // namespace

Result<> JobFolder::store(const Ticket& ticket, platform::Durability durability) const {
  using platform::Durability;
  const auto file = path_ / kTicketFile;
  const auto text = encode_versioned(ticket, kFormat);
  if (durability == Durability::cached || platform::path_exists(file))
    return platform::replace_private_file(file, text, durability);
  // The first replaces nothing, so its syncs need no order. The journal's files are made now, to
  // have their names synced with it: a worker in a fresh machine must not hold the folder open.
  STOKER_TRY(platform::replace_private_file(file, text, Durability::cached));
  STOKER_TRY(platform::File::open(log(), platform::File::Mode::append_private));
  STOKER_TRY(platform::File::open(events(), platform::File::Mode::append_private));
  return sync_side_by_side({[&] { return platform::sync_directory(path_); },
                            [&] { return platform::sync_directory(path_.parent_path()); },
                            [&] { return sync_if_there(file); }});
}

Result<> JobFolder::sync_journal() const {
  return sync_side_by_side({[&] { return sync_if_there(log()); },
                            [&] { return sync_if_there(events()); },
                            [&] { return platform::sync_directory(path_); }});
}

Result<std::optional<Ticket>> JobFolder::ticket() const {
  return load<Ticket>(path_ / kTicketFile);
}

bool JobFolder::holds_journal() const {
  return platform::is_file(path_ / kTicketFile) && platform::is_file(events());
}

Result<> JobFolder::store(const CancelRequest& request) const {
  STOKER_TRY(platform::replace_private_file(path_ / kCancelFile, encode_versioned(request, kFormat),
                                            platform::Durability::cached));
  return platform::let_worker_read(path_ / kCancelFile);
}

Result<std::optional<CancelRequest>> JobFolder::cancel_request() const {
  return load<CancelRequest>(path_ / kCancelFile);
}

Result<> JobFolder::set_cleared(bool cleared) const {
  const auto file = path_ / kClearedFile;
  return cleared ? platform::write_file(file, "") : platform::remove_tree(file);
}

bool JobFolder::is_cleared() const {
  return platform::path_exists(path_ / kClearedFile);
}

Result<> JobFolder::note_unstarted(const platform::ProcessId& worker) const {
  return platform::write_file(path_ / kUnstartedFile, dump_json(worker));
}

bool JobFolder::was_unstarted(const platform::ProcessId& worker) const {
  const auto note = platform::read_file(path_ / kUnstartedFile, kLargestRecord);
  return note && *note == dump_json(worker);
}

Result<> JobFolder::tidy() const {
  for (const auto& file :
       {journal_bell(), cancel_bell(), clearance_bell(), path_ / kCancelFile, path_ / kClearedFile,
        path_ / kUnstartedFile, learned_secrets_file(*this), last_success_log(*this)}) {
    STOKER_TRY(platform::remove_tree(file));
  }
  if (platform::size_of(worker_output()) > 0) return success();
  return platform::remove_tree(worker_output());
}

}  // namespace stoker::journal
