#include "agent/executor/container/engine/images.hpp"

#include "agent/executor/container/engine/registry.hpp"

namespace stoker::executor::containers {
namespace {

using Pull = ContainerSettings::Pull;

constexpr int kPullAttempts = 3;

}  // namespace

// Gives the client's variables. There is no `login`, which would leave the password in the
// operator's own configuration, where other jobs could use it.
Task<Result<Environment>> Images::log_in(const Path& folder, const std::string& image,
                                         const Login& login) {
  Environment variables;
  if (login.password.empty()) co_return variables;
  const auto file = folder / "config.json";
  STOKER_CO_TRY(platform::make_private_directory(folder));
  STOKER_CO_TRY(platform::write_file(file, login_file(image, login)));
  if (engine_.is_podman()) {
    variables.set("REGISTRY_AUTH_FILE", file.string());
    co_return variables;
  }
  // The usual configuration may be what says where the engine is.
  STOKER_CO_LET(address, co_await engine_.address());
  variables.set_all(
      {{"DOCKER_CONFIG", folder.string()}, {"DOCKER_HOST", address}, {"DOCKER_CONTEXT", ""}});
  co_return variables;
}

Task<Result<>> Images::download(const Spec& spec, const std::string& name, Log& log,
                                StopToken& stop) {
  const auto folder = resources_.new_private_path();
  const auto login = login_for(spec, github_);
  STOKER_CO_LET(variables, co_await log_in(folder, name, login));
  const auto for_platform =
      spec.platform.empty() ? Strings() : words("--platform=" + spec.platform);
  const Engine::Call call{words("pull", for_platform, name), variables, settings_.start_timeout,
                          &stop, &log};
  auto pulled = co_await engine_.perform(call);
  for (int attempt = 1; attempt < kPullAttempts; ++attempt) {
    if (pulled || stop.stop_requested() || is_final_refusal(pulled.error().message)) break;
    log.info(concat("The pull failed. Trying again in ", attempt, "s."));
    co_await stop.wait(after(std::chrono::seconds(attempt)));
    pulled = co_await engine_.perform(call);
  }
  STOKER_CO_TRY(platform::remove_tree(folder));
  if (pulled) co_return success();
  const auto as_whom = login.password.empty() ? "" : " as " + login.username;
  co_return pulled.error()
      .during(concat("Cannot pull the image ", spec.image, as_whom))
      .advising(
          "Check its name and the credentials. For an image that only this machine has, set "
          "container_pull to missing.");
}

Task<Result<std::string>> Images::pull(const Spec& spec, Log& log, StopToken& stop) {
  const auto key = concat(spec.image, " ", spec.platform);
  if (known_.contains(key)) co_return known_.get(key);
  const auto policy = settings_.pull;
  if (policy != Pull::always) {
    const auto present = co_await engine_.ask(words("image", "inspect", spec.image));
    if (present) co_return spec.image;
  }
  if (policy == Pull::never) {
    co_return machine_error(
        concat("The image ", spec.image, " is not on this machine, and container_pull is never"),
        "Check its name, or pull or load it here first.");
  }
  const auto name = engine_.is_podman() ? qualified(spec.image) : spec.image;
  STOKER_CO_TRY(co_await download(spec, name, log, stop));
  known_.set(key, name);
  co_return name;
}

Task<Result<std::string>> Images::build(Path dockerfile, std::string user, Log& log,
                                        StopToken& stop) {
  const auto key = concat(user, " ", dockerfile.string());
  if (known_.contains(key)) co_return known_.get(key);
  const auto name = resources_.new_image_name();
  const bool may_pull = settings_.pull != Pull::never;
  // Docker always takes a base image that it has, and pulls any other.
  const auto policy =
      engine_.is_podman() ? words(may_pull ? "--pull=missing" : "--pull=never") : Strings();
  const Engine::Call call{
      .arguments = words("build", "--force-rm", policy, "--tag=" + name,
                         "--file=" + dockerfile.string(), dockerfile.parent_path().string()),
      .limit = Duration(),
      .stop = &stop,
      .log = &log};
  const auto built = co_await engine_.perform(call);
  if (!built) co_return built.error().during(concat("Cannot build ", dockerfile.string()));
  known_.set(key, name);
  co_return name;
}

}  // namespace stoker::executor::containers
