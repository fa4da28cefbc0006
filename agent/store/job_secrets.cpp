#include "agent/store/job_secrets.hpp"

#include "agent/journal/learned_secrets.hpp"

namespace stoker::store {

JobSecrets::JobSecrets(const Job& job, Path job_folder)
    : given_(job.masks), job_folder_(std::move(job_folder)) {
  for (const auto& [name, secret] : job.secrets) given_.push_back(secret);
  given_.push_back(job.token);
}

Result<std::string> JobSecrets::masked(std::string_view name) const {
  journal::Masker masker;
  for (const auto& secret : given_) masker.add(trim(secret));
  if (!job_folder_.empty())
    STOKER_TRY(journal::recall_learned_secrets(journal::JobFolder(job_folder_), masker));
  return masker.mask(name);
}

}  // namespace stoker::store
