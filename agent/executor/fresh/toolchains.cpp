#include "agent/executor/fresh/toolchains.hpp"

#include <algorithm>
#include <array>
#include <set>

#include "agent/executor/fresh/clean_environment.hpp"
#include "agent/executor/fresh/path_lists.hpp"
#include "platform/file_facts.hpp"
#include "platform/files.hpp"
#include "platform/machine.hpp"

namespace stoker::executor::fresh {
namespace {

// In a home. If PATH leads into the first, its programs need all of the line.
constexpr std::array kManagers{
    ".cargo .rustup",
    ".pyenv",
    ".rbenv",
    ".nvm",
    ".volta",
    ".asdf",
    ".sdkman",
    ".ghcup",
    ".opam",
    ".nodenv",
    ".goenv",
    ".rvm",
    ".bun",
    ".deno",
    ".dotnet",
    ".pixi",
    ".elan",
    ".juliaup",
    ".local/share/mise .config/mise",
    ".local/share/fnm",
    ".local/share/pnpm",
    ".local/bin .local/lib .local/libexec .local/include .local/pipx .local/share/pipx "
    ".local/share/uv/python .local/share/uv/tools"};
constexpr std::array kCredentials{"credentials",        "credentials.toml", "etc/npmrc",
                                  "auth.json",          ".condarc",         ".mambarc",
                                  "corefx/cryptography"};

// Beside bin, a prefix has what its programs load. Any other parent may be a project.
Path prefix_of(const Path& folder) {
  const auto name = folder.filename();
  auto parent = folder.parent_path();
  if (name == ".bin" && parent.filename() == "node_modules") return parent;
  const bool holds_programs = name == "bin" || name == "condabin" || name == "sbin";
  const bool is_prefix =
      !platform::path_exists(parent / ".git") &&
      (platform::is_folder(parent / "lib") || platform::is_folder(parent / "lib64") ||
       platform::is_folder(parent / "conda-meta"));
  return holds_programs && is_prefix && parent.has_relative_path() ? parent : folder;
}

// In whoever's home: under sudo, PATH and HOME may lead to different ones.
std::vector<Path> folders_for(const Path& folder) {
  const auto text = folder.generic_string() + "/";
  for (const std::string_view line : kManagers) {
    const auto at = text.find(concat("/", line.substr(0, line.find(' ')), "/"));
    if (at == std::string::npos) continue;
    std::vector<Path> all;
    for (const auto part : split(line, ' '))
      all.push_back(Path(concat(text.substr(0, at + 1), part)).make_preferred());
    return all;
  }
  return {prefix_of(folder)};
}

// Where the links in a folder on PATH lead, if that is out of sight.
std::vector<Path> unseen_targets(const Path& folder, const std::vector<Path>& hidden) {
  std::vector<Path> targets;
  // The distribution's own folders are large, and lead nowhere else.
  if (folder != "/usr/local/bin" && !lies_in_any(folder, hidden)) return targets;
  std::set<Path> followed;  // Many lead to one program, as rustup's do.
  for (const auto& link : links_in(folder)) {
    const auto text = platform::target_of(link);
    if (!text || !followed.insert(*text).second) continue;
    if (auto target = platform::resolve(link);
        lies_in_any(target, hidden) && platform::is_file(target))
      targets.push_back(std::move(target));
  }
  return targets;
}

std::vector<Path> whole_paths(const Strings& texts) {
  std::vector<Path> paths;
  for (const auto& text : texts) {
    auto path = Path(text).lexically_normal();
    if (!path.has_filename()) path = path.parent_path();
    if (path.is_absolute() && path.has_relative_path() && platform::path_exists(path) &&
        std::ranges::count(paths, path) == 0)
      paths.push_back(std::move(path));
  }
  return paths;
}

}  // namespace

Toolchains find_toolchains(const Environment& environment, const std::vector<Path>& hidden) {
  const auto exposes_nothing = [&](const Path& folder) {
    return std::ranges::none_of(
        hidden, [&](const Path& place) { return platform::is_inside(place, folder); });
  };
  const auto entries = split(environment.search_path(), platform::system().path_separator);
  std::vector<Path> folders;
  auto files = whole_paths(needed_files_in(environment));
  for (const auto& entry : whole_paths({entries.begin(), entries.end()})) {
    for (const auto& program : unseen_targets(entry, hidden)) {
      files.push_back(program);
      if (program.parent_path().filename() == "bin")
        std::ranges::copy_if(folders_for(program.parent_path()), std::back_inserter(folders),
                             exposes_nothing);
    }
    // It tells asdf's shims which versions to run.
    if (entry.parent_path().filename() == ".asdf")
      files.push_back(entry.parent_path().replace_filename(".tool-versions"));
    for (const auto& form : std::set{entry, platform::resolve(entry)}) {
      folders.push_back(form);
      std::ranges::copy_if(folders_for(form), std::back_inserter(folders), exposes_nothing);
    }
  }
  std::ranges::copy_if(whole_paths(toolchain_folders_in(environment)), std::back_inserter(folders),
                       exposes_nothing);

  std::ranges::sort(folders);
  folders.erase(std::unique(folders.begin(), folders.end()), folders.end());
  std::erase_if(folders, [&](const Path& folder) {
    return !platform::is_folder(folder) || std::ranges::count(hidden, folder) > 0;
  });
  Toolchains found{.folders = outermost(std::move(folders))};
  std::ranges::copy_if(
      outermost(std::move(files)), std::back_inserter(found.files),
      [&](const Path& file) { return exposes_nothing(file) && platform::path_exists(file); });
  for (const auto& folder : found.folders) {
    for (const auto* name : kCredentials) {
      if (!platform::lies_in_system_folder(folder) && platform::path_exists(folder / name))
        found.credentials.push_back(folder / name);
    }
  }
  return found;
}

}  // namespace stoker::executor::fresh
