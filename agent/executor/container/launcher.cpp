#include "agent/executor/container/launcher.hpp"

#include <algorithm>

#include "agent/executor/container/engine/gpu_options.hpp"
#include "agent/executor/container/variables.hpp"
#include "common/crypto/crypto.hpp"

namespace stoker::executor::containers {
namespace {

void offer_engine_socket(Spec& spec) {
  const auto takes_its_place = [](const Volume& volume) {
    return volume.target.starts_with(kEngineSocket);
  };
  if (std::ranges::none_of(spec.volumes, takes_its_place))
    spec.volumes.push_back({Volume::Kind::engine_socket, "", std::string(kEngineSocket)});
}

// For a container's name, which is only for the operator's eyes.
std::string role_of(const Spec& spec) {
  auto role = spec.id.empty() ? "steps" : spec.id;
  std::ranges::replace_if(role, [](char c) { return !is_letter(c) && !is_digit(c); }, '-');
  return concat(role, "_", random_hex(3));
}

}  // namespace

Result<Launcher::Handover> Launcher::hand_over(const StringMap& variables) const {
  STOKER_LET(packed, pack_variables(variables));
  Handover handover{.for_client = Environment(packed.inherited),
                    .file = resources_.new_private_path()};
  STOKER_TRY(platform::write_file(handover.file, packed.file));
  handover.options.push_back("--env-file=" + handover.file.string());
  for (const auto& name : packed.inherited.keys()) handover.options.push_back("--env=" + name);
  return handover;
}

Task<Result<std::string>> Launcher::option_for(const Volume& volume) {
  auto source = volume.source;
  if (volume.kind == Volume::Kind::of_job) {
    source = resources_.name_for(source);
    if (volumes_.insert(source).second)
      STOKER_CO_TRY(
          co_await engine.ask(words("volume", "create", resources_.label_option(), source)));
  } else if (volume.kind == Volume::Kind::engine_socket) {
    STOKER_CO_LET(address, co_await engine.address());
    source = replace_all(address, "unix://", "");
  }
  const bool is_socket = volume.kind == Volume::Kind::engine_socket;
  if (is_socket || volume.kind == Volume::Kind::folder)
    STOKER_CO_TRY(co_await engine.client().prepare_source(source, is_socket));
  co_return concat("--volume=", source, source.empty() ? "" : ":", volume.target);
}

Task<Result<std::string>> Launcher::create(Spec spec, const Mounts& mounts, Log& log) {
  auto arguments = words("create", "--name=" + resources_.name_for(role_of(spec)));
  if (!spec.has_own_network) {
    arguments.push_back("--network=" + network.name());
    if (!spec.id.empty()) arguments.push_back("--network-alias=" + spec.id);
  }
  spec.options = with_own_gpus(std::move(spec.options), settings_.gpus, engine.is_podman());
  // Of two options of one name the later wins, so the workflow's cannot undo those that follow.
  arguments = words(arguments, spec.options, resources_.label_option(), "--pull=never");
  if (!spec.entrypoint.empty()) arguments.push_back("--entrypoint=" + spec.entrypoint);

  if (!mounts.empty() && settings_.shares_engine_socket) offer_engine_socket(spec);
  for (const auto& volume : spec.volumes) {
    STOKER_CO_LET(option, co_await option_for(volume));
    arguments.push_back(option);
  }
  for (const auto& mount : mounts) arguments.push_back(mount.option());

  auto& variables = spec.environment;
  network.add_proxies(variables);
  variables.set("GITHUB_ACTIONS", "true");
  if (!variables.contains("CI")) variables.set("CI", "true");
  STOKER_CO_LET(handover, hand_over(variables));

  // It is not cut short, or the engine might finish the container after the job's last look.
  const Engine::Call call{words(arguments, handover.options, spec.image, spec.command),
                          handover.for_client};
  log.debug(join(call.arguments, " "));
  auto id = co_await engine.perform(call);
  STOKER_CO_TRY(platform::remove_tree(handover.file));
  co_return id;
}

Task<Result<std::string>> Launcher::launch(Spec spec, const Mounts& mounts, Log& log,
                                           StopToken& stop) {
  STOKER_CO_LET(image, co_await images.pull(spec, log, stop));
  spec.image = image;
  STOKER_CO_LET(id, co_await create(spec, mounts, log));
  const Engine::Call start{words("start", id), without_tracking()};
  STOKER_CO_TRY(co_await engine.perform(start));
  log.info(concat("Started ", image, " as ", id));
  co_return id;
}

}  // namespace stoker::executor::containers
