#pragma once

#include "agent/expression/template.hpp"

// The two encodings in a job's message. In both, a scalar may stand bare.
namespace stoker::queue::github {

// A TemplateToken: YAML whose expressions are not evaluated yet. Null gives an absent template.
Result<Template> template_in(const Value& token);

// PipelineContextData: a context's value.
Result<Value> value_in(const Value& data);

}  // namespace stoker::queue::github
