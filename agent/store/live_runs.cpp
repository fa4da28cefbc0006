#include "agent/store/live_runs.hpp"

#include "common/http/url.hpp"

namespace stoker::store {
namespace {

Result<bool> is_locked(const Path& mark) {
  STOKER_LET(file, platform::File::open(mark, platform::File::Mode::append_private));
  STOKER_LET(was_free, file.try_lock());
  return !was_free;
}

}  // namespace

Result<> LiveRuns::mark(const std::string& run_key) {
  if (process_ == Process::daemon || marks_.contains(run_key)) return success();
  STOKER_TRY(marked_keys());
  STOKER_TRY(platform::make_directory(folder_));
  STOKER_LET(file, platform::File::open(folder_ / http::percent_encode(run_key),
                                        platform::File::Mode::append_private));
  STOKER_TRY(file.try_lock());
  marks_.emplace(run_key, std::move(file));
  return success();
}

Result<Strings> LiveRuns::marked_keys() const {
  Strings marked;
  if (!platform::path_exists(folder_)) return marked;
  STOKER_LET(files, platform::list_directory(folder_));
  for (const auto& file : files) {
    STOKER_LET(is_live, is_locked(file));
    if (is_live) marked.push_back(http::percent_decode(file.filename().string()));
    if (!is_live) STOKER_TRY(platform::remove_tree(file));
  }
  return marked;
}

Result<Strings> LiveRuns::keys() const {
  STOKER_LET(live, marked_keys());
  if (!queued_) return std::move(live);
  STOKER_LET(queued, queued_());
  live.insert(live.end(), queued.begin(), queued.end());
  return std::move(live);
}

}  // namespace stoker::store
