#include "agent/fetch/project/push_guard.hpp"

#include "agent/fetch/git/config_file.hpp"
#include "agent/fetch/git/snapshot_layout.hpp"

namespace stoker::fetch {
namespace {

// A remote helper. It reads git's first line, or git would complain of a broken pipe.
constexpr const char* kPushRefusal =
    "!read -r line; echo >&2 'error: this is a local run, so stoker does not let a step push to a "
    "server. Leave the step out with --skip, or add --allow-push to publish for real.'; false";

// The longest prefix that fits an address wins, also against the account's own rewrites.
GitSettings settings_against_pushes(const Remote& remote) {
  GitSettings settings{{"alias.remote-stoker-no-push", kPushRefusal}};
  for (const auto& prefix : Strings{"", repository_url(remote.server_url, ""), remote.url()})
    settings.emplace_back(concat("url.stoker-no-push::", prefix, ".pushInsteadOf"), prefix);
  for (const auto* folder : {"/", ".", "file://"})
    settings.emplace_back(concat("url.", folder, ".pushInsteadOf"), folder);
  return settings;
}

Task<Result<bool>> may_push(const Context& context, const Job& job, Path snapshot) {
  if (job.snapshot.folder.empty()) co_return true;
  if (snapshot.empty()) {
    STOKER_CO_LET(supplied, co_await context.supplier.snapshot(context));
    snapshot = supplied;
  }
  co_return platform::is_file(snapshot / kSnapshotPushMark);
}

}  // namespace

Task<Result<>> guard_pushes(const Context& context, const Job& job, const CheckoutRequest& request,
                            const std::vector<Path>& submodules) {
  STOKER_CO_LET(is_allowed, co_await may_push(context, job, request.snapshot));
  if (is_allowed) co_return success();
  std::vector<Path> git_folders{request.directory / ".git"};
  for (const auto& submodule : submodules) git_folders.push_back(git_folder_of(submodule));
  const GitSettings include{{"include.path", kPushGuardFile}};
  for (const auto& folder : git_folders) {
    STOKER_CO_TRY(platform::write_file(folder / kPushGuardFile,
                                       config_text(settings_against_pushes(request.remote))));
    STOKER_CO_TRY(append_new_settings(folder, include));
  }
  co_return success();
}

}  // namespace stoker::fetch
