#include "agent/workflow/run/skipping.hpp"

#include <algorithm>

namespace stoker::workflow {
namespace {

std::string processor_in(const std::string& label) {
  static const StringMap kProcessors{{"x64", "X64"},
                                     {"amd64", "X64"},
                                     {"x86", "X86"},
                                     {"i386", "X86"},
                                     {"i686", "X86"},
                                     {"arm64", "ARM64"},
                                     {"aarch64", "ARM64"},
                                     {"arm32", "ARM"},
                                     {"armv7", "ARM"},
                                     {"armhf", "ARM"},
                                     {"s390x", "s390x"},
                                     {"ppc64le", "ppc64le"},
                                     {"riscv64", "riscv64"},
                                     {"riscv", "riscv64"},
                                     {"loongarch64", "loongarch64"},
                                     // As in GitHub's own ubuntu-24.04-arm.
                                     {"arm", "ARM64"}};
  // Alone it is the label that a 32-bit runner registers with.
  if (equals_ignoring_case(label, "arm")) return "ARM";
  auto words = to_lower(label);
  std::ranges::replace_if(words, [](char c) { return !is_letter(c) && !is_digit(c); }, ' ');
  words = replace_all(words, "x86 64", "x64");
  for (const auto word : split(words, ' ')) {
    if (const auto* processor = kProcessors.find(word)) return *processor;
  }
  return {};
}

}  // namespace

std::string processor_named_by(const Strings& labels) {
  std::string named;
  for (const auto& label : labels) {
    // Beside "arm64", "arm" only names the family.
    if (named.empty() || named == "ARM") {
      if (auto processor = processor_in(label); !processor.empty()) named = std::move(processor);
    }
  }
  return named;
}

std::string reason_to_skip(const PlannedJob& job, const Submission& submission) {
  const auto& instance = job.instance;
  const auto& own = submission.processor;
  if (!own.empty() && instance.image.empty()) {
    const auto wanted = processor_named_by(instance.labels);
    if (!wanted.empty() && wanted != own)
      return concat("It runs on ", wanted, ", and this machine's processor is ", own, ".");
  }
  const auto& written = instance.definition->body["environment"];
  if (!submission.skips_deployments || !written || submission.choice.names(job.id)) return {};
  const auto& named = written.kind == Template::Kind::mapping ? written["name"] : written;
  const auto name = named.evaluate_string({instance.contexts.members()});
  // An expression may choose no environment at all.
  if (name && name->empty()) return {};
  return concat("It deploys to the environment \"", name ? *name : named.display(),
                "\". Name it with --job ", job.id, " to run it.");
}

}  // namespace stoker::workflow
