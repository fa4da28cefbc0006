#include "tests/fuzz/targets.hpp"

#include <cstdlib>
#include <utility>

#include "agent/diagnosis/log_scanner.hpp"
#include "agent/expression/json_text.hpp"
#include "agent/journal/event.hpp"
#include "agent/journal/line_splitter.hpp"
#include "agent/queue/gitea/payload.hpp"
#include "agent/queue/github/job_message.hpp"
#include "agent/wire/wire.hpp"
#include "agent/worker/output/workflow_command.hpp"
#include "agent/worker/step/pairs.hpp"
#include "agent/workflow/action.hpp"
#include "agent/workflow/workflow.hpp"
#include "common/archive_reader.hpp"
#include "common/http/url.hpp"

namespace stoker::testing {
namespace {

void require(bool holds) {
  if (!holds) std::abort();
}

const expression::Scope& scope() {
  static const expression::Scope kScope{
      {{"github", Object{{"ref", "main"}, {"list", Array{1.0, "two", Object{{"a", true}}}}}}},
      nullptr,
      expression::Status()};
  return kScope;
}

void expressions(std::string_view input) {
  if (const auto value = expression::evaluate(input, scope()))
    require(!expression::to_json_text(*value).empty());
  static_cast<void>(expression::from_json_text(input));
}

void templates(std::string_view input) {
  if (const auto placeholders = expression::find_placeholders(input))
    static_cast<void>(expression::make_template(input, *placeholders).evaluate(scope()));
  if (const auto workflow = workflow::read_workflow(std::string(input), "ci.yml"); !workflow)
    require(!workflow.error().report().empty());
  static_cast<void>(workflow::read_action(input, "action.yml"));
}

void commands(std::string_view input) {
  using worker::WorkflowCommand;
  for (const auto& command :
       {WorkflowCommand::current_form_in(input), WorkflowCommand::legacy_form_in(input)}) {
    if (!command) continue;
    require(find_invalid_utf8(command->data()) == std::string_view::npos);
    for (const auto& [name, value] : command->properties())
      require(find_invalid_utf8(value) == std::string_view::npos);
  }
}

void env_files(std::string_view input) {
  for (const bool strips_cr : {false, true}) {
    static_cast<void>(
        worker::read_pairs(input, strips_cr, [&](std::string_view name, std::string_view value) {
          require(contains(input, name) && !contains(name, "\n") &&
                  std::string(value).size() <= input.size());
        }));
  }
}

void job_messages(std::string_view input) {
  const auto message = wire::read(input);
  if (!message) return;
  if (const auto address = queue::github::address_in(*message))
    queue::github::job_in(*message, *address);
  static_cast<void>(queue::gitea::read_payload(*message));
}

void journals(std::string_view input) {
  journal::Masker masker;
  masker.add(input.substr(0, input.find(' ')).substr(0, 40));
  diagnosis::LogScanner scanner(*diagnosis::read_rules("", ""));
  journal::LineSplitter splitter;
  splitter.feed(input, [&](const journal::Line& line) {
    if (const auto event = journal::decode_event(line.text))
      require(journal::decode_event(encode(*event)).has_value());
    scanner.feed(masker.mask(to_valid_utf8(line.text)));
  });
  if (const auto found = scanner.finish()) require(!diagnosis::describe(*found).empty());
}

void read_through(Result<ArchiveReader> reader) {
  const auto drop = [](std::string_view bytes) {
    require(std::string(bytes).size() == bytes.size());
    return success();
  };
  while (reader) {
    const auto entry = reader->next();
    if (!entry || !*entry || !reader->read(drop)) return;
  }
}

void archives(std::string_view input) {
  auto rest = input;
  read_through(ArchiveReader::open_tar(
      [&]() -> Result<std::string_view> { return std::exchange(rest, {}); }));
  read_through(ArchiveReader::open_zip(
      [&](std::uint64_t offset, std::span<char> room) -> Result<std::size_t> {
        return input.copy(room.data(), room.size(), offset);
      },
      input.size()));
}

void addresses(std::string_view input) {
  if (const auto url = http::Url::parse(input)) {
    require(url->target.starts_with('/') &&
            url->origin().find_first_of("\r\n") == std::string::npos);
    static_cast<void>(url->follow(input.substr(input.size() / 2)));
  }
  require(http::percent_decode(http::percent_encode(input)) == input);
  http::Target::parse(input);
}

}  // namespace

const std::map<std::string_view, FuzzTarget>& fuzz_targets() {
  static const std::map<std::string_view, FuzzTarget> kTargets{
      {"expressions", expressions}, {"templates", templates},       {"commands", commands},
      {"env_files", env_files},     {"job_messages", job_messages}, {"journals", journals},
      {"archives", archives},       {"addresses", addresses}};
  return kTargets;
}

}  // namespace stoker::testing

// libFuzzer's entry. `./dev fuzz` names the target.
// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  const char* name = std::getenv("FUZZ_TARGET");
  static const auto kTarget = stoker::testing::fuzz_targets().at(name != nullptr ? name : "");
  kTarget({data, size});
  return 0;
}
