#include "agent/fetch/git/checkout.hpp"

#include <algorithm>

#include "agent/fetch/folders.hpp"
#include "agent/fetch/git/kept_checkout.hpp"
#include "agent/fetch/git/server_refs.hpp"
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

  // `mirror` is null for a local source.
  Task<Result<>> take_refs(Mirror* mirror) {
    const bool is_new = !platform::is_folder(request_.directory / ".git");
    const bool uses_sha256 =
        mirror != nullptr ? mirror->uses_sha256() : is_sha256_id(wanted().commit);
    if (is_new) STOKER_CO_TRY(co_await initialize(uses_sha256));
    if (mirror == nullptr) co_return co_await fetch_from(request_.local_source, false);

    // Only at these depths is it plain where history ends.
    const bool can_copy = wanted().depth == 1 || (wanted().depth == 0 && !mirror->is_shallow());
    if (is_new && can_copy && !plan_.follows_tags) co_return co_await copy_from(*mirror);
    co_return co_await fetch_from(mirror->folder(), true);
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
    STOKER_CO_TRY(empty_directory(request_.directory));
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
    co_return fetched.error().advising(
        "If the working tree is a partial clone, ask for less history, or set github-server-url.");
  }

  // A fetch unpacks and hashes every object. With the mirror's objects in sight it only writes the
  // refs, and packing what those reach is little more than a copy.
  Task<Result<>> copy_from(Mirror& mirror) {
    if (wanted().depth > 0) {
      STOKER_CO_LET(tips, co_await mirror.tips_of(plan_));
      if (tips.empty()) co_return success();
      STOKER_CO_TRY(platform::write_file(request_.directory / ".git/shallow", tips + "\n"));
    }
    Git borrowing(git_, request_.directory);
    borrowing.borrow_objects_of(mirror.folder());
    const auto arguments = fetch_arguments(mirror.folder(), true);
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
    Git outside(context_.runner, context_.temp);
    outside.authenticate(request_.remote.server_url, request_.remote.token);
    auto url = request_.remote.url();
    STOKER_CO_LET(refs, co_await ServerRefs::list(outside, std::move(url), context_.stop));
    co_return refs.missing_name(ref);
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
  Repairer(const Context& context, const CheckoutRequest& request)
      : context_(context), request_(request), plan_(plan_refs(request.wanted)) {}

  Task<Result<std::string>> run() {
    const bool reuses = co_await prepare_for_reuse(context_.runner, request_);
    if (!reuses) STOKER_CO_TRY(empty_directory(request_.directory));
    auto commit = co_await attempt();
    if (reuses && may_be_damage(commit)) {
      STOKER_CO_TRY(start_afresh("the workspace", commit.error()));
      commit = co_await attempt();
    }
    if (request_.local_source.empty() && !has_commit_ && may_be_damage(commit)) {
      STOKER_CO_TRY(start_afresh("the mirror", commit.error()));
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

  Result<> start_afresh(std::string_view suspect, const Error& failure) {
    context_.runner.say(concat("Making ", suspect, " anew, after: ", failure.message));
    return empty_directory(request_.directory);
  }

  Task<Result<>> through_mirror(Checkout& checkout, const Path& folder) {
    Mirror mirror(context_, request_.remote, folder);
    if (distrusts_mirror_) STOKER_CO_TRY(mirror.discard());
    context_.runner.say(
        concat("Fetching ", request_.remote.url(), " through the mirror ", folder.string()));
    const auto refreshed = co_await mirror.refresh(request_.wanted, plan_);
    server_has_failed_ = !refreshed;
    STOKER_CO_TRY(refreshed);
    co_return co_await checkout.take_refs(&mirror);
  }

  Task<Result<>> fetch(Checkout& checkout) {
    if (!request_.local_source.empty()) co_return co_await checkout.take_refs(nullptr);
    const Cache::Fill work = [&](const Path& folder) { return through_mirror(checkout, folder); };
    auto key = Mirror::key_for(request_.remote);
    co_return co_await context_.cache.update(std::move(key), context_.stop, work);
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
  RefPlan plan_;
  bool distrusts_mirror_ = false;
  bool server_has_failed_ = false;
  bool has_commit_ = false;  // What fails after that is not the mirror's fault.
};

Task<Result<CheckedOut>> check_out_ref(const Context& context, CheckoutRequest request) {
  if (request.wanted.ref.empty() && request.wanted.commit.empty()) {
    Git outside(context.runner, context.temp);
    outside.authenticate(request.remote.server_url, request.remote.token);
    auto url = request.remote.url();
    STOKER_CO_LET(branch, co_await default_branch_of(outside, std::move(url), context.stop));
    request.wanted.ref = branch;
  }
  Repairer repairer(context, request);
  STOKER_CO_LET(commit, co_await repairer.run());
  co_return CheckedOut{request.wanted.ref, commit};
}

}  // namespace

StringMap ssh_rewrite_for(std::string_view server_url) {
  const auto url = http::Url::parse(server_url);
  if (!url) return {};
  return {{concat("url.", repository_url(server_url, ""), ".insteadOf"),
           concat("git@", url->host, ":")}};
}

Task<Result<CheckedOut>> check_out(const Context& context, const CheckoutRequest& request) {
  auto result = co_await check_out_ref(context, request);
  if (!result) co_return result.error().during(concat("Cannot check out ", request.remote.url()));
  co_return result;
}

}  // namespace stoker::fetch
