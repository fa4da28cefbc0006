#include "agent/fetch/supply/gateway_supplier.hpp"

#include "agent/fetch/actions/action_folder.hpp"
#include "agent/fetch/file_work.hpp"
#include "agent/fetch/supply/handover.hpp"
#include "agent/fetch/supply/requests.hpp"

namespace stoker::fetch {
namespace {

class GatewaySupplier final : public Supplier {
 public:
  explicit GatewaySupplier(Gateway& gateway) : gateway_(gateway) {}

  Task<Result<std::vector<ResolvedAction>>> resolve_actions(
      const Context& context, const std::vector<ActionReference>& actions) override {
    Array wanted;
    for (const auto& action : actions) wanted.emplace_back(write_action(action));
    const Object message{{"actions", std::move(wanted)}};
    STOKER_CO_LET(commits, co_await ask(context, kResolveActions, message));
    std::vector<ResolvedAction> resolved;
    for (const auto& commit : commits.items())
      resolved.push_back({actions.at(resolved.size()), commit.to_string()});
    co_return resolved;
  }

  Task<Result<ActionArchive>> action_archive(const Context& context,
                                             const ResolvedAction& action) override {
    const auto message = naming(action);
    STOKER_CO_LET(answer, co_await ask(context, kActionArchive, message));
    co_return ActionArchive{answer["file"].to_string(), answer["is_new"].truthy()};
  }

  Task<Result<>> distrust_action(const Context& context, const ResolvedAction& action) override {
    const auto message = naming(action);
    STOKER_CO_TRY(co_await ask(context, kDistrustAction, message));
    co_return success();
  }

  Task<Result<>> copy_action(const Context& context, const std::string& name,
                             const Path& into) override {
    const Object message{{"name", name}};
    STOKER_CO_LET(folder, co_await ask(context, kActionFolder, message));
    const Strings nothing;
    co_return co_await copy_action_folder(folder.to_string(), into, nothing, context.stop);
  }

  // A job may install git in its machine, or put another on its PATH.
  Task<Result<>> require_git(const Context& context) override {
    STOKER_CO_TRY(co_await check_git(context.runner, context.temp));
    const Object message;
    STOKER_CO_TRY(co_await ask(context, kCheckGit, message));
    co_return success();
  }

  Task<Result<std::string>> default_branch(const Context& context, const Remote& remote) override {
    const auto message = write_remote(remote);
    STOKER_CO_LET(branch, co_await ask(context, kDefaultBranch, message));
    co_return branch.to_string();
  }

  Task<Error> explain_missing_ref(const Context& context, const Remote& remote,
                                  const std::string& name) override {
    auto message = write_remote(remote);
    message.set("ref", name);
    const auto answer = co_await ask(context, kMissingRef, message);
    if (answer) co_return internal_error("a missing ref was not explained");
    co_return answer.error();
  }

  Task<Result<>> lend_repository(const Context& context, const RepositoryRequest& request,
                                 const Borrower& borrower) override {
    const auto message = write_repository_request(request);
    STOKER_CO_LET(answer, co_await ask(context, kRepository, message));
    const LentRepository lent{.folder = answer["folder"].to_string(),
                              .uses_sha256 = answer["uses_sha256"].truthy()};
    co_return co_await borrower(lent);
  }

  Task<Result<TreeChanges>> working_tree_changes(const Context& context) override {
    const Object message;
    STOKER_CO_LET(answer, co_await ask(context, kTreeChanges, message));
    const Path folder = answer["folder"].to_string();
    STOKER_CO_LET(removed, read_path_list(folder / kRemovedList));
    STOKER_CO_LET(copied, read_path_list(folder / kCopiedList));
    co_return TreeChanges{folder / kChangedFiles, answer["head_has_moved"].truthy(),
                          std::move(removed), std::move(copied),
                          answer["changed_submodules"].to_string()};
  }

  Task<Result<Path>> snapshot(const Context& context) override {
    const Object message;
    STOKER_CO_LET(folder, co_await ask(context, kSnapshot, message));
    co_return Path(folder.to_string());
  }

  Task<Result<std::string>> download_tool(const Context& context, const ToolRequest& request,
                                          const Path& file) override {
    const auto message = write_tool_request(request);
    STOKER_CO_LET(answer, co_await ask(context, kTool, message));
    STOKER_CO_TRY(co_await copy_off_loop(answer["file"].to_string(), file, context.stop));
    co_return answer["version"].to_string();
  }

 private:
  static Object naming(const ResolvedAction& action) {
    auto message = write_action(action.reference);
    message.set("commit", action.commit);
    return message;
  }

  Task<Result<Value>> ask(const Context& context, const char* service, const Object& message) {
    return gateway_.call(
        service, message, [&context](const Value& line) { context.runner.say(line.to_string()); },
        context.stop);
  }

  Gateway& gateway_;
};

}  // namespace

std::unique_ptr<Supplier> make_gateway_supplier(Gateway& gateway) {
  return std::make_unique<GatewaySupplier>(gateway);
}

}  // namespace stoker::fetch
