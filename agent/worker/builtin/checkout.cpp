#include "agent/source/checkout.hpp"

#include "agent/source/git.hpp"
#include "agent/source/working_tree.hpp"
#include "agent/worker/actions/action_step.hpp"
#include "agent/worker/actions/inputs.hpp"
#include "agent/worker/builtin/builtin.hpp"
#include "agent/worker/step_tools.hpp"

namespace stoker::worker {
namespace {

// The key in the step's saved state.
constexpr std::string_view kCredentialsFile = "credentials";
// Where a checkout's configuration finds the token. The file is in the job's temporary folder, so
// it goes with the job even if the post stage never runs.
constexpr std::string_view kIncludeKey = "include.path";

Result<source::CheckoutRequest> request_from(const StringMap& inputs, const RunningJob& job) {
  const auto& github = job.context("github");
  const auto& workspace = job.places().workspace;
  const auto or_else = [&](std::string_view input, std::string_view key) {
    return inputs.get(input).empty() ? github[key].to_string() : inputs.get(input);
  };
  source::CheckoutRequest request{
      .directory = platform::resolve(workspace / inputs.get("path")),
      .server_url = or_else("github-server-url", "server_url"),
      .repository = or_else("repository", "repository"),
      .token = inputs.get("token"),
      .ref = inputs.get("ref"),
      .fetch_tags = is_on(inputs.get("fetch-tags")),
      .clean = inputs.get("clean").empty() || is_on(inputs.get("clean"))};
  if (!is_repository_name(request.repository)) {
    return input_error(concat("Invalid repository '", request.repository, "'"),
                       "Write it as owner/name.");
  }
  if (!platform::is_inside(request.directory, platform::resolve(workspace))) {
    return input_error(concat("Repository path '", request.directory.string(), "' is not under '",
                              workspace.string(), "'"));
  }
  if (const auto& depth = inputs.get("fetch-depth"); !depth.empty()) {
    const auto number = parse_integer(depth);
    if (!number)
      return input_error(concat("Invalid fetch-depth '", depth, "'"),
                         "Write a whole number, or 0 for all history.");
    request.depth = *number;
  }

  const auto names_own = [&](std::string_view key) {
    return request.ref == github[key].to_string();
  };
  if (equals_ignoring_case(request.repository, github["repository"].to_string())) {
    const auto& working_tree = job.order.job.working_tree;
    if (!working_tree.empty() &&
        (request.ref.empty() || names_own("ref") || names_own("ref_name") || names_own("sha"))) {
      request.local_source = working_tree;
    } else if (request.ref.empty()) {
      request.ref = github["ref"].to_string();
      request.commit = github["sha"].to_string();
    }
  }
  return request;
}

Task<Result<source::CheckedOut>> take_working_tree(RunningStep& step, StepTools& tools,
                                                   source::CheckoutRequest request) {
  const auto& order = step.job.order;
  const auto& tree = request.local_source;
  // A checkout begins by emptying its folder.
  if (platform::is_inside(tree, order.settings.work_directory) &&
      (platform::is_inside(request.directory, tree) ||
       platform::is_inside(tree, request.directory))) {
    co_return input_error(concat("The workspace ", request.directory.string(),
                                 " overlaps the working tree ", tree.string()),
                          "Give the runner a work_dir that does not hold your projects.");
  }
  source::WorkingTreeOptions options{.should_stop = [&step] { return step.must_stop(); }};
  for (const auto& path : order.job.private_paths) {
    if (!platform::is_inside(tree, path)) options.private_paths.emplace_back(path);
  }
  const auto& github = step.job.context("github");
  request.ref = github["ref"].to_string();
  request.commit = github["sha"].to_string();
  co_return co_await source::check_out_working_tree(tools, std::move(request), options);
}

Task<Result<Conclusion>> remove_credentials(RunningStep& step, Path directory) {
  print_action_header(step, {});
  const auto& file = step.saved_state->get(kCredentialsFile);
  if (file.empty()) co_return Conclusion::success;
  STOKER_CO_TRY(platform::remove_tree(file));
  StepTools tools(step);
  source::Git git(tools, directory);
  // The job may have removed the checkout. An include that leads nowhere does no harm.
  static_cast<void>(
      co_await git.ask("config", "--local", "--unset-all", "--fixed-value", kIncludeKey, file));
  co_return Conclusion::success;
}

Task<Result<>> persist_credentials(RunningStep& step, StepTools& tools,
                                   const source::CheckoutRequest& request) {
  const auto file = step.temporary_path(".gitconfig").string();
  const auto config =
      concat("[http \"", source::repository_url(request.server_url, ""),
             "\"]\n\textraheader = ", source::authorization_header(request.token), "\n");
  STOKER_CO_TRY(platform::replace_private_file(file, config, platform::Durability::cached));
  step.saved_state->set(kCredentialsFile, file);
  source::Git git(tools, request.directory);
  STOKER_CO_TRY(co_await git.ask("config", "--local", "--add", kIncludeKey, file));
  co_return success();
}

Task<Result<source::CheckedOut>> take(RunningStep& step, StepTools& tools,
                                      const source::CheckoutRequest& request) {
  if (request.local_source.empty()) return source::check_out(tools, request);
  return take_working_tree(step, tools, request);
}

// Only a checkout of the whole workspace may move: it would have emptied that anyway.
Task<Result<source::CheckedOut>> take_somewhere(RunningStep& step, StepTools& tools,
                                                source::CheckoutRequest& request) {
  auto result = co_await take(step, tools, request);
  if (result || !source::is_about_leftovers(result.error()) ||
      request.directory != platform::resolve(step.job.places().workspace)) {
    co_return result;
  }
  STOKER_CO_TRY(step.job.move_to_fresh_workspace());
  request.directory = step.job.places().workspace;
  step.log.warning(concat("The workspace cannot be emptied, so the job goes on in ",
                          request.directory.string(), ": ", result.error().one_line()));
  co_return co_await take(step, tools, request);
}

Task<Result<>> run_checkout(RunningStep& step, const StringMap& inputs) {
  STOKER_CO_LET(request, request_from(inputs, step.job));
  step.job.journal.masker().add(request.token);
  step.log.info(concat("Syncing repository: ", request.repository));

  StepTools tools(step);
  const auto taken = co_await take_somewhere(step, tools, request);
  register_post_stage(step, Template::expression("always()"),
                      [directory = request.directory](RunningStep& post) {
                        return remove_credentials(post, directory);
                      });
  STOKER_CO_TRY(taken);
  const auto& result = *taken;
  step.outputs.set("ref", inputs.get("ref").empty() ? result.ref : inputs.get("ref"));
  step.outputs.set("commit", result.commit);
  if (!is_on(inputs.get("persist-credentials")) || request.token.empty() || result.commit.empty())
    co_return success();
  co_return co_await persist_credentials(step, tools, request);
}

}  // namespace

const Builtin& builtin_checkout() {
  using enum Builtin::Input::Use;
  static const Builtin kCheckout{"actions/checkout",
                                 {{"repository", "github.repository"},
                                  {"ref"},
                                  {"token", "github.token"},
                                  {"ssh-key", "", default_only},
                                  {"ssh-known-hosts"},
                                  {"ssh-strict", "true"},
                                  {"ssh-user", "'git'"},
                                  {"persist-credentials", "true"},
                                  {"path"},
                                  {"clean", "true"},
                                  {"filter"},
                                  {"sparse-checkout", "", default_only},
                                  {"sparse-checkout-cone-mode", "true"},
                                  {"fetch-depth", "1"},
                                  {"fetch-tags", "false"},
                                  {"show-progress", "true"},
                                  {"lfs", "false", default_only},
                                  {"submodules", "false", default_only},
                                  {"set-safe-directory", "true"},
                                  {"github-server-url"}},
                                 [](const RunningStep&, const StringMap&) { return std::string(); },
                                 run_checkout};
  return kCheckout;
}

}  // namespace stoker::worker
