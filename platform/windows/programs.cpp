#include "platform/programs.hpp"

#include <algorithm>

#include "common/text/text.hpp"
#include "platform/files.hpp"
#include "platform/windows/win32.hpp"

namespace stoker::platform {
namespace {

// A file with no such extension, like the sh script that npm puts beside npm.cmd, cannot be
// started.
std::optional<Path> with_extension(const Path& stem) {
  auto known = own_variable(L"PATHEXT");
  if (known.empty()) known = ".COM;.EXE;.BAT;.CMD";
  for (const auto extension : split(known, ';')) {
    if (extension.empty()) continue;
    const bool has_it = equals_ignoring_case(stem.extension().string(), extension);
    const auto candidate = has_it ? stem : Path(stem).concat(extension);
    if (is_file(candidate)) return candidate.lexically_normal();
  }
  return std::nullopt;
}

std::vector<Path> folders_in(std::string_view search_path) {
  std::vector<Path> folders;
  for (const auto entry : split(search_path, ';')) {
    const auto folder = replace_all(trim(entry), "\"", "");
    if (!folder.empty()) folders.emplace_back(widen(folder));
  }
  return folders;
}

// The bash.exe in these starts a Linux distribution, which knows none of the job's paths.
bool holds_wsl_launcher(const Path& folder) {
  return is_inside(folder, system_folder().parent_path()) ||
         equals_ignoring_case((folder / "").parent_path().filename().string(), "WindowsApps");
}

// Git's installer puts only Git\cmd on PATH. The shells in Git\bin set up their own PATH.
std::vector<Path> git_shell_folders(std::string_view search_path) {
  std::vector<Path> folders;
  if (const auto git = find_program("git", search_path)) {
    const auto above = git->parent_path().parent_path();
    folders = {above / "bin", above.parent_path() / "bin"};
  }
  if (const auto programs = own_variable(L"ProgramFiles"); !programs.empty())
    folders.push_back(Path(programs) / "Git" / "bin");
  return folders;
}

}  // namespace

std::optional<Path> find_program(std::string_view name, std::string_view search_path) {
  if (Path(name).is_absolute()) return with_extension(name);
  auto folders = folders_in(search_path);
  const auto lower = to_lower(name);
  if (lower == "bash" || lower == "bash.exe" || lower == "sh" || lower == "sh.exe") {
    std::ranges::copy(git_shell_folders(search_path), std::back_inserter(folders));
    std::erase_if(folders, holds_wsl_launcher);
  }
  for (const auto& folder : folders) {
    if (auto program = with_extension(folder / name)) return program;
  }
  return std::nullopt;
}

}  // namespace stoker::platform
