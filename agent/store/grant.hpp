#pragma once

#include "agent/expression/value.hpp"

namespace stoker::store {

// All that a job's token opens.
struct Grant {
  std::string job;  // Unique among the jobs of one service, and the same after a restart.
  std::string repository;
  std::string run_key;  // Never comes again, as a run's number may.
  std::string run_id;   // For people.
  // The refs whose caches it reads, in this order. It writes only those of the first.
  Strings cache_refs;
  bool artifacts = true;  // False if the job's server has its own.

  // With the refs that GitHub would give a job of this `github` context.
  static Grant for_job(std::string job, std::string run_key, const Value& github);

  // Unique among all processes that share a store.
  [[nodiscard]] std::string owner() const { return concat(run_key, "/", job); }
};

}  // namespace stoker::store
