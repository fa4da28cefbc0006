#include "agent/source/checkout.hpp"

#include "agent/source/git.hpp"
#include "platform/files.hpp"
#include "platform/system.hpp"

namespace stoker::source {
namespace {

constexpr std::string_view kLeftoverAdvice =
    "Another program has it open, or another account owns it.";
constexpr std::string_view kHeads = "refs/heads/";
constexpr std::string_view kPulls = "refs/pull/";
constexpr std::string_view kRemoteBranches = "refs/remotes/origin/";

// Where a ref of the server is kept here.
std::string tracking_ref(std::string_view ref) {
  if (ref.starts_with(kHeads)) return concat(kRemoteBranches, ref.substr(kHeads.size()));
  if (ref.starts_with(kPulls)) return concat("refs/remotes/pull/", ref.substr(kPulls.size()));
  return std::string(ref);
}

class Checkout {
 public:
  Checkout(ProgramRunner& runner, const CheckoutRequest& request)
      : runner_(runner),
        request_(request),
        git_(runner, request.directory),
        url_(repository_url(request.server_url, request.repository)),
        remote_(request.local_source.empty() ? "origin" : request.local_source.string()),
        ref_(request.ref),
        commit_(request.commit) {
    if (is_commit_id(ref_)) commit_ = std::exchange(ref_, {});
    git_.authenticate(request.server_url, request.token);
  }

  Task<Result<CheckedOut>> run() {
    const bool reusable = co_await reuse();
    if (!reusable) STOKER_CO_TRY(co_await in_group("Initializing the repository", initialize()));
    const auto fetched = co_await in_group("Fetching the repository", fetch());
    if (!fetched) co_return fetched.error().during(concat("Cannot fetch from ", url_));
    STOKER_CO_TRY(co_await in_group("Checking out the ref", switch_to_ref()));
    STOKER_CO_LET(commit, co_await git_.run("log", "-1", "--format=%H"));
    co_return CheckedOut{ref_, commit};
  }

 private:
  Task<Result<>> in_group(std::string_view title, Task<Result<>> work) {
    runner_.say(concat("##[group]", title));
    auto result = co_await std::move(work);
    runner_.say("##[endgroup]");
    co_return result;
  }

  // Whatever goes wrong here, starting afresh mends it.
  Task<bool> reuse() {
    if (!platform::is_folder(request_.directory / ".git")) co_return false;
    const auto origin = co_await git_.ask("config", "--local", "--get", "remote.origin.url");
    if (!origin || *origin != url_) co_return false;
    const auto cleaned = co_await in_group("Cleaning the repository", clean());
    co_return cleaned.has_value();
  }

  Task<Result<>> clean() {
    for (const auto* lock : {"index.lock", "shallow.lock"}) {
      STOKER_CO_TRY(platform::remove_tree(request_.directory / ".git" / lock));
    }
    // An earlier job's refs must not pass for the server's.
    STOKER_CO_TRY(co_await git_.ask("checkout", "--detach"));
    STOKER_CO_LET(refs, co_await git_.ask("for-each-ref", "--format=%(refname)", "refs/heads",
                                          "refs/remotes"));
    for (const auto ref : split_lines(refs))
      STOKER_CO_TRY(co_await git_.ask("update-ref", "-d", ref));
    if (request_.clean) {
      STOKER_CO_TRY(co_await git_.run("clean", "-ffdx"));
      STOKER_CO_TRY(co_await git_.run("reset", "--hard", "HEAD"));
    }
    co_return success();
  }

  Task<Result<>> initialize() {
    STOKER_CO_TRY(empty_directory(request_.directory));
    STOKER_CO_TRY(co_await git_.run("init", "--quiet"));
    STOKER_CO_TRY(co_await git_.run("remote", "add", "origin", url_));
    STOKER_CO_TRY(co_await git_.run("config", "--local", "gc.auto", "0"));
    if (platform::system().is_windows())
      STOKER_CO_TRY(co_await git_.run("config", "--local", "core.longpaths", "true"));
    co_return success();
  }

  // A bare name is a branch if there is one, and else a tag.
  Task<Result<>> qualify_ref() {
    if (ref_.starts_with("refs/") || (ref_.empty() && !commit_.empty())) co_return success();
    const auto candidates =
        ref_.empty() ? Strings{"HEAD"} : Strings{concat(kHeads, ref_), "refs/tags/" + ref_};
    STOKER_CO_LET(listing, co_await git_.ask("ls-remote", "--symref", remote_, candidates));
    for (const auto& candidate : candidates) {
      for (const auto line : split_lines(listing)) {
        const auto columns = split_once(line, "\t");
        if (!columns || columns->after != candidate) continue;
        const auto target = split_once(columns->before, "ref: ");
        ref_ = target ? target->after : candidate;
        co_return success();
      }
    }
    co_return input_error(
        ref_.empty() ? "it has no default branch" : concat("it has no branch or tag '", ref_, "'"),
        "Check the input \"ref\".");
  }

  Task<Result<>> fetch() {
    STOKER_CO_TRY(co_await qualify_ref());
    Strings options{"--no-recurse-submodules", request_.fetch_tags ? "--tags" : "--no-tags",
                    "--force"};
    if (request_.depth > 0) {
      options.push_back(concat("--depth=", request_.depth));
    } else if (platform::path_exists(request_.directory / ".git/shallow")) {
      options.emplace_back("--unshallow");
    }
    if (request_.depth <= 0) {
      STOKER_CO_TRY(co_await git_.run("fetch", options, remote_,
                                      "+refs/heads/*:refs/remotes/origin/*",
                                      "+refs/tags/*:refs/tags/*"));
      std::erase(options, "--unshallow");
    }
    // Last and alone, so that the commit asked for wins over where its branch has moved.
    const auto refspec =
        ref_.empty() ? commit_
                     : concat("+", commit_.empty() ? ref_ : commit_, ":", tracking_ref(ref_));
    STOKER_CO_TRY(co_await git_.run("fetch", options, remote_, refspec));
    co_return success();
  }

  Task<Result<>> switch_to_ref() {
    Strings target{"--detach", ref_.empty() ? commit_ : tracking_ref(ref_)};
    if (ref_.starts_with(kHeads)) target = {"-B", ref_.substr(kHeads.size()), tracking_ref(ref_)};
    STOKER_CO_TRY(co_await git_.run("checkout", "--force", target));
    co_return success();
  }

  ProgramRunner& runner_;
  const CheckoutRequest& request_;
  Git git_;
  std::string url_;
  std::string remote_;
  std::string ref_;
  std::string commit_;
};

}  // namespace

Task<Result<CheckedOut>> check_out(ProgramRunner& runner, const CheckoutRequest& request) {
  Checkout checkout(runner, request);
  co_return co_await checkout.run();
}

// The folder itself stays, because processes of the job may stand in it.
Result<> empty_directory(const Path& directory) {
  STOKER_TRY(platform::make_directory(directory));
  STOKER_LET(entries, platform::list_directory(directory));
  for (const auto& entry : entries) {
    if (const auto removed = platform::remove_tree(entry); !removed)
      return removed.error().advising(std::string(kLeftoverAdvice));
  }
  return success();
}

bool is_about_leftovers(const Error& error) {
  return error.advice == kLeftoverAdvice;
}

}  // namespace stoker::source
