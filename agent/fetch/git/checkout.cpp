#include "agent/fetch/git/checkout.hpp"

#include <algorithm>

#include "agent/fetch/file_work.hpp"
#include "agent/fetch/git/kept_checkout.hpp"
#include "common/http/url.hpp"
#include "platform/system.hpp"

namespace stoker::fetch {
namespace {

// One try, into a folder that is empty or has been made ready for reuse.
class Checkout {
 public:
  Checkout(const Context& context, const CheckoutRequest& request, const RefPlan& plan)
      : context_(context), request_(request), plan_(plan), git_(context.runner, request.directory) {
    git_.set_variable("GIT_LFS_SKIP_SMUDGE", "1");
  }

  Task<Result<>> take_refs(const LentRepository& source) {
    const bool is_new = !platform::is_folder(request_.directory / ".git");
    if (is_new) STOKER_CO_TRY(co_await initialize(source.uses_sha256));
    if (source.is_working_tree) co_return co_await fetch_from(source.folder, false);
    // Only at these depths is it plain where history ends.
    const bool can_copy =
        wanted().depth == 1 ||
        (wanted().depth == 0 && !platform::path_exists(source.folder / "shallow"));
    if (is_new && can_copy && !plan_.follows_tags) co_return co_await copy_from(source.folder);
    co_return co_await fetch_from(source.folder, true);
  }

  // Gives the commit.
  Task<Result<std::string>> switch_to_ref() {
    STOKER_CO_LET(ref, co_await whole_ref());
    const auto& commit = wanted().commit;
    Strings target{"--detach", commit.empty() ? local_name_of(ref) : commit};
    if (!commit.empty()) STOKER_CO_TRY(co_await pin(ref));
    if (ref.starts_with(kHeads)) target = {"-B", ref.substr(kHeads.size()), local_name_of(ref)};
    STOKER_CO_TRY(
        co_await git_.run("-c", "checkout.workers=0", "checkout", "--force", target, "--"));
    co_return co_await git_.run("log", "-1", "--format=%H");
  }

 private:
  [[nodiscard]] const RefRequest& wanted() const { return request_.wanted; }

  Task<Result<>> initialize(bool uses_sha256) {
    STOKER_CO_TRY(co_await git_.run("init", "--quiet", object_format_option(uses_sha256)));
    STOKER_CO_TRY(co_await git_.run("remote", "add", "origin", request_.remote.url()));
    STOKER_CO_TRY(co_await git_.run("config", "--local", "gc.auto", "0"));
    if (platform::system().is_windows())
      STOKER_CO_TRY(co_await git_.run("config", "--local", "core.longpaths", "true"));
    co_return success();
  }

  [[nodiscard]] Strings fetch_arguments(const Path& from, bool is_mirror) const {
    Strings arguments{"--quiet", "--prune", "--no-recurse-submodules"};
    if (!plan_.follows_tags) arguments.emplace_back("--no-tags");
    arguments.insert(arguments.end(), {"--", from.string()});
    for (const auto& transfer : plan_.transfers)
      arguments.push_back(
          concat("+", is_mirror ? transfer.name : transfer.source, ":", transfer.local));
    return arguments;
  }

  Task<Result<>> fetch_from(Path from, bool is_mirror) {
    Strings depth;
    if (wanted().depth > 0) {
      depth = {concat("--depth=", wanted().depth)};
    } else if (platform::path_exists(request_.directory / ".git/shallow")) {
      depth = {"--unshallow"};
    } else {
      depth = {"--update-shallow"};  // A working tree may not have all history itself.
    }
    const auto arguments = fetch_arguments(from, is_mirror);
    const auto fetched = co_await git_.run("-c", "protocol.version=2", "fetch", depth, arguments);
    if (fetched) co_return success();
    if (is_mirror) co_return fetched.error();
    co_return fetched.error().advising(std::string(kPartialCloneAdvice));
  }

