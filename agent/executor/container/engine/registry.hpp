#pragma once

#include "agent/executor/container/engine/spec.hpp"

// Which registry an image is on, and how to get in.
namespace stoker::executor::containers {

// With its registry, as Docker would complete it. Podman has no default.
std::string qualified(std::string_view image);

// The spec's own login. On github.com, GitHub's registries take the job's token by default.
Login login_for(const Spec& spec, const Value& github);

// The text of a client's file of logins, in the form that both engines read.
std::string login_file(std::string_view image, const Login& login);

// Whether an engine's words about a pull say that another try is of no use.
bool is_final_refusal(std::string_view complaint);

}  // namespace stoker::executor::containers
