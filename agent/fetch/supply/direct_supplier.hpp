#pragma once

#include "agent/fetch/supplier.hpp"

namespace stoker::fetch {

// Does the work in this process, with the context's programs, client and cache.
class DirectSupplier final : public Supplier {
 public:
  explicit DirectSupplier(const Job& job) : job_(job) {}

  Task<Result<std::vector<ResolvedAction>>> resolve_actions(
      const Context& context, const std::vector<ActionReference>& actions) override;
  Task<Result<ActionArchive>> action_archive(const Context& context,
                                             const ResolvedAction& action) override;
  Task<Result<>> distrust_action(const Context& context, const ResolvedAction& action) override;
  Task<Result<>> copy_action(const Context& context, const std::string& name,
                             const Path& into) override;
  Task<Result<>> require_git(const Context& context) override;
  Task<Result<std::string>> default_branch(const Context& context, const Remote& remote) override;
  Task<Error> explain_missing_ref(const Context& context, const Remote& remote,
                                  const std::string& name) override;
  Task<Result<>> lend_repository(const Context& context, const RepositoryRequest& request,
                                 const Borrower& borrower) override;
  Task<Result<TreeChanges>> working_tree_changes(const Context& context) override;
  Task<Result<Path>> snapshot(const Context& context) override;
  Task<Result<std::string>> download_tool(const Context& context, const ToolRequest& request,
                                          const Path& file) override;

 private:
  const Job& job_;
  std::string last_edit_;
};

}  // namespace stoker::fetch
