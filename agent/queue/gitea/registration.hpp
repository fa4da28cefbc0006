#pragma once

#include "agent/queue/registration_folders.hpp"

// A runner's identity at Gitea or Forgejo, in act_runner's file, so that either program can take
// over from the other.
namespace stoker::queue::gitea {

// "name", "name:host" or "name:docker://image". The server hears only the name.
struct Label {
  enum class Place : std::uint8_t { unnamed, host, image, unsupported };

  std::string name;
  Place place = Place::unnamed;
  std::string image;

  static Label parse(std::string_view text);
};

struct Registration {
  Path folder;

  std::int64_t id = 0;
  std::string uuid;
  std::string token;
  std::string name;
  std::string url;  // Of the instance, without a final slash.
  Strings labels;
  bool is_ephemeral = false;
  // act_runner has neither, and ignores them.
  int slots = 1;
  std::string work_folder;

  [[nodiscard]] Array label_names() const;
};

// As opposed to a registration at GitHub, or one that cannot be read.
bool is_registered_in(const Path& folder);
Result<Registration> load_registration(const Path& folder);
Result<> save(const Registration& registration);

}  // namespace stoker::queue::gitea
