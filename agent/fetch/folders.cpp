#include "agent/fetch/folders.hpp"

#include "platform/file_facts.hpp"

namespace stoker::fetch {
namespace {

constexpr std::string_view kLeftoverAdvice =
    "Another program has it open, or another account owns it.";

}  // namespace

std::vector<Path> folders_in(const Path& parent) {
  auto entries = platform::list_directory(parent);
  if (!entries) return {};
  std::erase_if(*entries, [](const Path& entry) { return !platform::is_folder(entry); });
  return *entries;
}

std::uint64_t tree_size(const Path& path) {
  const auto facts = platform::facts_of(path);
  if (!facts || facts->kind != platform::FileFacts::Kind::folder) return facts ? facts->size : 0;
  std::uint64_t size = 0;
  if (const auto entries = platform::list_directory(path)) {
    for (const auto& entry : *entries) size += tree_size(entry);
  }
  return size;
}

Result<> empty_directory(const Path& directory) {
  if (platform::is_file(directory)) STOKER_TRY(platform::remove_tree(directory));
  STOKER_TRY(platform::make_directory(directory));
  STOKER_LET(entries, platform::list_directory(directory));
  for (const auto& entry : entries) {
    if (const auto removed = platform::remove_tree(entry); !removed)
      return removed.error().advising(std::string(kLeftoverAdvice));
  }
  return success();
}

bool is_about_leftovers(const Error& error) {
  return error.advice == kLeftoverAdvice;
}

}  // namespace stoker::fetch
