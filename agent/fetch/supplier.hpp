#pragma once

#include <memory>

#include "agent/fetch/context.hpp"
#include "agent/job/action_reference.hpp"
#include "agent/job/gateway.hpp"

namespace stoker::fetch {

struct ResolvedAction {
  ActionReference reference;
  std::string commit;
  // Neither is known in a fresh machine, nor for an action that comes through git.
  std::string archive_url;
  std::string token;  // To be masked.
};

struct ActionArchive {
  Path file;
  bool is_new = false;  // It has only just come from its server.
};

// All that talks to a server, uses the caller's credentials, reads the user's working tree or
// touches the cache that all repositories share. What it gives is only to be read.
class Supplier {
 public:
  virtual ~Supplier() = default;

  // In the order of `actions`. Every job asks anew, since this is where access is checked.
  virtual Task<Result<std::vector<ResolvedAction>>> resolve_actions(
      const Context& context, const std::vector<ActionReference>& actions) = 0;
  virtual Task<Result<ActionArchive>> action_archive(const Context& context,
                                                     const ResolvedAction& action) = 0;
  // For an archive that has turned out to be damaged: it is fetched anew when next asked for.
  virtual Task<Result<>> distrust_action(const Context& context, const ResolvedAction& action) = 0;
};

// One for each job, and both arguments must outlive it. Without a gateway it works in this process.
std::unique_ptr<Supplier> make_supplier(const WorkOrder& order, Gateway* gateway);

}  // namespace stoker::fetch
