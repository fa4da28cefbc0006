#include "service/linux/rootless_podman.hpp"

#include <algorithm>
#include <cstdint>

#include "platform/files.hpp"
#include "platform/job_user.hpp"
#include "platform/programs.hpp"
#include "platform/system.hpp"
#include "service/linux/systemctl.hpp"

namespace stoker::service {
namespace {

// useradd gives a system account none, and then an image can have files of one owner only.
// `kind` is "uid" or "gid".
Result<> give_subordinate_ids(const Account& account, std::string_view kind) {
  constexpr std::size_t kLargestList = std::size_t{16} * 1024 * 1024;
  constexpr std::int64_t kCount = 65536;
  constexpr std::int64_t kUsualFirst = 100'000;
  constexpr std::int64_t kEnd = 0x7000'0000;  // Fresh machines take theirs from there on.
  const auto file = concat("/etc/sub", kind);
  STOKER_LET(list, platform::read_file(file, kLargestList));
  auto first = kUsualFirst;
  for (const auto line : split_lines(list)) {
    const auto fields = split(line, ':');
    if (fields.size() != 3) continue;
    if (fields[0] == account.name || fields[0] == concat(account.user)) return success();
    const auto start = parse_integer(fields[1]).value_or(0);
    const auto count = std::min(parse_integer(fields[2]).value_or(0), kEnd);
    if (start < kEnd) first = std::max(first, start + count);
  }
  if (first + kCount > kEnd) return machine_error(concat(file, " has no room for another range"));
  STOKER_TRY(run_system_tool("usermod", {concat("--add-sub", kind, "s"),
                                         concat(first, "-", first + kCount - 1), account.name}));
  return success();
}

// Podman's default asks the account's own systemd for a scope, but a job runs in the service's
// cgroup and has no session. As the account, since jobs may have left links in its home.
Result<> choose_cgroup_manager(const Account& account) {
  constexpr std::size_t kLargestConfiguration = std::size_t{1024} * 1024;
  return platform::as_job_user(account.name, [&]() -> Result<> {
    const auto folder = account.home / ".config/containers";
    const auto file = folder / "containers.conf.d/50-stoker.conf";
    const auto own = platform::read_file(folder / "containers.conf", kLargestConfiguration);
    if (platform::path_exists(file) || (own && contains(*own, "\ncgroup_manager")))
      return success();
    STOKER_TRY(platform::make_directory(file.parent_path()));
    return platform::write_file(file, "[engine]\ncgroup_manager = \"cgroupfs\"\n");
  });
}

// That keeps /run/user/UID, where Podman has its state, for an account that nobody logs in to.
Result<> let_linger(const Account& account) {
  STOKER_TRY(run_system_tool("loginctl", {"enable-linger", account.name}));
  return success();
}

}  // namespace

Strings prepare_for_rootless_podman(const Account& account, bool is_job_user) {
  std::vector<Result<>> outcomes{give_subordinate_ids(account, "uid"),
                                 give_subordinate_ids(account, "gid"),
                                 choose_cgroup_manager(account)};
  // Its systemd would start programs for a job, outside the job's bounds and with the keys in
  // reach, if the account is the daemon's too.
  if (is_job_user || platform::find_program("podman", platform::environment().get("PATH")))
    outcomes.push_back(let_linger(account));
  Strings notes;
  for (const auto& outcome : outcomes) {
    if (!outcome)
      notes.push_back(outcome.error().during("Rootless Podman may not work").one_line());
  }
  return notes;
}

}  // namespace stoker::service
