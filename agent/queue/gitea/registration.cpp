#include "agent/queue/gitea/registration.hpp"

#include <algorithm>

#include "agent/wire/wire.hpp"

namespace stoker::queue::gitea {

Label Label::parse(std::string_view text) {
  const auto halves = split_once(text, ":");
  if (!halves) return {std::string(text)};
  const std::string name(halves->before);
  const auto scheme = split_once(halves->after, "://").value_or(Halves{halves->after, ""});
  if (scheme.before == "host") return {name, Place::host};
  // forgejo-runner allows "?platform=" after it.
  const auto image = scheme.after.substr(0, scheme.after.find('?'));
  if (scheme.before == "docker" && !image.empty()) return {name, Place::image, std::string(image)};
  if (scheme.before == "docker" || contains(text, "://")) return {name, Place::unsupported};
  return {std::string(text)};
}

Array Registration::label_names() const {
  Array names;
  for (const auto& label : labels) names.emplace_back(Label::parse(label).name);
  return names;
}

bool is_registered_in(const Path& folder) {
  const auto record = read_registration_file(folder / kRunnerFile);
  return record && (record->members().contains("address") || record->members().contains("uuid"));
}

Result<Registration> load_registration(const Path& folder) {
  constexpr std::int64_t kMostSlots = 1024;
  STOKER_LET(record, read_registration_file(folder / kRunnerFile));
  Registration found{.folder = folder,
                     .id = wire::integer(record["id"]),
                     .uuid = record["uuid"].to_string(),
                     .token = record["token"].to_string(),
                     .name = record["name"].to_string(),
                     .url = record["address"].to_string(),
                     .is_ephemeral = wire::is_true(record["ephemeral"]),
                     .slots = static_cast<int>(
                         std::clamp<std::int64_t>(wire::integer(record["slots"]), 1, kMostSlots)),
                     .work_folder = record["workFolder"].to_string()};
  while (found.url.ends_with('/')) found.url.pop_back();
  for (const auto& label : record["labels"].items()) found.labels.push_back(label.to_string());
  if (const auto url = http::Url::parse(found.url); !url)
    return unusable_registration(folder / kRunnerFile, url.error().during("\"address\"").message);
  if (found.uuid.empty() || found.token.empty())
    return unusable_registration(folder / kRunnerFile, "it lacks \"uuid\" or \"token\"");
  return found;
}

Result<> save(const Registration& registration) {
  Object record{{"id", static_cast<double>(registration.id)},
                {"uuid", registration.uuid},
                {"name", registration.name},
                {"token", registration.token},
                {"address", registration.url},
                {"labels", Array(registration.labels.begin(), registration.labels.end())},
                {"ephemeral", registration.is_ephemeral}};
  if (registration.slots > 1) record.set("slots", static_cast<double>(registration.slots));
  if (!registration.work_folder.empty()) record.set("workFolder", registration.work_folder);
  STOKER_TRY(prepare_registration_folder(registration.folder));
  return write_registration_file(registration.folder / kRunnerFile, wire::write(record));
}

}  // namespace stoker::queue::gitea
