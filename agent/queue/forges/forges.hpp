#pragma once

#include "agent/queue/forges/forge.hpp"
#include "common/http/client.hpp"

namespace stoker::queue {

struct ForgeSettings {
  std::string protocol_version;
  Duration refusal_timeout{};
  Strings labels;  // For a server that lets a runner state them anew at each start.
};

// Every kind of server, and the choice among them.
class Forges {
 public:
  Forges(http::Client& client, const ForgeSettings& settings);

  [[nodiscard]] Strings kinds() const;
  [[nodiscard]] std::vector<Registered> registered_in(const Path& directory) const;
  // An empty `kind` is found out. False if the folder was registered that way already, and nothing
  // has changed.
  [[nodiscard]] Task<Result<bool>> add(std::string_view kind, const ForgeRequest& request,
                                       const RunnerWish& wish) const;

 private:
  [[nodiscard]] std::vector<const Forge*> candidates(std::string_view kind,
                                                     const ForgeRequest& request,
                                                     const RunnerWish& wish) const;

  std::vector<std::unique_ptr<Forge>> all_;
};

}  // namespace stoker::queue
