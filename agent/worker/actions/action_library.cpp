#include "agent/worker/actions/action_library.hpp"

#include <algorithm>

#include "agent/fetch/actions/unpack_action.hpp"
#include "agent/fetch/file_work.hpp"
#include "agent/fetch/side_by_side.hpp"
#include "agent/worker/builtin/builtin.hpp"
#include "agent/worker/builtin/releases.hpp"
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

Path repository_folder_of(const executor::Places& places, const ActionReference& action) {
  const auto& actions = places.actions;
  // No owner has "@" in its name.
  return (action.server.empty() ? actions
                                : actions / ("@" + sha256_hex(action.server).substr(0, 8))) /
         action.repository;
}

Path root_of(const executor::Places& places, const ActionReference& action) {
  if (action.kind == ActionReference::Kind::local) return places.workspace;
  return (repository_folder_of(places, action) / action.ref).lexically_normal();
}

Path copy_of(const executor::Places& places, const ActionFolder& folder) {
  return places.actions / "@folders" / sha256_hex(folder.name).substr(0, 8);
}

}  // namespace

const std::string& LoadedAction::entry_of(Stage stage) const {
  if (stage == Stage::pre) return definition.pre;
  return stage == Stage::main ? definition.main : definition.post;
}

ActionLibrary::ActionLibrary(const Supplies& supplies, const executor::Places& places,
                             const Job& job)
    : supplies_(supplies),
      places_(places),
      overrides_(job.overrides),
      dialect_(job.allows_loose_actions ? workflow::Dialect::gitea : workflow::Dialect::github) {}

bool ActionLibrary::is_replaced(const ActionReference& action) const {
  return folder_for(overrides_, action).has_value();
}

