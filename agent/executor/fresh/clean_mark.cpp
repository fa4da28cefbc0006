#include "agent/executor/fresh/clean_mark.hpp"

#include <algorithm>

#include "common/crypto/crypto.hpp"
#include "common/text/text.hpp"
#include "common/time.hpp"
#include "platform/files.hpp"
#include "platform/write_back.hpp"

// While it is not clean, the name is BOOT.SINCE.RANDOM.
namespace stoker::executor::fresh {

CleanMark::CleanMark(Path home)
    : home_(std::move(home)), boot_(concat(trim(platform::boot_id()), ".")) {
  const auto entries = platform::list_directory(home_);
  is_new_ = !entries && !platform::path_exists(home_);
  if (entries && !entries->empty()) name_ = entries->front().filename().string();
}

bool CleanMark::is_in_doubt() const {
  return !is_new_ && name_ != platform::kCleanMark && !name_.starts_with(boot_);
}

Result<platform::LastingFolder> CleanMark::take(const Path& folder) const {
  // Files get their times from a clock that lags a little.
  const std::int64_t now =
      std::chrono::floor<std::chrono::seconds>(WallClock::now().time_since_epoch()).count() - 1;
  auto since = is_new_ ? 0 : now;
  if (name_.starts_with(boot_))
    since = std::min(now, parse_integer(split(name_, '.').at(1)).value_or(0));
  const platform::LastingFolder taken{folder, home_ / concat(boot_, since, ".", random_hex(4)),
                                      since};
  // The last job's keeper may have made it clean meanwhile.
  if (!name_.empty() && (platform::rename(home_ / name_, taken.mark) ||
                         platform::rename(home_ / platform::kCleanMark, taken.mark)))
    return taken;
  STOKER_TRY(platform::remove_tree(home_));
  STOKER_TRY(platform::make_directory(home_));
  STOKER_TRY(platform::write_file(taken.mark, ""));
  return taken;
}

}  // namespace stoker::executor::fresh