  // The commits that the plan's refs lead to, a line each.
  Task<Result<std::string>> tips_in(const Path& mirror) {
    Strings revisions;
    for (const auto& transfer : plan_.transfers)
      revisions.push_back(concat(transfer.name.ends_with('*') ? "--glob=" : "", transfer.name));
    Git bare(context_.runner, mirror);
    bare.treat_as_bare();
    co_return co_await bare.ask("rev-list", "--no-walk", revisions, "--");
  }

  // A fetch unpacks and hashes every object. With the mirror's objects in sight it only writes the
  // refs, and packing what those reach is little more than a copy.
  Task<Result<>> copy_from(const Path& mirror) {
    if (wanted().depth > 0) {
      STOKER_CO_LET(tips, co_await tips_in(mirror));
      if (tips.empty()) co_return success();
      STOKER_CO_TRY(platform::write_file(request_.directory / ".git/shallow", tips + "\n"));
    }
    Git borrowing(git_, request_.directory);
    borrowing.borrow_objects_of(mirror);
    const auto arguments = fetch_arguments(mirror, true);
    STOKER_CO_TRY(co_await borrowing.run("fetch", "--no-auto-gc", arguments));
    // A commit that gets no ref must be reached too.
    if (plan_.transfers.back().local.empty())
      STOKER_CO_TRY(co_await borrowing.ask("update-ref", "--no-deref", "HEAD", wanted().commit));
    STOKER_CO_TRY(co_await borrowing.run("repack", "-adnq", "--window=0"));
    co_return success();
  }

  // A bare name is a branch if there is one, and else a tag.
  Task<Result<std::string>> whole_ref() {
    const auto& ref = wanted().ref;
    if (!wanted().commit.empty()) co_return ref;
    const auto candidates =
        ref.starts_with("refs/") ? Strings{ref} : Strings{concat(kHeads, ref), concat(kTags, ref)};
    for (const auto& candidate : candidates) {
      const auto name = local_name_of(candidate);
      const auto found = co_await git_.ask("show-ref", "--verify", "--quiet", name);
      if (found) co_return candidate;
    }
    const auto missing =
        co_await context_.supplier.explain_missing_ref(context_, request_.remote, ref);
    co_return missing;
  }

  // The commit that was asked for wins over where its branch has moved. A tag must not have moved.
  Task<Result<>> pin(const std::string& ref) {
    const auto name = local_name_of(ref);
    if (!ref.starts_with(kHeads) && !ref.starts_with(kTags)) co_return success();
    const auto peeled = name + "^{commit}";
    const auto found = co_await git_.ask("rev-parse", "--verify", "--quiet", peeled);
    if (found && equals_ignoring_case(*found, wanted().commit)) co_return success();
    if (ref.starts_with(kTags) && !wanted().has_old_tag_rules) {
      co_return input_error(concat("its tag ", ref, " no longer points to ", wanted().commit),
                            "It was moved or removed after the run had been triggered.");
    }
    STOKER_CO_TRY(co_await git_.run("update-ref", name, wanted().commit));
    co_return success();
  }

  const Context& context_;
  const CheckoutRequest& request_;
  const RefPlan& plan_;
  Git git_;
};

Task<Result<>> update_submodules(ProgramRunner& runner, const CheckoutRequest& request) {
  Git git(runner, request.directory);
  git.set_variable("GIT_LFS_SKIP_SMUDGE", "1");
  git.authenticate(request.remote.server_url, request.remote.token);
  for (const auto& [key, value] : ssh_rewrite_for(request.remote.server_url))
    git.configure(key, value);
  Strings nesting;
  if (request.submodules == Submodules::recursive) nesting = {"--recursive"};
  auto options = nesting;
  if (request.wanted.depth > 0) options.push_back(concat("--depth=", request.wanted.depth));

  STOKER_CO_TRY(co_await git.run("submodule", "sync", nesting));
  STOKER_CO_TRY(co_await git.run("submodule", "update", "--init", "--force", "--jobs=4", options));
  STOKER_CO_TRY(co_await git.run("submodule", "foreach", nesting, "git config --local gc.auto 0"));
  co_return success();
}

// Whatever fails on this machine is mended by starting afresh: first the checkout, then its mirror.
class Repairer {
 public:
  Repairer(const Context& context, const CheckoutRequest& request, CheckoutFolder& folder)
      : context_(context), request_(request), folder_(folder), plan_(plan_refs(request.wanted)) {}

