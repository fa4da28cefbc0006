#pragma once

#include <map>

#include "agent/expression/template.hpp"
#include "common/async/stop_token.hpp"
#include "platform/path.hpp"

namespace stoker::worker {

// Evaluates a step's templates, with hashFiles off the loop. The language cannot wait, so a
// template that asks for a hash is broken off, and evaluated again once that is known.
class Evaluator {
 public:
  Evaluator(expression::Scope scope, Path workspace, const StopToken& stop);
  Evaluator(const Evaluator&) = delete;
  Evaluator& operator=(const Evaluator&) = delete;
  ~Evaluator() = default;

  Object& contexts() { return scope_.contexts; }

  // As the Template's own.
  Task<Result<Value>> value(const Template& written);
  Task<Result<Value>> value_as(const Template& written, Value::Kind wanted, Value otherwise);
  Task<Result<std::string>> text(const Template& written);
  Task<Result<StringMap>> strings(const Template& written);

 private:
  template <class T>
  Task<Result<T>> with_hashes(std::function<Result<T>()> evaluate);

  expression::Scope scope_;
  Path workspace_;
  const StopToken& stop_;
  std::map<Strings, Result<std::string>> hashes_;  // By the arguments.
  std::optional<Strings> missing_;
};

}  // namespace stoker::worker
