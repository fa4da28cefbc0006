#include "agent/daemon/supervisor/admission.hpp"

#include <algorithm>

namespace stoker::daemon {
namespace {

bool is_listed(const std::string& name, const Strings& list) {
  const auto any_of_owner = concat(name.substr(0, name.find('/')), "/*");
  return list.empty() || std::ranges::any_of(list, [&](const std::string& entry) {
           return equals_ignoring_case(entry, name) || equals_ignoring_case(entry, any_of_owner);
         });
}

}  // namespace

std::string objection_to(const Job& job, const settings::AdmissionSettings& settings) {
  const auto repository = job.contexts["github"]["repository"].to_string();
  const auto event = job.contexts["github"]["event_name"].to_string();
  if (!is_listed(repository, settings.allowed_repositories))
    return concat("This runner takes no jobs of ", repository,
                  ". Its setting allowed_repositories lists those that it does.");
  if (!is_listed(event, settings.allowed_events))
    return concat("This runner takes no jobs for the event ", event,
                  ". Its setting allowed_events lists those that it does.");
  return {};
}

}  // namespace stoker::daemon
