#pragma once

#include "agent/job/job.hpp"
#include "common/result.hpp"

// What acquirejob answers.
namespace stoker::queue::github {

// All that it takes to report on a job, even on one that cannot be run.
struct JobAddress {
  std::string job_id;
  std::string plan_id;
  std::string billing_owner;
  std::string token;
  std::string run_url;
  std::string results_url;  // Either may be empty.
  std::string feed_url;
  bool has_id_token = false;
  Strings warnings;  // About what the job asks for and does not get.
};
Result<JobAddress> address_in(const Value& message);

// A message that cannot be decoded gives a job with a refusal.
Job job_in(const Value& message, const JobAddress& address);

}  // namespace stoker::queue::github
