#pragma once

#include <optional>

#include "agent/job/job.hpp"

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

  std::string runtime;  // Such as "node20".
  std::string pre;
  std::string main;
  std::string post;
  Template pre_condition;
  Template post_condition;

  std::vector<Step> steps;
  OrderedMap<Template> outputs;
};

// `file` is for messages.
Result<Action> read_action(std::string_view text, std::string_view file);

}  // namespace stoker::workflow
