#include "agent/workflow/job_builder.hpp"
#include "agent/job/action_reference.hpp"
#include "agent/job/debug_switch.hpp"

namespace stoker::workflow {

Job build_job(const JobInstance& instance, const Submission& submission) {
  const auto& workflow = instance.owner->workflow;
  const auto& body = instance.definition->body;
  Job job{.name = instance.name,
          .file = workflow.file,
          .environment = {workflow.document["env"], body["env"]},
          .run_defaults = {workflow.document["defaults"]["run"], body["defaults"]["run"]},
          .steps = instance.definition->steps,
          .outputs = body["outputs"],
          .environment_url = body["environment"]["url"],
          .container = body["container"],
          .services = body["services"],
          .timeout = instance.timeout,
          .token = submission.secrets.get("GITHUB_TOKEN"),
          .working_tree = submission.working_tree,
          .private_paths = submission.private_paths,
          .snapshot = submission.snapshot};
  job.holds_on_failure = submission.holds_on_failure;
  job.overrides = submission.overrides;
  if (!job.container && !instance.image.empty()) job.container = Template::literal(instance.image);
  job.merges_run_defaults = job.allows_loose_actions = workflow.dialect == Dialect::gitea;

  auto contexts = instance.contexts.members();
  auto github = contexts.get("github").members();
  github.set("job", instance.definition->id);
  if (instance.is_called) {
    const auto& origin = instance.owner->origin;
    const bool is_local = origin.commit.empty();
    if (auto enclosing = parse_action_reference(origin.reference); enclosing && !is_local) {
      enclosing->ref = origin.commit;
      resolve_own_repository(job.steps, *enclosing);
    }
    job.called_workflow = {is_local ? concat(github.get("repository").to_string(), "/",
                                             workflow.file, "@", github.get("ref").to_string())
                                    : origin.reference,
                           is_local ? github.get("sha").to_string() : origin.commit};
  }
  contexts.set("github", std::move(github));
  job.contexts = std::move(contexts);

  for (const auto& [name, value] : instance.secrets.members())
    job.secrets.set(name, value.to_string());
  // A called workflow may be handed a secret in an input, or inside a longer text.
  for (const auto& [name, value] : submission.secrets) {
    if (!is_debug_switch(name) && job.secrets.get(name) != value) job.masks.push_back(value);
  }
  const auto* debug = submission.secrets.find(kStepDebugSwitch);
  job.debug = equals_ignoring_case(
      debug != nullptr ? *debug : submission.variables.get(kStepDebugSwitch), "true");
  return job;
}

}  // namespace stoker::workflow
