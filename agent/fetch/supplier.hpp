#pragma once

#include <memory>

#include "agent/fetch/context.hpp"
#include "agent/fetch/git/git.hpp"
#include "agent/fetch/git/ref_plan.hpp"
#include "agent/fetch/git/tree_changes.hpp"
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

struct RepositoryRequest {
  Remote remote;
  RefRequest wanted;
  bool is_working_tree = false;   // The job's, in place of the remote.
  bool distrusts_mirror = false;  // It is made anew first.
};

// A repository on this machine that has what was asked for.
struct LentRepository {
  Path folder;
  bool uses_sha256 = false;
  // If not, it is bare, and has each transfer of the request's plan under that transfer's `name`.
  bool is_working_tree = false;
};

inline constexpr std::string_view kPartialCloneAdvice =
    "If the working tree is a partial clone, ask for less history, or set github-server-url.";

struct ToolRequest {
  enum class Tool : std::uint8_t { node, micromamba, python };

  Tool tool = Tool::node;
  std::string version;  // Node's major one, or Python's as the workflow wrote it.
  bool allows_prereleases = false;
  bool is_free_threaded = false;
  std::string system;  // That of the job's container, as system_in() names it.
};

// All that talks to a server, uses the caller's credentials, reads the user's working tree or
// touches the cache that all repositories share. What it gives is only to be read.
class Supplier {
 public:
  using Borrower = std::function<Task<Result<>>(const LentRepository&)>;

  virtual ~Supplier() = default;

  // In the order of `actions`. Every job asks anew, since this is where access is checked.
  // Only the own queue's may make do with an earlier answer.
  virtual Task<Result<std::vector<ResolvedAction>>> resolve_actions(
      const Context& context, const std::vector<ActionReference>& actions) = 0;
  virtual Task<Result<ActionArchive>> action_archive(const Context& context,
                                                     const ResolvedAction& action) = 0;
  // For an archive that has turned out to be damaged: it is fetched anew when next asked for.
  virtual Task<Result<>> distrust_action(const Context& context, const ResolvedAction& action) = 0;
  // Copies the folder of that name in the job's overrides.
  virtual Task<Result<>> copy_action(const Context& context, const std::string& name,
                                     const Path& into) = 0;

  // Of every git that a checkout would use.
  virtual Task<Result<>> require_git(const Context& context) = 0;
  // As a whole name.
  virtual Task<Result<std::string>> default_branch(const Context& context,
                                                   const Remote& remote) = 0;
  // For a branch or tag that is not there: what there is, or why the server does not say.
  virtual Task<Error> explain_missing_ref(const Context& context, const Remote& remote,
                                          const std::string& name) = 0;
  // It always asks the server, with the request's own token. The loan ends with `borrower`.
  virtual Task<Result<>> lend_repository(const Context& context, const RepositoryRequest& request,
                                         const Borrower& borrower) = 0;
  virtual Task<Result<TreeChanges>> working_tree_changes(const Context& context) = 0;
  // Where the job's programs can read its snapshot, until the job ends.
  virtual Task<Result<Path>> snapshot(const Context& context) = 0;

  // Writes the build for this machine to `file`, as its server has it. Gives a Python's version.
  virtual Task<Result<std::string>> download_tool(const Context& context,
                                                  const ToolRequest& request, const Path& file) = 0;
};

// One for each job, and both arguments must outlive it. Without a gateway it works in this process.
std::unique_ptr<Supplier> make_supplier(const WorkOrder& order, Gateway* gateway);

}  // namespace stoker::fetch
