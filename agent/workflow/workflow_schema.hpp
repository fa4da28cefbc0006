#pragma once

#include "agent/workflow/dialect.hpp"
#include "agent/workflow/schema.hpp"

namespace stoker::workflow {

schema::Type workflow_schema(Dialect dialect);
Strings event_names();
expression::Vocabulary job_condition_vocabulary();

}  // namespace stoker::workflow
