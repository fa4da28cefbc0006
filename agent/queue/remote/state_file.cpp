#include "agent/queue/remote/state_file.hpp"

#include "agent/wire/wire.hpp"
#include "common/log.hpp"
#include "platform/files.hpp"
#include "platform/secrets.hpp"

namespace stoker::queue::remote {
namespace {

constexpr int kFormat = 1;
constexpr std::size_t kLargestStateFile = std::size_t{256} * 1024 * 1024;
// A disk may be full for a moment only.
constexpr Duration kLongestStoring = std::chrono::seconds(10);
constexpr Duration kStoringRetry = std::chrono::milliseconds(200);

}  // namespace

Result<> StateFile::write(const Object& record) const {
  STOKER_LET(sealed, platform::seal_secret(wire::write(record)));
  if (const auto folder = path_.parent_path(); !platform::is_folder(folder)) {
    STOKER_TRY(platform::make_private_directory(folder));
    STOKER_TRY(platform::sync_directory(folder.parent_path()));
  }
  return platform::replace_private_file(path_, sealed, platform::Durability::synced);
}

Task<> StateFile::store(Object record, Strand& disk) const {
  record.set("format", double{kFormat});
  Notifier pause;
  for (const auto deadline = after(kLongestStoring);;) {
    const auto stored = co_await disk.run([&] { return write(record); });
    if (stored) co_return;
    if (Clock::now() >= deadline) {
      log::warn(stored.error().during("This job will not survive a restart").one_line());
      co_return;
    }
    co_await pause.wait(after(kStoringRetry));
  }
}

Task<> StateFile::update(Object record, Strand& disk) const {
  record.set("format", double{kFormat});
  const auto stored = co_await disk.run([&] { return write(record); });
  if (!stored) log::warn(stored.error().during("Cannot update a job's state file").one_line());
}

void StateFile::erase() const {
  if (const auto erased = platform::remove_tree(path_); !erased)
    log::warn(erased.error().one_line());
}

Result<> StateFile::load(std::string_view what, const Resume& resume) const {
  STOKER_TRY(platform::settle_draft(path_));
  if (!platform::path_exists(path_)) return success();
  STOKER_LET(sealed, platform::read_file(path_, kLargestStateFile));
  const auto text = platform::unseal_secret(sealed);
  const auto record = text ? wire::read(*text) : text.error();
  if (record && wire::integer((*record)["format"]) > kFormat) {
    return machine_error(concat("cannot use ", path_.string()),
                         "A newer stoker wrote it. Use that version.");
  }
  const auto resumed = record ? resume(*record) : record.error();
  if (resumed) return success();
  log::error(resumed.error()
                 .during(concat("Cannot resume the ", what, " in ", path_.string()))
                 .one_line());
  return platform::remove_tree(path_);
}

void refuse_second_run(Assignment& begun, const Path& jobs_directory) {
  const auto ticket = journal::JobFolder(jobs_directory / begun.id).ticket();
  if (!ticket || ticket->has_value()) return;
  begun.job.refusal =
      "The job had begun, but its folder and all its tickets are lost. It is not run again.";
  log::error(concat(begun.id, ": ", begun.job.refusal));
}

}  // namespace stoker::queue::remote
