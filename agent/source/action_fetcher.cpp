#include "agent/source/action_fetcher.hpp"

#include "agent/job/token_login.hpp"
#include "agent/job/wire.hpp"
#include "agent/source/archive.hpp"
#include "agent/source/git.hpp"
#include "common/crypto.hpp"
#include "platform/files.hpp"

namespace stoker::source {
namespace {

using namespace std::chrono_literals;

constexpr Duration kPatience = 3min;

Value request_for(const std::vector<ActionReference>& actions, const ActionService& service) {
  Array wanted;
  for (const auto& action : actions)
    wanted.emplace_back(
        Object{{"action", action.repository}, {"version", action.ref}, {"path", action.path}});
  Object request{{"actions", std::move(wanted)}};
  if (!service.dependencies.empty())
    request.set("actions_dependencies",
                Array(service.dependencies.begin(), service.dependencies.end()));
  return request;
}

}  // namespace

Task<Result<std::vector<ResolvedAction>>> ActionFetcher::resolve(
    const std::vector<ActionReference>& actions) {
  const auto& service = job_.action_service.value();
  auto call = wire::call("POST", service.url, service.token, request_for(actions, service));
  call.abort = &abort_;
  const http::Patience patience{after(kPatience)};
  const auto reply = co_await client_.send_patiently(call, patience);
  const auto body = wire::body_of(reply);
  Strings refusals;
  for (const auto& [name, error] : body["errors"].members())
    refusals.push_back(error["message"].to_string());
  if (!refusals.empty()) co_return input_error(join(refusals, ". "));
  if (!reply || !reply->ok())
    co_return wire::failure_of(reply).during("Cannot resolve the job's actions");

  std::vector<ResolvedAction> resolved;
  for (const auto& action : actions) {
    const auto key = concat(action.repository, "@", action.ref);
    const auto& answer = body["actions"][key];
    const auto own_token = answer["authentication"]["token"].to_string();
    resolved.push_back({action.repository, answer["resolved_sha"].to_string(),
                        answer["tar_url"].to_string(), own_token.empty() ? job_.token : own_token});
    if (!is_commit_id(resolved.back().commit))
      co_return server_error(concat("The server gave no commit for the action ", key));
  }
  co_return resolved;
}

Task<Result<>> ActionFetcher::unpack(const ResolvedAction& action, const Path& into) {
  const auto kept = cache_ / to_lower(action.repository) / concat(action.commit, ".tar.gz");
  if (platform::is_file(kept) && unpack_repository(kept, into)) co_return success();

  // Another slot may be fetching the same. Only an archive that has unpacked is kept.
  const auto draft = Path(kept).concat(concat(".", random_hex(4)));
  STOKER_CO_TRY(platform::remove_tree(into));
  STOKER_CO_TRY(platform::make_directory(kept.parent_path()));
  auto done = co_await download(action, draft);
  if (done) done = unpack_repository(draft, into);
  if (!done || !platform::rename(draft, kept)) static_cast<void>(platform::remove_tree(draft));
  co_return done;
}

Task<Result<>> ActionFetcher::download(const ResolvedAction& action, const Path& file) {
  Result<platform::File> output = machine_error("the download has not begun");
  const auto authorization = job_.action_service.value().archives_take_bearer
                                 ? concat("Bearer ", action.token)
                                 : concat("Basic ", basic_login_for(action.token));
  const http::Call call{.method = "GET",
                        .url = action.archive_url,
                        .headers = {{"Authorization", authorization}},
                        .abort = &abort_,
                        .sink = [&](std::string_view bytes) {
                          return output ? output->write(bytes) : output.error();
                        }};
  const http::Patience patience{.until = after(kPatience), .before_each_try = [&] {
                                  output =
                                      platform::File::open(file, platform::File::Mode::overwrite);
                                }};
  const auto reply = co_await client_.send_patiently(call, patience);
  co_return reply && reply->ok() ? success() : wire::failure_of(reply);
}

}  // namespace stoker::source
