#include "agent/worker/hold/workflow_file.hpp"

#include "common/text/unicode.hpp"
#include "common/yaml.hpp"
#include "platform/files.hpp"

namespace stoker::worker {
namespace {

constexpr const char* kReadWorkflow = "hold.read_workflow";

// Job::file may be as it was typed, in a folder that is not known here.
std::optional<Path> place_of_workflow(const Job& job) {
  if (job.working_tree.empty() || !job.holds_on_failure) return std::nullopt;
  if (Path(job.file).is_absolute()) return job.file;
  const auto& github = job.contexts["github"];
  const auto& called = job.called_workflow;
  if (called && called->commit != github["sha"].to_string()) return std::nullopt;
  const auto reference = called ? called->reference : github["workflow_ref"].to_string();
  const auto start = github["repository"].to_string() + "/";
  if (!reference.starts_with(start)) return std::nullopt;
  const auto path = reference.substr(start.size());
  return Path(job.working_tree) / path.substr(0, path.rfind('@'));
}

// Null if there is none.
Task<Result<Value>> read_own_workflow(const Job& job) {
  const auto file = place_of_workflow(job);
  if (!file || !platform::is_file(*file)) co_return Value();
  STOKER_CO_LET(bytes, platform::read_file(*file, yaml::kLargestDocument));
  co_return Value(decode_text(bytes));
}

}  // namespace

Task<Result<std::optional<std::string>>> workflow_as_it_is_now(const Job& job, Gateway* gateway,
                                                               StopToken& stop) {
  const Value nothing;
  auto reading = gateway != nullptr ? gateway->call(kReadWorkflow, nothing, nullptr, stop)
                                    : read_own_workflow(job);
  STOKER_CO_LET(text, co_await std::move(reading));
  if (text.is(Value::Kind::null)) co_return std::optional<std::string>();
  co_return std::optional(text.to_string());
}

Gateway::Services workflow_file_services(const Job& job) {
  Gateway::Services services;
  services[kReadWorkflow] = [&job](const Value&, const Gateway::Progress&, StopToken&) {
    return read_own_workflow(job);
  };
  return services;
}

}  // namespace stoker::worker
