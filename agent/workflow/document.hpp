#pragma once

#include "agent/expression/template.hpp"
#include "agent/workflow/schema.hpp"

namespace stoker::workflow {

// Reads YAML, checks it and its expressions against `type`, and returns it as a template.
Result<Template> read_document(std::string_view text, const schema::Type& type);

}  // namespace stoker::workflow
