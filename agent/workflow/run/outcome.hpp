#pragma once

#include "agent/expression/evaluator.hpp"
#include "agent/job/result.hpp"

namespace stoker::workflow {

// How a row, a job with all its rows, or a whole workflow has ended.
struct Outcome {
  Conclusion conclusion = Conclusion::skipped;
  Object outputs;
  // A workflow in it lost its concurrency group. That cancels the run, whatever failed afterwards.
  bool superseded = false;

  static Outcome of(const JobResult& result) {
    return {result.conclusion, Value::from_strings(result.outputs).members()};
  }

  void add(const Outcome& part) {
    superseded = superseded || part.superseded;
    // Where one part failed, the others were cancelled because of it.
    const bool failed = conclusion == Conclusion::failure || part.conclusion == Conclusion::failure;
    conclusion = failed ? Conclusion::failure : worse_of(conclusion, part.conclusion);
    if (superseded) conclusion = Conclusion::cancelled;
    for (const auto& [name, value] : part.outputs) {
      if (value.truthy() || !outputs.contains(name)) outputs.set(name, value);
    }
  }

  [[nodiscard]] Value as_context() const {
    return Object{{"result", name_of(conclusion)}, {"outputs", outputs}};
  }

  [[nodiscard]] expression::Status as_status() const {
    return {conclusion == Conclusion::success, conclusion == Conclusion::failure,
            conclusion == Conclusion::cancelled};
  }
};

inline expression::Status both(const expression::Status& a, const expression::Status& b) {
  return {a.success && b.success, a.failure || b.failure, a.cancelled || b.cancelled};
}

}  // namespace stoker::workflow
