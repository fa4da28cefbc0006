#pragma once

#include <map>

#include "agent/fetch/program_runner.hpp"
#include "agent/job/action_reference.hpp"

namespace stoker::fetch {

struct RemoteFile {
  std::string commit;
  std::string bytes;
};

// Reads single files out of repositories on a git server. Each ref is fetched once, so files read
// through one object agree with each other even if the ref moves.
class RemoteFiles {
 public:
  RemoteFiles(ProgramRunner& runner, std::string server_url, std::string token)
      : runner_(runner), server_url_(std::move(server_url)), token_(std::move(token)) {}
  RemoteFiles(const RemoteFiles&) = delete;
  RemoteFiles& operator=(const RemoteFiles&) = delete;
  ~RemoteFiles();

  // Beside the system's roots. It counts if it comes before the first read.
  void trust(std::string ca_file) { ca_file_ = std::move(ca_file); }
  Task<Result<RemoteFile>> read(ActionReference file);

 private:
  Task<Result<std::string>> fetch(const ActionReference& file);

  ProgramRunner& runner_;
  std::string server_url_;
  std::string token_;
  std::string ca_file_;
  StringMap variables_;
  Path scratch_;
  std::map<std::string, std::string> commits_;
};

}  // namespace stoker::fetch
