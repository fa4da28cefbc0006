#pragma once

#include "agent/workflow/workflow.hpp"

// The inputs and secrets that a workflow is called or dispatched with.
namespace stoker::workflow {

// What can be checked before anything is evaluated. Positions are in the caller's file.
Result<> check_arguments(const JobDefinition& caller, const Workflow& called);

// Whether text is taken for a number or boolean if it reads as one. A command line has only text.
enum class Typing : std::uint8_t { loose, strict };
Typing typing_of_calls(Dialect dialect);

// The `inputs` context: every input of `declared`, in its order and with its type. Defaults are
// evaluated in `scope`.
Result<Value> resolve_inputs(const Template& declared, const Object& given,
                             const expression::Scope& scope, Typing typing);

}  // namespace stoker::workflow
