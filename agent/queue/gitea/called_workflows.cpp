#include "agent/queue/gitea/called_workflows.hpp"

#include "agent/job/action_reference.hpp"
#include "common/text/unicode.hpp"

namespace stoker::queue::gitea {
namespace {

using namespace std::chrono_literals;
using workflow::WorkflowFile;

constexpr Duration kRetryTime = 3min;

struct Repository {
  http::Client& client;
  StopToken& stop;
  std::string api;
  std::string token;

  Task<Result<std::string>> get(std::string path) {
    const http::RetryPolicy retry_policy{after(kRetryTime)};
    while (true) {
      auto call = wire::call("GET", concat(api, path), token);
      call.stop = &stop;
      const auto reply = co_await client.send_with_retries(call, retry_policy);
      if (reply && reply->ok()) co_return reply->body;
      // With a job's token, Gitea hides even the public repositories that are not the job's own.
      if (http::may_pass(reply) || std::exchange(token, {}).empty())
        co_return wire::failure_of(reply);
    }
  }
};

std::string encoded_path(std::string_view path) {
  Strings segments;
  for (const auto segment : split(path, '/')) {
    if (segment != ".") segments.push_back(http::percent_encode(segment));
  }
  return join(segments, "/");
}

Task<Result<WorkflowFile>> fetch(const RunnerService& service, const Value& context,
                                 const std::string& reference, StopToken& stop) {
  STOKER_CO_LET(wanted, parse_action_reference(reference));
  const bool is_local = wanted.kind == ActionReference::Kind::local;
  const auto& own_url = service.runner().url;
  const bool is_on_own_server = wanted.server.empty() || wanted.server == own_url ||
                                wanted.server + "/" == context["server_url"].to_string();
  Repository repository{service.client(), stop,
                        concat(is_on_own_server ? own_url : wanted.server, "/api/v1/repos/",
                               is_local ? context["repository"].to_string() : wanted.repository),
                        is_on_own_server ? context["token"].to_string() : ""};
  WorkflowFile file{reference};
  if (!is_local) {
    auto query =
        concat("/commits?limit=1&stat=false&files=false&sha=", http::percent_encode(wanted.ref));
    STOKER_CO_LET(listing, co_await repository.get(std::move(query)));
    STOKER_CO_LET(commits, wire::read(listing));
    if (!commits.items().empty()) file.commit = commits.items().front()["sha"].to_string();
    if (file.commit.empty()) co_return server_error(concat("there is no commit for ", wanted.ref));
  }
  auto path = concat("/raw/", encoded_path(wanted.path),
                     "?ref=", is_local ? context["sha"].to_string() : file.commit);
  STOKER_CO_LET(bytes, co_await repository.get(std::move(path)));
  file.text = to_valid_utf8(decode_text(bytes));
  co_return file;
}

}  // namespace

Task<TaskPlan::Called> fetch_called_workflows(const RunnerService& service, const Value& task,
                                              StopToken& stop) {
  std::vector<WorkflowFile> files;
  while (true) {
    const auto reference = TaskPlan::missing_workflow(task, files);
    if (reference.empty()) co_return files;
    auto file = co_await fetch(service, task["context"], reference, stop);
    if (!file) {
      co_return file.error()
          .during(concat("cannot fetch the workflow ", reference))
          .advising(
              "Check its path and ref. One in another repository must be public, on a Gitea or "
              "Forgejo.");
    }
    files.push_back(std::move(*file));
  }
}

}  // namespace stoker::queue::gitea
