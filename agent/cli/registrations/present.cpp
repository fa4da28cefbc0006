#include "agent/cli/registrations/present.hpp"

#include "agent/queue/gitea/registration.hpp"
#include "agent/queue/github/registration.hpp"
#include "platform/files.hpp"

namespace stoker::cli::registrations {

std::vector<Present> present_in(const Path& directory) {
  std::vector<Present> all;
  for (const auto& folder : queue::registration_folders(directory)) {
    const bool is_gitea = queue::gitea::is_registered_in(folder);
    const auto add = [&](const auto& loaded) {
      all.push_back(loaded ? Present{folder, is_gitea, loaded->id, loaded->name, loaded->url}
                           : Present{.folder = folder, .unusable = loaded.error()});
    };
    is_gitea ? add(queue::gitea::load_registration(folder))
             : add(queue::github::load_registration(folder));
  }
  return all;
}

Result<std::vector<Present>> make_room(const Path& directory, std::string_view url, bool replaces) {
  auto usable = platform::make_private_directory(directory);
  const auto probe = directory / ".probe";
  if (usable) usable = platform::replace_private_file(probe, "", platform::Durability::cached);
  if (usable) usable = platform::remove_tree(probe);
  if (!usable) return usable.error().advising("Give --dir a folder that you can write to.");

  auto replaced = present_in(directory);
  // Among several, one that cannot be read may be another server's.
  for (const auto& present : replaced) {
    if (present.unusable && replaced.size() > 1) return *present.unusable;
  }
  std::erase_if(replaced, [&](const Present& other) {
    return !other.unusable && !equals_ignoring_case(other.url, url);
  });
  for (const auto& present : replaced) {
    if (queue::has_unfinished_job(present.folder))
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
                              const std::vector<Present>& replaced) {
  std::vector<Path> folders;
  for (const auto& present : replaced) folders.push_back(present.folder);
  for (int number = 1; folders.size() < count; ++number) {
    const auto folder = queue::registration_folder(directory, number);
    if (!platform::path_exists(folder / queue::kRunnerFile)) folders.push_back(folder);
  }
  folders.resize(count);
  return folders;
}

Result<> forget(const Path& folder, const Path& directory) {
  return folder == directory ? queue::erase_registration(folder) : platform::remove_tree(folder);
}

}  // namespace stoker::cli::registrations
