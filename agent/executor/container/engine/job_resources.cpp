#include "agent/executor/container/engine/job_resources.hpp"

#include "agent/fetch/folders.hpp"
#include "common/crypto/crypto.hpp"

namespace stoker::executor::containers {
namespace {

constexpr std::string_view kLabel = "stoker.job=";
constexpr std::string_view kInUse = ".containers";
constexpr std::string_view kAbandoned = ".abandoned";
constexpr std::size_t kLargestRecord = 4096;

// Podman would first give the container ten seconds.
Strings container_removal(const Engine& engine) {
  return words("rm", "--force", "--volumes", engine.is_podman() ? words("--time=0") : Strings());
}

struct Kind {
  std::string_view announcement;
  Strings listing;
  Strings removal;
};

Task<Result<>> remove_all(const Engine& engine, const Kind& kind, Log& log) {
  STOKER_CO_LET(listed, co_await engine.ask(kind.listing));
  if (listed.empty()) co_return success();
  auto removal = kind.removal;
  for (const auto name : split_lines(listed)) {
    log.info(concat(kind.announcement, ": ", name));
    removal.emplace_back(name);
  }
  const auto removed = co_await engine.ask(removal);
  if (removed) co_return success();
  // One that was made with --rm may have gone by itself.
  STOKER_CO_LET(left, co_await engine.ask(kind.listing));
  if (left.empty()) co_return success();
  co_return removed.error();
}

}  // namespace

JobResources::JobResources(const Path& records, std::string tracking_id)
    : id_(std::move(tracking_id)), folder_(records / concat(id_, kInUse)) {}

std::vector<JobResources> JobResources::abandoned_in(const std::vector<Path>& parents) {
  std::vector<JobResources> found;
  for (const auto& parent : parents) {
    for (const auto& folder : fetch::folders_in(parent)) {
      if (folder.extension() == kAbandoned)
        found.emplace_back(parent, folder.stem().string()).folder_ = folder;
    }
  }
  return found;
}

Result<> JobResources::record(const Engine& engine) const {
  STOKER_TRY(platform::make_private_directory(folder_));
  // Containers outlive a power cut.
  STOKER_TRY(platform::replace_private_file(record_file(), engine.program().string(),
                                            platform::Durability::synced));
  const auto records = folder_.parent_path();
  // At the basic level of isolation, the folder above is closed to the job.
  static_cast<void>(platform::sync_directory(records.parent_path()));
  return platform::sync_directory(records);
}

bool JobResources::is_recorded() const {
  return platform::is_file(record_file());
}

Task<Result<Engine>> JobResources::recorded_engine(EventLoop& loop, EngineClient& client) const {
  STOKER_CO_LET(program, platform::read_file(record_file(), kLargestRecord));
  co_return co_await Engine::find(loop, client, program);
}

std::string JobResources::label_option() const {
  return concat("--label=", kLabel, id_);
}

std::string JobResources::name_for(std::string_view role) const {
  return concat(id_, "_", role);
}

// Not by label: two jobs that build the same thing get one image, and each removes only its name.
std::string JobResources::new_image_name() const {
  return concat("localhost/", id_, ":", random_hex(4));
}

Path JobResources::new_private_path() const {
  return folder_ / random_hex(8);
}

std::string JobResources::filter_option() const {
  return concat("--filter=label=", kLabel, id_);
}

Task<Result<>> JobResources::remove_containers(const Engine& engine, Log& log) const {
  const Kind kind{"Stop and remove container",
                  words("ps", "--all", filter_option(), "--format={{.Names}}"),
                  container_removal(engine)};
  co_return co_await remove_all(engine, kind, log);
}

Task<Result<>> JobResources::remove_from(const Engine& engine, Log& log) const {
  const auto ours = filter_option();
  const std::vector<Kind> kinds{
      {"Remove container network", words("network", "ls", ours, "--format={{.Name}}"),
       words("network", "rm")},
      {"Remove volume", words("volume", "ls", ours, "--quiet"), words("volume", "rm")},
      {"Remove image", words("images", "--format={{.Repository}}:{{.Tag}}", "localhost/" + id_),
       words("rmi")}};
  auto outcome = co_await remove_containers(engine, log);
  for (const auto& kind : kinds) {
    const auto removed = co_await remove_all(engine, kind, log);
    if (outcome) outcome = removed;
  }
  co_return outcome;
}

Result<> JobResources::forget() const {
  return platform::remove_tree(folder_);
}

// Only the record stays: a worker that was killed may have left secrets here.
Result<> JobResources::abandon() const {
  STOKER_LET(entries, platform::list_directory(folder_));
  for (const auto& entry : entries) {
    if (entry != record_file()) STOKER_TRY(platform::remove_tree(entry));
  }
  return platform::rename(folder_, folder_.parent_path() / concat(id_, kAbandoned));
}

Task<Result<std::string>> remove_container(const Engine& engine, const std::string& name) {
  return engine.ask(words(container_removal(engine), name));
}

}  // namespace stoker::executor::containers
