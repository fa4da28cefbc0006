#include "agent/fetch/actions/unpack_action.hpp"

#include "agent/fetch/file_work.hpp"

namespace stoker::fetch {

Task<Result<>> unpack_action(const Context& context, const ResolvedAction& action,
                             const Path& into) {
  for (bool is_second_try = false;; is_second_try = true) {
    STOKER_CO_LET(archive, co_await context.supplier.action_archive(context, action));
    const auto unpacked =
        co_await unpack_off_loop(archive.file, into, TopFolder::stripped, context.stop);
    if (unpacked || context.stop.stop_requested()) co_return unpacked;
    STOKER_CO_TRY(co_await context.supplier.distrust_action(context, action));
    if (archive.is_new || is_second_try) co_return unpacked;
  }
}

}  // namespace stoker::fetch
