#include "agent/queue/forges/folder_choice.hpp"

#include "agent/queue/registration_folders.hpp"
#include "platform/files.hpp"

namespace stoker::queue {

Result<std::vector<Registered>> make_room(const Path& directory, std::vector<Registered> registered,
                                          std::string_view url, bool replaces) {
  auto usable = platform::make_private_directory(directory);
  const auto probe = directory / ".probe";
  if (usable) usable = platform::replace_private_file(probe, "", platform::Durability::cached);
  if (usable) usable = platform::remove_tree(probe);
  if (!usable) return usable.error().advising("Give --dir a folder that you can write to.");

  auto replaced = std::move(registered);
  // Among several, one that cannot be read may be another server's.
  for (const auto& present : replaced) {
    if (present.unusable && replaced.size() > 1) return *present.unusable;
  }
  std::erase_if(replaced, [&](const Registered& other) {
    return !other.unusable && !equals_ignoring_case(other.url, url);
  });
  for (const auto& present : replaced) {
    if (has_unfinished_job(present.folder))
      return machine_error(concat("a job in ", directory.string(), " has not ended"),
                           "Let the daemon finish it, or run \"stoker remove --local\".");
    if (replaces) continue;
    if (present.unusable) return *present.unusable;
    return input_error(concat(directory.string(), " is already registered as ", present.name,
                              " with ", present.url),
                       "Add --replace to register it anew, or choose another --dir.");
  }
  return replaced;
}

std::vector<Path> folders_for(std::size_t count, const Path& directory,
                              const std::vector<Registered>& replaced) {
  std::vector<Path> folders;
  for (const auto& present : replaced) folders.push_back(present.folder);
  for (int number = 1; folders.size() < count; ++number) {
    const auto folder = registration_folder(directory, number);
    if (!platform::path_exists(folder / kRunnerFile)) folders.push_back(folder);
  }
  folders.resize(count);
  return folders;
}

Result<> forget_registration(const Path& folder, const Path& directory) {
  return folder == directory ? erase_registration(folder) : platform::remove_tree(folder);
}

}  // namespace stoker::queue
