#include "agent/worker/state/job_contexts.hpp"

#include "agent/job/workflow_identity.hpp"
#include "platform/system.hpp"

namespace stoker::worker {

void JobContexts::set_places(const executor::Places& places) {
  auto github = contexts_.get("github").members();
  github.set("token", order_.job.token);
  github.set("workspace", places.workspace.string());
  github.set("event_path", places.event_file().string());
  contexts_.set("github", std::move(github));

  Object runner{{"os", platform::system().os},
                {"arch", platform::system().architecture},
                {"name", order_.settings.runner_name},
                {"environment", "self-hosted"},
                {"tool_cache", places.tool_cache.string()},
                {"temp", places.temp.string()},
                {"workspace", places.workspace.parent_path().string()}};
  if (order_.job.debug) runner.set("debug", "1");
  contexts_.set("runner", std::move(runner));
  contexts_.set("secrets", Value::from_strings(order_.job.secrets));
  describe(workflow_identity(order_.job));
}

void JobContexts::describe(const Object& members) {
  auto job = contexts_.get("job").members();
  job.set_all(members);
  contexts_.set("job", std::move(job));
}

Object JobContexts::all(const StringMap& environment, Conclusion status) const {
  auto contexts = contexts_;
  auto job = contexts.get("job").members();
  job.set("status", name_of(status));
  contexts.set("job", std::move(job));
  contexts.set("env", Value::from_strings(environment));
  return contexts;
}

Error template_error(const Error& error, std::string_view file) {
  const auto [line, column] = error.position;
  const auto place =
      line == 0 ? std::string() : concat(file, " (Line: ", line, ", Col: ", column, "): ");
  return {.fault = error.fault,
          .message = concat("The template is not valid. ", place, error.message),
          .advice = error.advice};
}

}  // namespace stoker::worker
