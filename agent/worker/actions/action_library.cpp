#include "agent/worker/actions/action_library.hpp"

#include <algorithm>

#include "agent/source/action_fetcher.hpp"
#include "agent/worker/builtin/builtin.hpp"
#include "common/yaml.hpp"
#include "platform/trust_store.hpp"

namespace stoker::worker {
namespace {

constexpr int kMostDownloadsAtOnce = 4;

Error no_docker_actions() {
  return input_error("This version of stoker does not run Docker actions");
}

std::string key_of(const ActionReference& action) {
  return concat(action.repository, "@", action.ref);
}

Path root_of(const RunningJob& job, const ActionReference& action) {
  if (action.kind == ActionReference::Kind::local) return job.places().workspace;
  return (job.places().actions / action.repository / action.ref).lexically_normal();
}

class Fetch {
 public:
  Fetch(RunningJob& job, StepLog& log)
      : job_(job),
        log_(log),
        client_(job.loop, job.order.settings.network, platform::system_roots),
        fetcher_(client_, job.order.job,
                 Path(job.order.settings.work_directory) / "_action_archives", abort_) {}

  Task<Result<>> run(std::vector<ActionReference> actions, const StopRule& rule) {
    TaskGroup watcher(job_.loop);
    watcher.spawn(watch(rule));
    const auto fetched = co_await fetch_levels(std::move(actions));
    abort_.trigger();
    job_.cancellation.changed().notify();
    co_await watcher.join();
    co_return fetched;
  }

 private:
  Task<> watch(const StopRule& rule) {
    while (!abort_.triggered() && !rule.must_stop())
      co_await job_.cancellation.changed().wait(rule.deadline);
    abort_.trigger();
  }

  Task<Result<>> fetch_levels(std::vector<ActionReference> actions) {
    if (job_.state.fetched_actions.empty())
      STOKER_CO_TRY(platform::remove_tree(job_.places().actions));
    std::set<std::string> looked_into;
    while (!actions.empty()) {
      STOKER_CO_TRY(co_await fetch_level(actions));
      for (const auto& action : std::exchange(actions, {})) {
        if (!looked_into.insert(concat(key_of(action), "/", action.path)).second) continue;
        STOKER_CO_LET(loaded, load_action(job_, action));
        STOKER_CO_LET(inner, remote_actions_of(job_, loaded.definition.steps));
        actions.insert(actions.end(), inner.begin(), inner.end());
      }
    }
    co_return success();
  }

  Task<Result<>> fetch_level(const std::vector<ActionReference>& actions) {
    wanted_.clear();
    for (const auto& action : actions) {
      if (!platform::is_inside(root_of(job_, action), job_.places().actions / action.repository))
        co_return input_error(concat("Invalid ref in ", key_of(action)));
      const auto is_same = [&](const ActionReference& other) {
        return key_of(other) == key_of(action);
      };
      if (!job_.state.fetched_actions.contains(key_of(action)) &&
          std::ranges::none_of(wanted_, is_same))
        wanted_.push_back(action);
    }
    if (wanted_.empty()) co_return success();
    log_.info("Getting action download info");
    STOKER_CO_LET(resolved, co_await fetcher_.resolve(wanted_));
    resolved_ = std::move(resolved);
    next_ = 0;
    TaskGroup downloads(job_.loop);
    for (int i = 0; i < kMostDownloadsAtOnce; ++i) downloads.spawn(download());
    co_await downloads.join();
    co_return outcome_;
  }

  Task<> download() {
    while (next_ < wanted_.size() && outcome_) {
      const auto& action = wanted_[next_];
      const auto& resolved = resolved_[next_++];
      job_.journal.masker().add(resolved.token);
      log_.info(
          concat("Download action repository '", key_of(action), "' (SHA:", resolved.commit, ")"));
      const auto folder = root_of(job_, action);
      const auto unpacked = co_await fetcher_.unpack(resolved, folder);
      if (unpacked) {
        job_.state.fetched_actions.insert(key_of(action));
      } else if (outcome_) {
        outcome_ = unpacked.error().during(concat("Cannot download the action ", key_of(action)));
        abort_.trigger();
      }
    }
  }

  RunningJob& job_;
  StepLog& log_;
  Abort abort_;
  http::Client client_;
  source::ActionFetcher fetcher_;
  std::vector<ActionReference> wanted_;
  std::vector<source::ResolvedAction> resolved_;
  std::size_t next_ = 0;
  Result<> outcome_;
};

}  // namespace

Result<LoadedAction> load_action(const RunningJob& job, const ActionReference& reference) {
  if (reference.kind == ActionReference::Kind::image) return no_docker_actions();
  const bool is_local = reference.kind == ActionReference::Kind::local;
  auto directory = root_of(job, reference);
  if (!reference.path.empty()) directory = (directory / reference.path).make_preferred();
  for (const auto* name : {"action.yml", "action.yaml"}) {
    if (!platform::path_exists(directory / name)) continue;
    const Path shown_root = is_local ? "" : concat(reference.repository, "/", reference.ref);
    const auto file = (shown_root / reference.path / name).lexically_normal().generic_string();
    STOKER_LET(bytes, platform::read_file(directory / name, yaml::kLargestDocument));
    STOKER_LET(definition, workflow::read_action(decode_text(bytes), file));
    if (definition.kind == workflow::Action::Kind::docker) return no_docker_actions().during(file);
    return LoadedAction{std::move(definition), directory, file};
  }
  if (platform::path_exists(directory / "Dockerfile")) return no_docker_actions();
  return input_error(concat(
      "Can't find 'action.yml', 'action.yaml' or 'Dockerfile' under '",
      directory.lexically_normal().string(), "'.",
      is_local ? " Did you forget to run actions/checkout before running your local action?" : ""));
}

Result<std::vector<ActionReference>> remote_actions_of(const RunningJob& job,
                                                       const std::vector<Step>& steps) {
  std::vector<ActionReference> actions;
  for (const auto& step : steps) {
    if (step.script) continue;
    STOKER_LET(reference, parse_action_reference(step.uses));
    if (reference.kind == ActionReference::Kind::image)
      return no_docker_actions().during(step.uses);
    if (reference.kind == ActionReference::Kind::local || find_builtin(reference) != nullptr)
      continue;
    if (!job.order.job.action_service) {
      return input_error(
          concat(step.uses,
                 ": This version of stoker does not download actions for jobs of its own queue"),
          concat("It runs local actions (./path) and has these built in: ",
                 join(builtin_names(), ", "), "."));
    }
    actions.push_back(std::move(reference));
  }
  return actions;
}

Task<Result<>> fetch_actions(RunningJob& job, std::vector<ActionReference> actions, StepLog& log,
                             const StopRule& rule) {
  if (actions.empty()) co_return success();
  Fetch fetch(job, log);
  co_return co_await fetch.run(std::move(actions), rule);
}

}  // namespace stoker::worker
