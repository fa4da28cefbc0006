#include "agent/fetch/file_work.hpp"

#include "agent/fetch/folders.hpp"
#include "common/async/off_loop.hpp"

namespace stoker::fetch {

Task<Result<>> remove_off_loop(Path path, const StopToken& stop) {
  if (!platform::path_exists(path) && !platform::is_link(path)) co_return success();
  co_return co_await off_loop([&] { return remove_tree_until(path, stop); });
}

Task<Result<>> empty_off_loop(Path directory, const StopToken& stop) {
  co_return co_await off_loop([&] { return empty_directory(directory, stop); });
}

Task<Result<>> copy_off_loop(Path from, Path to, const StopToken& stop) {
  if (stop.stop_requested()) co_return stopped_at(to);
  co_return co_await off_loop([&] { return platform::copy_file(from, to); });
}

Task<Result<>> unpack_off_loop(Path archive, Path into, TopFolder top, const StopToken& stop) {
  STOKER_CO_TRY(co_await remove_off_loop(into, stop));
  co_return co_await off_loop([&] { return unpack_archive(archive, into, top, stop); });
}

}  // namespace stoker::fetch
