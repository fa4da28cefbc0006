#pragma once

#include "agent/fetch/context.hpp"
#include "agent/fetch/git/git.hpp"
#include "agent/fetch/git/ref_plan.hpp"

namespace stoker::fetch {

// A bare repository in the cache that all slots fetch through. It holds no more history than
// checkouts have asked for.
class Mirror {
 public:
  // The folder's lock must be held.
  Mirror(const Context& context, const Remote& remote, Path folder);

  static Cache::Key key_for(const Remote& remote);

  // It always asks the server, with the job's own token, even if it has all that is wanted.
  // A damaged mirror is made anew.
  Task<Result<>> refresh(const RefRequest& request, const RefPlan& plan);
  // For one whose content has turned out to be damaged.
  [[nodiscard]] Result<> discard() const;

  [[nodiscard]] bool uses_sha256() const;

 private:
  [[nodiscard]] bool is_shallow() const { return platform::path_exists(folder_ / "shallow"); }
  Task<Result<>> create(bool uses_sha256);
  Task<Result<>> fetch(const RefRequest& request, const RefPlan& plan);
  Task<Result<>> remove_refs_in_the_way(const RefPlan& plan);
  Task<Result<>> diagnose_and_refetch(const RefRequest& request, const RefPlan& plan,
                                      Error failure);

  const Context& context_;
  std::string url_;
  Path folder_;
  Git git_;
};

}  // namespace stoker::fetch
