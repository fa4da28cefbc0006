#pragma once

#include <optional>

#include "agent/job/job.hpp"
#include "agent/workflow/dialect.hpp"

namespace stoker::workflow {

struct ActionInput {
  Template default_value;
  std::optional<std::string> deprecation;
};

// An action.yml.
struct Action {
  enum class Kind : std::uint8_t { node, composite, docker };

  Kind kind = Kind::node;
  OrderedMap<ActionInput> inputs;
  bool takes_any_input = false;

  std::string runtime;  // Such as "node20".
  // Scripts, or for Docker entry points.
  std::string pre;
  std::string main;
  std::string post;
  Template pre_condition;
  Template post_condition;

  std::string image;  // "docker://NAME", or a Dockerfile's path.
  Template arguments;
  Template environment;

  std::vector<Step> steps;
  OrderedMap<Template> outputs;

  [[nodiscard]] bool has_dockerfile() const { return !image.starts_with("docker://"); }
};

// `file` is for messages.
Result<Action> read_action(std::string_view text, std::string_view file,
                           Dialect dialect = Dialect::github);

}  // namespace stoker::workflow
