#include "agent/fetch/supply/direct_supplier.hpp"

#include "agent/fetch/actions/action_fetcher.hpp"

namespace stoker::fetch {

Task<Result<std::vector<ResolvedAction>>> DirectSupplier::resolve_actions(
    const Context& context, const std::vector<ActionReference>& actions) {
  ActionFetcher fetcher(context, job_);
  co_return co_await fetcher.resolve(actions);
}

Task<Result<ActionArchive>> DirectSupplier::action_archive(const Context& context,
                                                           const ResolvedAction& action) {
  ActionFetcher fetcher(context, job_);
  co_return co_await fetcher.obtain(action);
}

Task<Result<>> DirectSupplier::distrust_action(const Context& context,
                                               const ResolvedAction& action) {
  context.cache.distrust(ActionFetcher(context, job_).key_for(action));
  co_return success();
}

}  // namespace stoker::fetch
