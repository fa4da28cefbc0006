#pragma once

#include <optional>

#include "agent/fetch/tools/version_spec.hpp"

// The releases of the real actions that the built-in ones stand for. Actions are named as a Builtin
// names them.
namespace stoker::worker {

// `ref` is a release's tag, its commit, or a major version such as "v4", which is the newest of it
// that is known. Nothing for any other: a branch, a later release, or one that is too old.
std::optional<fetch::Version> find_release(std::string_view action, std::string_view ref);

// For one that some release has.
bool release_has_input(std::string_view action, const fetch::Version& release,
                       std::string_view input);
// As an expression, if it is not that of the newest release.
std::optional<std::string_view> older_default(std::string_view action,
                                              const fetch::Version& release,
                                              std::string_view input);

}  // namespace stoker::worker
