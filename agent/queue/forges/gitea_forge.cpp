#include "agent/queue/forges/gitea_forge.hpp"

#include <algorithm>

#include "agent/queue/forges/folder_choice.hpp"
#include "agent/queue/gitea/gitea_queue.hpp"
#include "agent/queue/gitea/registrar.hpp"
#include "platform/system.hpp"

namespace stoker::queue {
namespace {

// None is added to those that are given: it would let jobs onto a host that is meant to run them in
// containers.
Result<Strings> placed_labels(Strings labels) {
  const auto& system = platform::system();
  if (labels.empty()) labels = {"self-hosted", to_lower(system.os), to_lower(system.architecture)};
  for (auto& text : labels) {
    const auto label = gitea::Label::parse(text);
    if (label.name.empty() || label.place == gitea::Label::Place::unsupported)
      return input_error(concat("a runner cannot have the label \"", text, '"'),
                         "Write NAME, NAME:host or NAME:docker://IMAGE.");
    // Without it, forgejo-runner's files mean a container.
    if (label.place == gitea::Label::Place::unnamed && !contains(text, ":")) text += ":host";
  }
  return labels;
}

bool is_uuid(std::string_view text) {
  std::string shape = to_lower(text);
  std::ranges::replace_if(shape, [](char c) { return is_digit(c) || (c >= 'a' && c <= 'f'); }, '0');
  return shape == "00000000-0000-0000-0000-000000000000";
}

Result<gitea::Registration> registration_for(const RunnerWish& wish, const Forge::Server& server) {
  if (!wish.group.empty())
    return input_error(concat(server.product, " has no runner groups"), "Leave --runnergroup out.");
  if (!wish.uuid.empty() && !is_uuid(wish.uuid))
    return input_error("--uuid is not a UUID",
                       "Copy it again. It has 36 characters, with hyphens.");
  STOKER_LET(labels, placed_labels(wish.labels));
  return gitea::Registration{.uuid = wish.uuid,
                             .name = wish.name,
                             .url = server.url,
                             .labels = labels,
                             .is_ephemeral = wish.is_ephemeral,
                             .slots = wish.slots,
                             .work_folder = wish.work_folder};
}

// "ORG" or "OWNER/REPO", if the URL goes on beyond the instance.
std::string owner_in(std::string_view url, std::string_view instance) {
  return join(http::Target::parse(url.substr(std::min(url.size(), instance.size()))).segments, "/");
}

class GiteaForge final : public Forge {
 public:
  GiteaForge(http::Client& client, Strings labels) : client_(client), labels_(std::move(labels)) {}

  [[nodiscard]] Strings kinds() const override { return {"gitea", "forgejo"}; }

  [[nodiscard]] bool claims(const ForgeRequest& /*request*/,
                            const RunnerWish& wish) const override {
    return !wish.uuid.empty();
  }

  [[nodiscard]] Task<Result<std::optional<Server>>> find(
      const ForgeRequest& request) const override {
    STOKER_CO_LET(instance, co_await gitea::find_instance(client_, request.url));
    std::optional<Server> server;
    if (instance) server = Server{instance->url, instance->product};
    co_return server;
  }

  [[nodiscard]] Error mismatch(const ForgeRequest& /*request*/) const override {
    return input_error("the server does not answer as Gitea or Forgejo does",
                       "Check the URL, and that the server has Actions enabled.");
  }

  [[nodiscard]] Task<Result<>> add(const Server& server, const ForgeRequest& request,
                                   const RunnerWish& wish,
                                   const std::vector<Registered>& earlier) const override {
    STOKER_CO_LET(wanted, registration_for(wish, server));
    wanted.folder = folders_for(1, request.directory, earlier).front();
    if (!wish.uuid.empty()) wanted.token = request.token;
    auto making = wish.uuid.empty() ? gitea::add_runner(client_, wanted, request.token)
                                    : gitea::connect_runner(client_, wanted);
    const auto made = co_await std::move(making);
    if (!made) co_return made.error().during(concat("cannot register with ", server.url));
    co_return keep(*made, server, request, wish, earlier);
  }

