#include "agent/fetch/git/remote_files.hpp"

#include "agent/fetch/git/certificates.hpp"
#include "agent/fetch/git/git.hpp"
#include "platform/files.hpp"

namespace stoker::fetch {

RemoteFiles::~RemoteFiles() {
  if (!scratch_.empty()) static_cast<void>(platform::remove_tree(scratch_));
}

Task<Result<std::string>> RemoteFiles::fetch(const ActionReference& file) {
  if (scratch_.empty()) {
    STOKER_CO_LET(scratch, platform::make_temporary_directory("stoker-fetch-"));
    scratch_ = scratch;
    Git creator(runner_, scratch_);
    STOKER_CO_TRY(co_await creator.ask("init", "--bare", "--template="));
    if (!ca_file_.empty()) {
      variables_.set(kGitRootsVariable, runner_.variable(kGitRootsVariable));
      STOKER_CO_TRY(have_git_trust(ca_file_, scratch_, variables_));
    }
  }
  Git git(runner_, scratch_);
  for (const auto& [name, value] : variables_) git.set_variable(name, value);
  git.authenticate(server_url_, token_);
  const auto url = repository_url(server_url_, file.repository);
  const auto fetched =
      co_await git.ask("fetch", "--quiet", "--no-tags", "--depth=1", "--", url, file.ref);
  if (!fetched) {
    co_return fetched.error()
        .during(concat("cannot fetch \"", file.ref, "\" from ", url))
        .advising(
            "Check the name and the ref. A private repository needs --secret GITHUB_TOKEN, "
            "and another server needs --server-url.");
  }
  co_return co_await git.ask("rev-parse", "FETCH_HEAD^{commit}");
}

Task<Result<RemoteFile>> RemoteFiles::read(ActionReference file) {
  auto& commit = commits_[concat(file.repository, "@", file.ref)];
  if (commit.empty()) {
    STOKER_CO_LET(fetched, co_await fetch(file));
    commit = fetched;
  }
  Git git(runner_, scratch_);
  const auto object = concat(commit, ":", file.path);
  const auto bytes = co_await git.ask("cat-file", "blob", object);
  if (!bytes) {
    co_return input_error(concat(file.repository, " has no file ", file.path, " at ", file.ref),
                          "Check the path and the ref.");
  }
  co_return RemoteFile{commit, *bytes + "\n"};  // The runner took the last line ending off.
}

}  // namespace stoker::fetch
