#include <algorithm>

#include "agent/cli/registrations/at_server.hpp"
#include "platform/system.hpp"

namespace stoker::cli::registrations {
namespace {

namespace gitea = queue::gitea;

// None is added to those that are given: it would let jobs onto a host that is meant to run them in
// containers.
Result<Strings> labels_wanted(const RunnerInputs& inputs) {
  STOKER_LET(labels, inputs.labels());
  const auto& system = platform::system();
  if (labels.empty()) labels = {"self-hosted", to_lower(system.os), to_lower(system.architecture)};
  for (auto& text : labels) {
    const auto label = gitea::Label::parse(text);
    if (label.name.empty() || label.place == gitea::Label::Place::unsupported)
      return input_error(concat("--labels cannot take \"", text, '"'),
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

// "ORG" or "OWNER/REPO", if --url goes on beyond the instance.
std::string owner_in(std::string_view url, std::string_view instance) {
  return join(http::Target::parse(url.substr(std::min(url.size(), instance.size()))).segments, "/");
}

}  // namespace

Result<> register_at_gitea(const Errand& errand, const gitea::Instance& instance) {
  const auto& inputs = errand.inputs;
  const auto& directory = errand.settings.directory;
  if (!inputs.value("--runnergroup").empty())
    return input_error(concat(instance.product, " has no runner groups"),
                       "Leave --runnergroup out.");
  const auto uuid = inputs.value("--uuid");
  if (!uuid.empty() && !is_uuid(uuid))
    return input_error("--uuid is not a UUID",
                       "Copy it again. It has 36 characters, with hyphens.");
  STOKER_LET(labels, labels_wanted(inputs));
  STOKER_LET(earlier, make_room(directory, instance.url, inputs.is_on("--replace")));
  const gitea::Registration wanted{.folder = folders_for(1, directory, earlier).front(),
                                   .uuid = uuid,
                                   .token = uuid.empty() ? "" : errand.credential.token,
                                   .name = errand.runner_name(),
                                   .url = instance.url,
                                   .labels = labels,
                                   .is_ephemeral = inputs.is_on("--ephemeral"),
                                   .slots = std::max(errand.settings.supervisor.slots, 1),
                                   .work_folder = errand.work_folder()};
  auto& client = errand.access.client();
  auto made =
      errand.loop().run(uuid.empty() ? gitea::add_runner(client, wanted, errand.credential.token)
                                     : gitea::connect_runner(client, wanted));
  if (!made) return made.error().during(concat("cannot register with ", instance.url));

  auto news = concat("Registered ", made->name, " with ", instance.product, " at ", made->url,
                     ", with the labels ", join(labels, ", "), ".\n");
  if (wanted.is_ephemeral && !std::exchange(made->is_ephemeral, true))
    news +=
        "The server has not made it ephemeral. stoker stops after one job, but the runner stays "
        "valid until it is deleted there.\n";
  STOKER_TRY(gitea::save(*made));
  for (const auto& old : earlier) {
    if (old.folder != made->folder) STOKER_TRY(forget(old.folder, directory));
    if (!old.unusable && old.id != made->id)
      news += concat("The earlier runner ", old.name, " (ID ", old.id,
                     ") stays listed until it is deleted there.\n");
  }
  STOKER_TRY(print(news));
  return success();
}

Result<> remove_at_gitea(const Errand& errand, const std::vector<Present>& runners) {
  for (const auto& present : runners) {
    STOKER_LET(runner, gitea::load_registration(present.folder));
    const auto owner = owner_in(errand.inputs.value("--url"), runner.url);
    STOKER_TRY(errand.loop().run(
        gitea::remove_runner(errand.access.client(), runner, errand.credential.token, owner)));
    STOKER_TRY(forget(present.folder, errand.settings.directory));
    STOKER_TRY(print(concat("Removed ", runner.name, " from ", runner.url, ".\n")));
  }
  return success();
}

}  // namespace stoker::cli::registrations
