#include "agent/worker/step/evaluator.hpp"

#include "agent/worker/step/hash_files.hpp"
#include "common/async/off_loop.hpp"

namespace stoker::worker {

Evaluator::Evaluator(expression::Scope scope, Path workspace, const StopToken& stop)
    : scope_(std::move(scope)), workspace_(std::move(workspace)), stop_(stop) {
  scope_.hash_files = [this](const Strings& arguments) -> Result<std::string> {
    if (const auto known = hashes_.find(arguments); known != hashes_.end()) return known->second;
    missing_ = arguments;
    return internal_error("the hash is not known yet");
  };
}

template <class T>
Task<Result<T>> Evaluator::with_hashes(std::function<Result<T>()> evaluate) {
  auto result = evaluate();
  while (missing_) {
    const auto arguments = *missing_;
    missing_.reset();
    auto hash = co_await off_loop([&] { return hash_files(workspace_, arguments, stop_); });
    hashes_.emplace(arguments, std::move(hash));
    result = evaluate();
  }
  co_return result;
}

Task<Result<Value>> Evaluator::value(const Template& written) {
  return with_hashes<Value>([this, &written] { return written.evaluate(scope_); });
}

Task<Result<Value>> Evaluator::value_as(const Template& written, Value::Kind wanted,
                                        Value otherwise) {
  return with_hashes<Value>([this, &written, wanted, usual = std::move(otherwise)] {
    return written.evaluate_as(wanted, usual, scope_);
  });
}

Task<Result<std::string>> Evaluator::text(const Template& written) {
  return with_hashes<std::string>([this, &written] { return written.evaluate_string(scope_); });
}

Task<Result<StringMap>> Evaluator::strings(const Template& written) {
  return with_hashes<StringMap>([this, &written] { return written.evaluate_strings(scope_); });
}

}  // namespace stoker::worker
