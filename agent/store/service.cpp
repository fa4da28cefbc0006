#include "agent/store/service.hpp"

#include <map>

#include "agent/store/call.hpp"
#include "common/crypto/crypto.hpp"
#include "common/log.hpp"
#include "platform/system.hpp"

namespace stoker::store {
namespace {

constexpr std::string_view kBearer = "Bearer ";

bool is_link(const Strings& path) {
  return path.size() == 3 && path.front() == kLinkRoot;
}

Reply route(const Call& call) {
  const auto& path = call.target.segments;
  if (is_link(path)) co_return co_await serve_content(call);
  const auto service = path.size() < 3 ? "" : concat(path[0], "/", path[1]);
  if (service == "twirp/github.actions.results.api.v1.ArtifactService")
    co_return co_await serve_artifacts(call, path[2]);
  if (service == "twirp/github.actions.results.api.v1.CacheService")
    co_return co_await serve_caches(call, path[2]);
  if (service == "_apis/artifactcache") co_return co_await serve_rest_caches(call);
  if (service == "_apis/pipelines")
    co_return input_error("artifact actions before v4 are not supported", "Use v4 or later.");
  co_return json_refusal(http::kNotFound, "there is no such route");
}

}  // namespace

class Service::Listener final : public http::Handler {
 public:
  Listener(const Options& options, Keyring keyring)
      : keyring_(std::move(keyring)),
        storage_(options.folder, options.limits,
                 LiveRuns(options.folder,
                          options.survives_restart ? LiveRuns::Process::daemon
                                                   : LiveRuns::Process::other,
                          options.queued_runs)) {}

  Result<> listen(EventLoop& loop, const std::string& host) {
    http::Server::Address address{host, keyring_.port(), !platform::system().is_windows()};
    auto server = http::Server::listen(loop, address, *this);
    if (!server && std::exchange(address.port, 0) != 0) {
      log::warn(concat(server.error().message, ". Taking another port. Jobs that were already ",
                       "running cannot reach their artifacts and caches."));
      server = http::Server::listen(loop, address, *this);
    }
    if (!server) return server.error();
    server_ = std::move(*server);
    url_ = concat(http::Url{.scheme = "http", .host = host, .port = server_->port()}.origin(), "/");
    log::info(concat("Artifacts and caches: ", url_));
    return success();
  }

  void admit(const Grant& grant, Job& job, const Path& job_folder) {
    const auto& pass =
        keyring_.issue(grant, server_->port(), job.action_variables.get("ACTIONS_RUNTIME_TOKEN"));
    job.masks.push_back(pass.token);
    job.action_variables.set("ACTIONS_RUNTIME_TOKEN", pass.token);
    job.action_variables.set("ACTIONS_CACHE_URL", url_);
    if (!grant.artifacts) return;
    secrets_[grant.job] = JobSecrets(job, job_folder);
    job.action_variables.set_all({{"ACTIONS_RUNTIME_URL", url_},
                                  {"ACTIONS_RESULTS_URL", url_},
                                  {"ACTIONS_CACHE_SERVICE_V2", "True"}});
  }

  Task<Result<>> save() { return keyring_.save(); }

  Task<Result<>> dismiss(std::string job) {
    const auto* pass = keyring_.of_job(job);
    if (pass == nullptr) co_return success();
    const auto owner = pass->grant.owner();
    keyring_.withdraw(job);
    secrets_.erase(job);
    const auto saved = co_await keyring_.save();
    STOKER_CO_TRY(co_await storage_.abandon_uploads_of(owner));
    co_return saved;
  }

  Task<> stop() { return server_->stop(); }

  Task<http::Response> handle(const http::Request& request, http::Caller& caller) override {
    auto response = co_await answer(request, caller);
    if (request.method == "HEAD") response.body.clear();
    co_return response;
  }

 private:
  Task<http::Response> answer(const http::Request& request, http::Caller& caller) {
    auto target = http::Target::parse(request.target);
    const auto refuse = is_link(target.segments) ? content_refusal : json_refusal;
    const auto* pass = pass_for(request, target);
    if (pass == nullptr)
      co_return refuse(http::kUnauthorized, "the token is wrong, or its job has ended");
    Call call{request, caller, std::move(target), *pass, storage_};
    if (const auto found = secrets_.find(pass->grant.job); found != secrets_.end())
      call.secrets = found->second;
    auto response = co_await route(call);
    if (response) co_return std::move(*response);
    const auto message = response.error().one_line();
    if (response.error().fault == Fault::input) co_return refuse(http::kBadRequest, message);
    log::error(concat("Cannot serve ", call.grant().job, ": ", message));
    co_return refuse(http::kInternalError, message);
  }

  [[nodiscard]] const Pass* pass_for(const http::Request& request,
                                     const http::Target& target) const {
    if (is_link(target.segments)) {
      const auto* pass = keyring_.of_job(target.segments[1]);
      return pass != nullptr && secrets_equal(target.query.get("sig"), pass->signature) ? pass
                                                                                        : nullptr;
    }
    const std::string_view given = request.headers.get("Authorization");
    return given.starts_with(kBearer) ? keyring_.with_token(given.substr(kBearer.size())) : nullptr;
  }

  Keyring keyring_;
  std::map<std::string, JobSecrets> secrets_;  // By job.
  Storage storage_;
  std::unique_ptr<http::Server> server_;
  std::string url_;
};

Service::Service(EventLoop& loop, Options options) : loop_(loop), options_(std::move(options)) {}
Service::~Service() = default;

Result<> Service::admit(const Grant& grant, Job& job, const Path& job_folder) {
  if (!listener_) {
    STOKER_LET(keyring,
               Keyring::open(options_.survives_restart ? options_.folder / "keyring" : Path()));
    auto listener = std::make_unique<Listener>(options_, std::move(keyring));
    STOKER_TRY(listener->listen(loop_, options_.host));
    listener_ = std::move(listener);
  }
  listener_->admit(grant, job, job_folder);
  return success();
}

Task<> Service::save_tokens() {
  if (!listener_) co_return;
  const auto saved = co_await listener_->save();
  if (!saved)
    log::warn(
        saved.error().during("Jobs will lose their artifacts and caches at a restart").one_line());
}

Task<> Service::dismiss(std::string job) {
  if (!listener_) co_return;
  const auto dismissed = co_await listener_->dismiss(job);
  if (!dismissed)
    log::warn(dismissed.error().during(concat("Cannot tidy up after ", job)).one_line());
}

Task<> Service::stop() {
  if (listener_) co_await listener_->stop();
}

}  // namespace stoker::store
