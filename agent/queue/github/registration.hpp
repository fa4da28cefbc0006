#pragma once

#include <vector>

#include "common/cipher.hpp"
#include "platform/path.hpp"

// A runner's identity at GitHub, in the three files that the official runner keeps, so that either
// program can take over from the other. The first lies in the runner's folder itself, and each
// further one in a folder of its own below "runners".
namespace stoker::queue::github {

struct Registration {
  Path folder;

  std::int64_t id = 0;
  std::string name;
  std::int64_t group_id = 0;
  std::string group_name;
  std::string url;  // Of the repository, organisation or enterprise.
  std::string pipelines_url;
  std::string broker_url;  // Empty where sessions begin at the pipelines service.
  std::string work_folder;
  bool is_ephemeral = false;
  bool uses_admin_flow = false;

  std::string client_id;
  std::string authorization_url;
  std::string token_url;
  bool signs_with_pss = true;
  std::optional<RsaKey> key;
};

// For a registration's number, counted from 1.
Path registration_folder(const Path& directory, int number);
// Those that hold one.
std::vector<Path> registration_folders(const Path& directory);
// Every file and folder in `directory` that may hold a registration's secrets.
std::vector<Path> registration_paths(const Path& directory);

Result<Registration> load_registration(const Path& folder);
Result<std::vector<Registration>> load_registrations(const Path& directory);
Result<> save(const Registration& registration);
Result<> erase_registration(const Path& folder);

// The first registration's, without reading its key. Empty if there is none.
std::string registered_work_folder(const Path& directory);

// From GitHub's generate-jitconfig.
Result<Registration> decode_jit_configuration(std::string_view encoded, const Path& folder);

// What a daemon notes beside a registration while it has a session, and while it has a job.
Path session_note(const Path& folder);
Path job_note(const Path& folder);

}  // namespace stoker::queue::github
