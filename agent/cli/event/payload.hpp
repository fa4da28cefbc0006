#pragma once

#include "agent/cli/event/prediction.hpp"

namespace stoker::cli {

// `github.event`, as far as git can tell it, for the rest of that context.
Object make_payload(const Object& github, const Prediction& prediction);

// Zeros stand for no commit.
std::string id_or_zeros(const std::string& id, const Prediction& prediction);

}  // namespace stoker::cli
