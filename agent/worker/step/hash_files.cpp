#include "agent/worker/step/hash_files.hpp"

#include <algorithm>

#include "agent/worker/step/glob.hpp"
#include "common/crypto/crypto.hpp"
#include "common/time.hpp"
#include "platform/files.hpp"
#include "platform/system.hpp"

namespace stoker::worker {
namespace {

using namespace std::chrono_literals;

constexpr Duration kTimeLimit = 120s;
constexpr std::size_t kReadSize = std::size_t{64} * 1024;

// The order of files decides the hash, and caches made under GitHub's runner must keep their keys:
// each pattern's base in turn, and below it depth first, by name.
class Hasher {
 public:
  Hasher(const Path& workspace, std::vector<Glob> globs, bool follow_links, const StopToken& stop)
      : workspace_(workspace), globs_(std::move(globs)), follow_links_(follow_links), stop_(stop) {}

  Result<std::string> run() {
    std::vector<Path> done;
    for (const auto& glob : globs_) {
      const auto& base = glob.base();
      const auto covers_it = [&](const Glob& other) {
        return !other.excludes() && other.base() != base && platform::is_inside(base, other.base());
      };
      if (glob.excludes() || std::ranges::any_of(globs_, covers_it) ||
          std::ranges::count(done, base) > 0)
        continue;
      done.push_back(base);
      STOKER_TRY(visit(platform::is_inside(workspace_, base) ? workspace_ : base));
    }
    return any_file_ ? to_hex(total_.finish()) : "";
  }

 private:
  Result<> visit(const Path& path) {
    if (!platform::is_inside(path, workspace_)) return success();
    if (platform::is_folder(path)) return visit_folder(path);
    bool wanted = false;
    for (const auto& glob : globs_) {
      if (glob.matches_file(path)) wanted = !glob.excludes();
    }
    // A link that leads nowhere is an error, unless links are followed.
    const bool counts = platform::is_file(path) || (platform::is_link(path) && !follow_links_);
    return wanted && counts ? add(path) : success();
  }

  Result<> visit_folder(const Path& folder) {
    STOKER_TRY(check_time());
    const auto reaches = [&](const Glob& glob) {
      return !glob.excludes() && glob.may_match_below(folder);
    };
    if (std::ranges::none_of(globs_, reaches)) return success();
    if (!follow_links_ && folder != workspace_ && platform::is_link(folder)) return success();
    const auto real = follow_links_ ? platform::resolve(folder) : folder;
    if (std::ranges::count(ancestors_, real) > 0) return success();  // A link back up.

    ancestors_.push_back(real);
    STOKER_LET(entries, platform::list_directory(folder));
    for (const auto& entry : entries) STOKER_TRY(visit(entry));
    ancestors_.pop_back();
    return success();
  }

  Result<> add(const Path& path) {
    STOKER_LET(file, platform::File::open(path, platform::File::Mode::read));
    Sha256 hash;
    while (true) {
      STOKER_TRY(check_time());
      STOKER_LET(count, file.read(buffer_));
      if (count == 0) break;
      hash.update({buffer_.data(), count});
    }
    total_.update(hash.finish());
    any_file_ = true;
    return success();
  }

  [[nodiscard]] Result<> check_time() const {
    if (stop_.stop_requested()) return machine_error("hashFiles was stopped");
    if (Clock::now() < deadline_) return success();
    return input_error(concat("hashFiles took more than ", format_duration(kTimeLimit)),
                       "Narrow its patterns.");
  }

  const Path& workspace_;
  std::vector<Glob> globs_;
  bool follow_links_;
  const StopToken& stop_;
  Deadline deadline_ = after(kTimeLimit);
  std::vector<Path> ancestors_;
  std::string buffer_ = std::string(kReadSize, '\0');
  Sha256 total_;
  bool any_file_ = false;
};

}  // namespace

Result<std::string> hash_files(const Path& workspace, const Strings& arguments,
                               const StopToken& stop) {
  const bool has_option = !arguments.empty() && arguments.front().starts_with("--");
  if (has_option && !equals_ignoring_case(arguments.front(), "--follow-symbolic-links")) {
    return input_error(concat("Invalid glob option ", arguments.front()),
                       "The only option is --follow-symbolic-links.");
  }
  std::vector<Glob> globs;
  for (std::size_t i = has_option ? 1 : 0; i < arguments.size(); ++i) {
    for (const auto line : split_lines(arguments[i])) {
      const auto pattern = trim(line);
      if (pattern.empty() || pattern.starts_with('#')) continue;
      STOKER_LET(glob, Glob::parse(pattern, workspace, platform::system().name_case));
      globs.push_back(std::move(glob));
    }
  }
  return Hasher(workspace, std::move(globs), has_option, stop).run();
}

}  // namespace stoker::worker