  // The daemon takes labels and slots from the settings, whatever was registered.
  [[nodiscard]] Result<Strings> differences(const std::vector<Registered>& runners,
                                            const Server& server, const ForgeRequest& request,
                                            const RunnerWish& wish) const override {
    STOKER_LET(wanted, registration_for(wish, server));
    STOKER_LET(runner, gitea::load_registration(runners.front().folder));
    Strings found;
    if (wish.uuid.empty() && runner.name != wanted.name) found.emplace_back("name");
    if (!wish.uuid.empty() &&
        (!equals_ignoring_case(runner.uuid, wish.uuid) || runner.token != request.token))
      found.emplace_back("UUID or token");
    if (!wish.are_labels_settings && !std::ranges::is_permutation(runner.labels, wanted.labels))
      found.emplace_back("labels");
    if (!wish.are_slots_settings && runner.slots != wanted.slots) found.emplace_back("slots");
    // One that was made at the server is ephemeral or not as it was made there.
    if (wish.uuid.empty() && runner.is_ephemeral != wanted.is_ephemeral)
      found.emplace_back("--ephemeral");
    if (!wish.has_work_folder(runner.work_folder)) found.emplace_back("work folder");
    return found;
  }

  [[nodiscard]] Task<Result<>> remove(const std::vector<Registered>& runners,
                                      const ForgeRequest& request) const override {
    for (const auto& one : runners) {
      STOKER_CO_LET(runner, gitea::load_registration(one.folder));
      const auto owner = owner_in(request.url, runner.url);
      STOKER_CO_TRY(co_await gitea::remove_runner(client_, runner, request.token, owner));
      STOKER_CO_TRY(forget_registration(one.folder, request.directory));
      STOKER_CO_TRY(request.tell(concat("Removed ", runner.name, " from ", runner.url, ".")));
    }
    co_return success();
  }

  [[nodiscard]] bool owns(const Path& folder) const override {
    return gitea::is_registered_in(folder);
  }

  [[nodiscard]] Result<Registered> describe(const Path& folder) const override {
    STOKER_LET(runner, gitea::load_registration(folder));
    return Registered{folder, this, runner.id, runner.name, runner.url};
  }

  // Also by the URL of its organisation or repository.
  [[nodiscard]] bool is_named_by(const Registered& runner, std::string_view url) const override {
    return to_lower(http::below(url, "")).starts_with(to_lower(http::below(runner.url, "")));
  }

  [[nodiscard]] Task<Result<std::optional<Warning>>> probe(const Path& folder) const override {
    STOKER_CO_LET(runner, gitea::load_registration(folder));
    const gitea::RunnerService service(client_, runner);
    STOKER_CO_TRY(co_await service.check_sign_in());
    co_return std::optional<Warning>();
  }

  [[nodiscard]] Result<std::unique_ptr<ServerQueue>> open(const Path& folder,
                                                          const Path& jobs) const override {
    STOKER_LET(runner, gitea::load_registration(folder));
    if (!labels_.empty()) {
      STOKER_LET(placed, placed_labels(labels_));
      runner.labels = std::move(placed);
    }
    return std::unique_ptr<ServerQueue>(
        std::make_unique<gitea::GiteaQueue>(client_, std::move(runner), jobs));
  }

 private:
  static Result<> keep(gitea::Registration made, const Server& server, const ForgeRequest& request,
                       const RunnerWish& wish, const std::vector<Registered>& earlier) {
    Strings news{concat("Registered ", made.name, " with ", server.product, " at ", made.url,
                        ", with the labels ", join(made.labels, ", "), ".")};
    if (wish.is_ephemeral && !std::exchange(made.is_ephemeral, true)) {
      news.emplace_back(
          "The server has not made it ephemeral. stoker stops after one job, but the runner stays "
          "valid until it is deleted there.");
    }
    STOKER_TRY(gitea::save(made));
    for (const auto& old : earlier) {
      if (old.folder != made.folder) STOKER_TRY(forget_registration(old.folder, request.directory));
      if (!old.unusable && old.id != made.id) {
        news.push_back(concat("The earlier runner ", old.name, " (ID ", old.id,
                              ") stays listed until it is deleted there."));
      }
    }
    return request.tell(join(news, "\n"));
  }

  http::Client& client_;
  Strings labels_;
};

}  // namespace

std::unique_ptr<Forge> gitea_forge(http::Client& client, Strings labels) {
  return std::make_unique<GiteaForge>(client, std::move(labels));
}

}  // namespace stoker::queue
