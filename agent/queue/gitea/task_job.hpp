#pragma once

#include "agent/job/job.hpp"
#include "agent/queue/gitea/registration.hpp"

// What a task's jobs are given besides their workflow.
namespace stoker::queue::gitea {

// The `github` context. Its addresses are those at which the runner reaches the server.
Value context_of(const Value& task, const Registration& runner);

StringMap strings_in(const Value& object);

// Adds the tokens, the services' addresses and the server's variables.
void connect_to_server(Job& job, const Value& task, const Registration& runner);

// Where a job with these `runs-on` labels runs: in the image, or if that is empty on the host.
Result<std::string> image_for(const Value& runs_on, const Value& task, const Registration& runner);

}  // namespace stoker::queue::gitea