  Task<Result<std::string>> run() {
    const bool reuses = co_await prepare_for_reuse(context_.runner, request_);
    if (!reuses) STOKER_CO_TRY(co_await folder_.make_empty(context_.stop));
    auto commit = co_await attempt();
    if (reuses && may_be_damage(commit)) {
      STOKER_CO_TRY(co_await start_afresh("the workspace", commit.error()));
      commit = co_await attempt();
    }
    if (!request_.is_working_tree && !has_commit_ && may_be_damage(commit)) {
      STOKER_CO_TRY(co_await start_afresh("the mirror", commit.error()));
      distrusts_mirror_ = true;
      commit = co_await attempt();
    }
    co_return commit;
  }

 private:
  [[nodiscard]] bool may_be_damage(const Result<std::string>& outcome) const {
    return !outcome && !server_has_failed_ && outcome.error().fault != Fault::input &&
           !context_.stop.stop_requested();
  }

  Task<Result<>> start_afresh(std::string_view suspect, const Error& failure) {
    context_.runner.say(concat("Making ", suspect, " anew, after: ", failure.message));
    return folder_.make_empty(context_.stop);
  }

  Task<Result<>> fetch(Checkout& checkout) {
    const RepositoryRequest source{request_.remote, request_.wanted, request_.is_working_tree,
                                   distrusts_mirror_};
    server_has_failed_ = true;
    const Supplier::Borrower take = [&](const LentRepository& lent) {
      server_has_failed_ = false;
      return checkout.take_refs(lent);
    };
    co_return co_await context_.supplier.lend_repository(context_, source, take);
  }

  Task<Result<std::string>> attempt() {
    has_commit_ = false;
    Checkout checkout(context_, request_, plan_);
    STOKER_CO_TRY(co_await context_.runner.in_group("Fetching the repository", fetch(checkout)));
    STOKER_CO_LET(commit, co_await context_.runner.in_group("Checking out the ref",
                                                            checkout.switch_to_ref()));
    has_commit_ = true;
    if (request_.submodules != Submodules::none) {
      STOKER_CO_TRY(co_await context_.runner.in_group(
          "Fetching submodules", update_submodules(context_.runner, request_)));
    }
    co_return commit;
  }

  const Context& context_;
  const CheckoutRequest& request_;
  CheckoutFolder& folder_;
  RefPlan plan_;
  bool distrusts_mirror_ = false;
  bool server_has_failed_ = false;
  bool has_commit_ = false;  // What fails after that is not the mirror's fault.
};

Task<Result<CheckedOut>> check_out_ref(const Context& context, CheckoutRequest request,
                                       CheckoutFolder& folder) {
  if (request.wanted.ref.empty() && request.wanted.commit.empty()) {
    STOKER_CO_LET(branch, co_await context.supplier.default_branch(context, request.remote));
    request.wanted.ref = branch;
  }
  Repairer repairer(context, request, folder);
  STOKER_CO_LET(commit, co_await repairer.run());
  co_return CheckedOut{request.wanted.ref, commit};
}

}  // namespace

Task<Result<>> CheckoutFolder::make_empty(const StopToken& stop) {
  const auto emptied = co_await empty_off_loop(path_, stop);
  has_leftovers_ = !emptied && !stop.stop_requested();
  co_return emptied;
}

StringMap ssh_rewrite_for(std::string_view server_url) {
  const auto url = http::Url::parse(server_url);
  if (!url) return {};
  return {{concat("url.", repository_url(server_url, ""), ".insteadOf"),
           concat("git@", url->host, ":")}};
}

Task<Result<CheckedOut>> check_out(const Context& context, const CheckoutRequest& request,
                                   CheckoutFolder& folder) {
  auto result = co_await check_out_ref(context, request, folder);
  if (!result) co_return result.error().during(concat("Cannot check out ", request.remote.url()));
  co_return result;
}

}  // namespace stoker::fetch
