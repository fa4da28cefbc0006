#include "agent/queue/gitea/task_plan.hpp"

#include <algorithm>

#include "agent/queue/gitea/protocol.hpp"
#include "agent/queue/gitea/task_job.hpp"

namespace stoker::queue::gitea {
namespace {

using workflow::WorkflowFile;

std::string file_name_of(const Value& task) {
  return task["context"]["workflow"].to_string();
}

// The server rewrites the workflow, so a line of the payload is not the line of any file.
void forget_positions(Template& node) {
  node.position = {};
  for (auto& child : node.children) forget_positions(child);
}

void forget_positions(Job& job) {
  for (auto* list : {&job.environment, &job.run_defaults}) {
    for (auto& node : *list) forget_positions(node);
  }
  for (auto* node : {&job.outputs, &job.container, &job.services}) forget_positions(*node);
  for (auto& step : job.steps) {
    for (auto* node : {&step.name, &step.condition, &step.environment, &step.continue_on_error,
                       &step.timeout_minutes, &step.script, &step.working_directory, &step.inputs})
      forget_positions(*node);
  }
}

// An empty image means no container, so a job's own may come to nothing.
void use_image_by_default(Job& job, const std::string& image) {
  if (image.empty()) return;
  auto* own = &job.container;
  for (std::size_t i = 0; own->kind == Template::Kind::mapping && i < own->children.size();
       i += 2) {
    if (own->children[i].text() == "image") own = &own->children[i + 1];
  }
  if (own->kind == Template::Kind::expression) {
    own->value = concat("(", own->value.to_string(), ") || '", replace_all(image, "'", "''"), "'");
  } else if (own->kind != Template::Kind::mapping && own->text().empty()) {
    *own = Template::literal(image);
  }
}

}  // namespace

TaskPlan::TaskPlan(Value task, const Registration& runner, const Called& called)
    : task_(std::move(task)), runner_(runner) {
  if (const auto begun = begin(called); !begun) unplanned_ = begun.error();
}

std::string TaskPlan::missing_workflow(const Value& task, const std::vector<WorkflowFile>& called) {
  const auto payload = read_payload(task);
  if (!payload) return {};
  std::string missing;
  const auto loader = [&](const std::string& reference) -> Result<std::optional<WorkflowFile>> {
    const auto found = std::ranges::find(called, reference, &WorkflowFile::reference);
    if (found != called.end()) return std::optional(*found);
    missing = reference;
    return input_error("it is missing");
  };
  // Any other error shows again when the task is planned.
  static_cast<void>(
      workflow::WorkflowSet::load({file_name_of(task), "", payload->workflow}, loader));
  return missing;
}

Result<> TaskPlan::begin(const Called& called) {
  STOKER_LET(payload, read_payload(task_));
  payload_ = std::move(payload);
  STOKER_TRY(called);
  workflow::Submission submission{.files = {{file_name_of(task_), "", payload_.workflow}},
                                  .github = context_of(task_, runner_),
                                  .inputs = payload_.inputs,
                                  .variables = strings_in(task_["vars"]),
                                  .secrets = strings_in(task_["secrets"])};
  submission.files.insert(submission.files.end(), called->begin(), called->end());
  STOKER_LET(planner, workflow::Planner::create(std::move(submission), ""));
  planner_ = std::move(planner);
  for (const auto& [id, need] : task_["needs"].members())
    progress_.jobs[id] = {conclusion_in(need["result"]), "", strings_in(need["outputs"])};
  return success();
}

// Verdicts are recorded only in their turn, so that each has its line in the log.
void TaskPlan::advance() {
  while (true) {
    auto changes = planner_->advance(progress_);
    if (changes.conclusion) {
      const auto& own = changes.outcomes.get(payload_.job_id);
      result_.conclusion = conclusion_named(own["result"].to_string());
      result_.outputs = strings_in(own["outputs"]);
    }
    if (changes.empty()) return;
    for (auto& job : std::exchange(changes.jobs, {})) {
      progress_.jobs[job.key].reset();
      std::erase_if(due_, [&](const auto& earlier) { return earlier.key == job.key; });
      if (!job.held || job.verdict) due_.push_back(std::move(job));
    }
    workflow::record_unopposed(changes, progress_);
  }
}

std::optional<TaskPlan::Part> TaskPlan::next() {
  if (const auto error = std::exchange(unplanned_, std::nullopt))
    return Part{.job = refusal(task_["context"]["job"].to_string(), *error)};
  if (planner_) advance();
  if (due_.empty()) return std::nullopt;
  const auto planned = std::move(due_.front());
  due_.pop_front();

  const auto& name = planned.instance.name;
  Part part{.key = planned.key, .heading = planned.instance.is_called ? concat("Job ", name) : ""};
  if (planned.verdict && !planned.error) {
    part.heading = concat("Job ", name, " is ", name_of(planned.verdict->conclusion), ". ",
                          planned.verdict->reason);
    progress_.jobs[planned.key] = planned.verdict;
    return part;
  }
  auto job = planned.error ? *planned.error : build(planned);
  part.job = job ? std::move(*job) : refusal(name, job.error());
  return part;
}

void TaskPlan::record(const std::string& key, const JobResult& result) {
  progress_.jobs[key] = result;
  if (result_.reason.empty()) result_.reason = result.reason;
}

JobResult TaskPlan::result() const {
  auto result = result_;
  if (result.conclusion == Conclusion::success) result.reason.clear();
  return result;
}

Result<Job> TaskPlan::build(const workflow::PlannedJob& planned) const {
  STOKER_LET(job, planner_->build(planned.key));
  STOKER_LET(runs_on,
             planned.instance.definition->body["runs-on"].evaluate({job.contexts.members()}));
  STOKER_LET(image, image_for(runs_on, task_, runner_));
  use_image_by_default(job, image);
  connect_to_server(job, task_, runner_);
  if (planned.instance.is_called) return std::move(job);
  forget_positions(job);
  for (std::size_t i = 0; i < job.steps.size(); ++i) job.steps[i].key = concat(i);
  return std::move(job);
}

// It goes through a worker like any job, so that the reason is masked.
Job TaskPlan::refusal(std::string name, const Error& error) const {
  auto shown = error;
  if (error.file == file_name_of(task_)) shown.position = {};
  Job job{.name = std::move(name),
          .contexts = Object{{"github", context_of(task_, runner_)}},
          .secrets = strings_in(task_["secrets"]),
          .refusal = concat("stoker cannot run this job: ", shown.one_line())};
  connect_to_server(job, task_, runner_);
  return job;
}

}  // namespace stoker::queue::gitea
