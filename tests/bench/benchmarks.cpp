// What every line of output, and every step, has to pass.
#include <benchmark/benchmark.h>

#include "agent/expression/evaluator.hpp"
#include "agent/journal/line_splitter.hpp"
#include "common/crypto/crypto.hpp"

namespace stoker {
namespace {

const std::string& test_output() {
  static const auto kText = [] {
    std::string text;
    for (int i = 0; text.size() < 1'000'000; ++i)
      text +=
          concat("tests/test_boiler.py::TestPressure::test_valve[case-", i, "] PASSED [ 42%]\n");
    return text;
  }();
  return kText;
}

void count_bytes(benchmark::State& state) {
  state.SetBytesProcessed(state.iterations() * std::ssize(test_output()));
}

void split_lines_of_output(benchmark::State& state) {
  journal::LineSplitter splitter;
  while (state.KeepRunning())
    splitter.feed(test_output(), [](journal::Line line) { benchmark::DoNotOptimize(line); });
  count_bytes(state);
}
BENCHMARK(split_lines_of_output);

// The argument is the number of secrets.
void mask_lines(benchmark::State& state) {
  journal::Masker masker;
  for (std::int64_t i = 0; i < state.range(); ++i) masker.add(sha256_hex(concat(i)).substr(0, 32));
  const auto lines = split_lines(test_output());
  std::string out;
  while (state.KeepRunning()) {
    out.clear();
    for (const auto line : lines) masker.append_masked(out, line, line.size(), 0);
    benchmark::DoNotOptimize(out);
  }
  count_bytes(state);
}
BENCHMARK(mask_lines)->Arg(0)->Arg(50)->Arg(1000);

void evaluate_condition(benchmark::State& state) {
  const expression::Scope scope{
      {{"github", Object{{"ref", "refs/heads/main"}, {"event_name", "push"}}}},
      nullptr,
      expression::Status()};
  while (state.KeepRunning()) {
    auto value = expression::evaluate(
        "success() && github.event_name == 'push' && !startsWith(github.ref, 'refs/tags/')", scope);
    benchmark::DoNotOptimize(value);
  }
}
BENCHMARK(evaluate_condition);

}  // namespace
}  // namespace stoker
