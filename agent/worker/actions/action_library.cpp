#include "agent/worker/actions/action_library.hpp"

#include <algorithm>

#include "agent/fetch/actions/unpack_action.hpp"
#include "agent/fetch/folders.hpp"
#include "agent/fetch/side_by_side.hpp"
#include "agent/worker/builtin/builtin.hpp"
#include "agent/worker/step/step_process.hpp"
#include "agent/worker/step/step_tools.hpp"
#include "common/crypto/crypto.hpp"
#include "common/text/unicode.hpp"
#include "common/yaml.hpp"

namespace stoker::worker {
namespace {

// One that has no action.yml.
workflow::Action action_of_image(std::string image) {
  return {
      .kind = workflow::Action::Kind::docker, .takes_any_input = true, .image = std::move(image)};
}

std::string key_of(const ActionReference& action) {
  return concat(action.server, "/", action.version());
}

Path repository_folder_of(const RunningJob& job, const ActionReference& action) {
  const auto& actions = job.places().actions;
  // No owner has "@" in its name.
  return (action.server.empty() ? actions
                                : actions / ("@" + sha256_hex(action.server).substr(0, 8))) /
         action.repository;
}

Path root_of(const RunningJob& job, const ActionReference& action) {
  if (action.kind == ActionReference::Kind::local) return job.places().workspace;
  return (repository_folder_of(job, action) / action.ref).lexically_normal();
}

class Fetch {
 public:
  explicit Fetch(RunningStep& step) : job_(step.job), step_(step), tools_(step) {}

  Task<Result<>> run(std::vector<ActionReference> actions) {
    // Background steps may want the same action at once.
    auto& state = job_.state;
    while (state.is_fetching_actions && !step_.must_stop())
      co_await job_.cancellation.changed().wait(step_.deadline);
    if (step_.must_stop()) co_return was_stopped();
    state.is_fetching_actions = true;
    const auto fetched = co_await tools_.watching(fetch_levels(std::move(actions)));
    state.is_fetching_actions = false;
    job_.cancellation.changed().notify();
    co_return fetched;
  }

 private:
  Task<Result<>> fetch_levels(std::vector<ActionReference> actions) {
    // The folder itself stays, since a container may have it mounted.
    if (job_.state.fetched_actions.empty())
      STOKER_CO_TRY(fetch::empty_directory(job_.places().actions));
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
    std::vector<ActionReference> wanted;
    for (const auto& action : actions) {
      if (!platform::is_inside(root_of(job_, action), repository_folder_of(job_, action)))
        co_return input_error(concat("Invalid ref in ", action.version()));
      if (!job_.state.fetched_actions.contains(key_of(action)) &&
          std::ranges::find(wanted, key_of(action), key_of) == wanted.end())
        wanted.push_back(action);
    }
    if (wanted.empty()) co_return success();

    step_.log.info("Getting action download info");
    STOKER_CO_LET(resolved, co_await job_.supplier->resolve_actions(tools_.context(), wanted));
    const fetch::IndexedWork work = [&](std::size_t index) { return download(resolved[index]); };
    co_return co_await fetch::side_by_side(job_.loop, resolved.size(), work);
  }

  Task<Result<>> download(const fetch::ResolvedAction& action) {
    const auto name = action.reference.version();
    job_.journal.masker().add(action.token);
    step_.log.info(concat("Download action repository '", name, "' (SHA:", action.commit, ")"));
    const auto folder = root_of(job_, action.reference);
    const auto unpacked = co_await fetch::unpack_action(tools_.context(), action, folder);
    if (!unpacked) co_return unpacked.error().during(concat("Cannot download the action ", name));
    job_.state.fetched_actions.insert(key_of(action.reference));
    co_return success();
  }

  RunningJob& job_;
  RunningStep& step_;
  StepTools tools_;
};

}  // namespace

Result<LoadedAction> load_action(const RunningJob& job, const ActionReference& reference) {
  if (reference.kind == ActionReference::Kind::image)
    return LoadedAction{action_of_image("docker://" + reference.path)};
  const bool is_local = reference.kind == ActionReference::Kind::local;
  auto directory = root_of(job, reference);
  if (!reference.path.empty()) directory = (directory / reference.path).make_preferred();

  for (const auto* name : {"action.yml", "action.yaml"}) {
    if (!platform::path_exists(directory / name)) continue;
    const Path shown_root = is_local ? "" : concat(reference.repository, "/", reference.ref);
    const auto file = (shown_root / reference.path / name).lexically_normal().generic_string();
    STOKER_LET(bytes, platform::read_file(directory / name, yaml::kLargestDocument));
    STOKER_LET(definition, workflow::read_action(decode_text(bytes), file));
    if (!is_local) resolve_own_repository(definition.steps, reference);
    return LoadedAction{std::move(definition), directory, file};
  }
  for (const auto* name : {"Dockerfile", "dockerfile"}) {
    if (platform::path_exists(directory / name))
      return LoadedAction{action_of_image(name), directory};
  }
  return input_error(concat(
      "Can't find 'action.yml', 'action.yaml' or 'Dockerfile' under '",
      directory.lexically_normal().string(), "'.",
      is_local ? " Did you forget to run actions/checkout before running your local action?" : ""));
}

Result<std::vector<ActionReference>> remote_actions_of(const RunningJob& job,
                                                       const std::vector<Step>& steps) {
  std::vector<ActionReference> actions;
  for (const auto& step : steps) {
    if (step.uses.empty()) continue;
    STOKER_LET(reference, parse_action_reference(step.uses));
    if (reference.kind == ActionReference::Kind::repository &&
        find_builtin(job.order.settings, reference) == nullptr)
      actions.push_back(std::move(reference));
  }
  return actions;
}

Task<Result<>> fetch_actions(RunningStep& step, std::vector<ActionReference> actions) {
  if (actions.empty()) co_return success();
  Fetch fetch(step);
  co_return co_await fetch.run(std::move(actions));
}

}  // namespace stoker::worker