Result<LoadedAction> ActionLibrary::load(const ActionReference& reference) const {
  if (reference.kind == ActionReference::Kind::image)
    return LoadedAction{action_of_image("docker://" + reference.path)};
  const bool is_local = reference.kind == ActionReference::Kind::local;
  const auto given = folder_for(overrides_, reference);
  auto directory = given ? copy_of(places_, *given) : root_of(places_, reference);
  const auto& path = given ? given->path : reference.path;
  if (!path.empty()) directory = (directory / path).make_preferred();

  for (const auto* name : {"action.yml", "action.yaml"}) {
    if (!platform::path_exists(directory / name)) continue;
    const Path shown_root = is_local ? "" : concat(reference.repository, "/", reference.ref);
    const auto file = (shown_root / reference.path / name).lexically_normal().generic_string();
    STOKER_LET(bytes, platform::read_file(directory / name, yaml::kLargestDocument));
    STOKER_LET(definition, workflow::read_action(decode_text(bytes), file, dialect_));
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

bool ActionLibrary::is_remote(const ActionReference& action) const {
  const auto* builtin = find_builtin(supplies_.settings, action);
  return action.kind == ActionReference::Kind::repository &&
         (builtin == nullptr || is_replaced(action) ||
          !find_release(builtin->repository, action.ref));
}

std::optional<Step> ActionLibrary::pre_stage_of(const Step& step, int depth) const {
  const auto reference = parse_action_reference(step.uses);
  if (!reference || !is_remote(*reference) || depth > kDeepestComposite ||
      is_skipped(overrides_, step))
    return std::nullopt;
  const auto action = load(*reference);
  if (!action) return std::nullopt;
  const auto& definition = action->definition;
  const auto has_one = [&](const Step& inner) {
    return pre_stage_of(inner, depth + 1).has_value();
  };
  if (definition.pre.empty() && std::ranges::none_of(definition.steps, has_one))
    return std::nullopt;
  auto stage = step;
  stage.condition =
      definition.pre.empty() ? Template::expression("always()") : definition.pre_condition;
  return stage;
}

Result<std::vector<ActionReference>> ActionLibrary::remote_actions_of(
    const std::vector<Step>& steps) const {
  std::vector<ActionReference> actions;
  for (const auto& step : steps) {
    if (step.uses.empty() || is_skipped(overrides_, step)) continue;
    STOKER_LET(reference, parse_action_reference(step.uses));
    if (is_remote(reference)) actions.push_back(std::move(reference));
  }
  return actions;
}

Task<Result<>> ActionLibrary::fetch_for(ActiveStep& step, const std::vector<Step>& steps) {
  STOKER_CO_LET(actions, remote_actions_of(steps));
  co_return co_await fetch(step, std::move(actions));
}

Task<Result<>> ActionLibrary::fetch(ActiveStep& step, std::vector<ActionReference> actions) {
  if (actions.empty()) co_return success();
  // Background steps may want the same action at once.
  auto& stop = step.stop.token();
  const StopCallback wake(&stop, [this] { fetching_ended_.notify(); });
  while (is_fetching_ && !stop.stop_requested()) co_await fetching_ended_.wait();
  if (stop.stop_requested()) co_return executor::was_stopped();
  is_fetching_ = true;
  const auto fetched = co_await fetch_levels(step, std::move(actions));
  is_fetching_ = false;
  fetching_ended_.notify();
  co_return fetched;
}

Task<Result<>> ActionLibrary::fetch_levels(ActiveStep& step, std::vector<ActionReference> actions) {
  StepTools tools(step, supplies_);
  // The folder itself stays, since a container may have it mounted.
  if (fetched_.empty())
    STOKER_CO_TRY(co_await fetch::empty_off_loop(places_.actions, step.stop.token()));
  std::set<std::string> looked_into;
  while (!actions.empty()) {
    STOKER_CO_TRY(co_await fetch_level(tools.context(), step.log, actions));
    for (const auto& action : std::exchange(actions, {})) {
      if (!looked_into.insert(concat(key_of(action), "/", action.path)).second) continue;
      STOKER_CO_LET(loaded, load(action));
      STOKER_CO_LET(inner, remote_actions_of(loaded.definition.steps));
      actions.insert(actions.end(), inner.begin(), inner.end());
    }
  }
  co_return success();
}

Task<Result<>> ActionLibrary::fetch_level(const fetch::Context& context, StepLog& log,
                                          const std::vector<ActionReference>& actions) {
  std::vector<ActionReference> wanted;
  for (const auto& action : actions) {
    if (const auto given = folder_for(overrides_, action)) {
      STOKER_CO_TRY(co_await copy_folder(context, log, *given));
      continue;
    }
    if (!platform::is_inside(root_of(places_, action), repository_folder_of(places_, action)))
      co_return input_error(concat("Invalid ref in ", action.version()));
    if (!fetched_.contains(key_of(action)) &&
        std::ranges::find(wanted, key_of(action), key_of) == wanted.end())
      wanted.push_back(action);
  }
  if (wanted.empty()) co_return success();

  log.info("Getting action download info");
  STOKER_CO_LET(resolved, co_await supplies_.supplier.resolve_actions(context, wanted));
  const fetch::IndexedWork work = [&](std::size_t index) {
    return download(context, log, resolved[index]);
  };
  co_return co_await fetch::side_by_side(supplies_.loop, resolved.size(), work);
}

Task<Result<>> ActionLibrary::copy_folder(const fetch::Context& context, StepLog& log,
                                          const ActionFolder& folder) {
  const auto copy = copy_of(places_, folder);
  if (fetched_.contains(copy.string())) co_return success();
  log.info(concat("Using the folder ", folder.folder, " for '", folder.name, "'"));
  const auto copied = co_await supplies_.supplier.copy_action(context, folder.name, copy);
  if (!copied) co_return copied.error().during(concat("Cannot copy the action ", folder.name));
  fetched_.insert(copy.string());
  co_return success();
}

Task<Result<>> ActionLibrary::download(const fetch::Context& context, StepLog& log,
                                       const fetch::ResolvedAction& action) {
  const auto name = action.reference.version();
  log.mask(action.token);
  log.info(concat("Download action repository '", name, "' (SHA:", action.commit, ")"));
  const auto folder = root_of(places_, action.reference);
  const auto unpacked = co_await fetch::unpack_action(context, action, folder);
  if (!unpacked) co_return unpacked.error().during(concat("Cannot download the action ", name));
  fetched_.insert(key_of(action.reference));
  co_return success();
}

}  // namespace stoker::worker
