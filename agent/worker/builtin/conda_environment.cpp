#include "agent/worker/builtin/conda_environment.hpp"

#include <algorithm>
#include <ranges>

#include "agent/fetch/file_work.hpp"
#include "agent/worker/builtin/builtin.hpp"
#include "agent/worker/step/shell.hpp"
#include "common/crypto/crypto.hpp"
#include "common/text/unicode.hpp"
#include "platform/system.hpp"

namespace stoker::worker {
namespace {

// The variables of a shell that has read `scripts`.
Task<Result<StringMap>> variables_after(const fetch::Context& context,
                                        const std::vector<Path>& scripts,
                                        const StringMap& environment) {
  const bool on_windows = platform::system().is_windows();
  std::string text = on_windows ? "@echo off\r\n" : "";
  for (const auto& script : scripts) {
    text += on_windows ? concat("call \"", script.string(), "\" 1>&2\r\n")
                       : concat(". ", quote_for_sh(script.string()), " >&2\n");
  }
  const auto file = context.temp / concat("activate-", random_hex(4), on_windows ? ".cmd" : ".sh");
  STOKER_CO_TRY(platform::write_file(file, text + (on_windows ? "set\r\n" : "env -0\n")));
  fetch::Invocation shell{"bash", {file.string()}, context.temp, environment, fetch::Echo::nothing};
  if (on_windows)
    shell = {"cmd",
             {"/D", "/C", file.filename().string()},
             context.temp,
             environment,
             fetch::Echo::nothing};
  STOKER_CO_LET(listing, co_await context.runner.run(std::move(shell)));

  StringMap variables(platform::system().name_case);
  for (const auto entry : on_windows ? split_lines(listing) : split(listing, '\0')) {
    if (const auto pair = split_once(entry, "="))
      variables.set(pair->before, to_valid_utf8(pair->after));
  }
  co_return variables;
}

// Compilers and CUDA, among others, set their variables by these.
Task<Result<>> apply_activation_scripts(BuiltinStep& step, const fetch::Context& context,
                                        const Path& prefix, StringMap environment) {
  const auto& system = platform::system();
  auto scripts = platform::list_directory(prefix / "etc/conda/activate.d");
  if (!scripts) co_return success();
  std::erase_if(*scripts, [&](const Path& file) {
    return file.extension() != (system.is_windows() ? ".bat" : ".sh");
  });
  if (scripts->empty()) co_return success();

  const std::vector<Path> none;
  STOKER_CO_LET(before, co_await variables_after(context, none, environment));
  STOKER_CO_LET(after, co_await variables_after(context, *scripts, environment));
  for (const auto& [name, value] : after) {
    if (name == "_" || (before.contains(name) && before.get(name) == value)) continue;
    if (!equals_ignoring_case(name, system.path_variable)) {
      step.export_variable(name, value);
      continue;
    }
    const auto known = split(before.get(name), system.path_separator);
    const auto folders = split(value, system.path_separator);
    for (const auto folder : std::views::reverse(folders)) {
      if (std::ranges::count(known, folder) == 0) step.add_path(folder);
    }
  }
  co_return success();
}

}  // namespace

Result<fetch::EnvironmentFile> read_environment_file(const BuiltinStep& step,
                                                     const std::string& name) {
  if (name.empty()) return fetch::EnvironmentFile();
  STOKER_LET(text, read_workspace_file(step, name));
  return fetch::parse_environment_file(text, name, platform::system().is_windows());
}

Strings merge_channels(const std::vector<Strings>& lists) {
  Strings channels;
  for (const auto& list : lists) {
    for (const auto& channel : list) {
      if (!channel.empty() && channel != "nodefaults" && std::ranges::count(channels, channel) == 0)
        channels.push_back(channel);
    }
  }
  return channels;
}

std::string objection_to_channels(const BuiltinStep& step, const StringMap& inputs,
                                  const Strings& given) {
  // What cannot be read is reported when the step runs.
  const auto file = read_environment_file(step, inputs.get("environment-file"));
  auto condarc = Result<std::string>(inputs.get("condarc"));
  if (!inputs.get("condarc-file").empty())
    condarc = read_workspace_file(step, inputs.get("condarc-file"));
  const auto configured = fetch::channels_in_condarc(condarc ? *condarc : "", "");
  for (const auto& channel : merge_channels(
           {given, file ? file->channels : Strings(), configured ? *configured : Strings()})) {
    if (channel == "local" || channel.starts_with("file:") ||
        channel.find_first_of("./~$\\") == 0 || Path(channel).is_absolute())
      return does_not_support(concat("the channel ", channel, ", which is on this machine"));
  }
  return {};
}

Task<Result<Path>> provide_named_environment(const fetch::Context& context,
                                             fetch::CondaRecipe recipe,
                                             const fetch::EnvironmentFile& file,
                                             const Path& pip_directory, Path link) {
  const auto& requirements = file.pip_requirements;
  const bool is_for_each_job = std::ranges::any_of(requirements, fetch::refers_elsewhere);
  recipe.explicit_list = file.explicit_list;
  if (!is_for_each_job) recipe.pip_requirements = requirements;
  if (!requirements.empty()) recipe.specs.emplace_back("pip");
  const auto name = link.filename().string();
  STOKER_CO_LET(prefix, co_await fetch::obtain_environment(context, recipe, name));

  STOKER_CO_TRY(platform::make_directory(link.parent_path()));
  STOKER_CO_TRY(co_await fetch::remove_off_loop(link, context.stop));
  STOKER_CO_TRY(platform::link_directory(prefix, link));
  if (is_for_each_job)
    STOKER_CO_TRY(co_await fetch::install_with_pip(context, link, requirements, pip_directory));
  co_return link;
}

Task<Result<>> activate(BuiltinStep& step, const fetch::Context& context, const Path& prefix,
                        const std::string& name, const StringMap& variables) {
  auto all = variables;
  all.set_all(
      {{"CONDA_PREFIX", prefix.string()}, {"CONDA_DEFAULT_ENV", name}, {"CONDA_SHLVL", "1"}});
  for (const auto& [variable, value] : all) step.export_variable(variable, value);
  const auto folders = fetch::program_folders_of(prefix);
  for (const auto& folder : std::views::reverse(folders)) step.add_path(folder.string());
  co_return co_await apply_activation_scripts(step, context, prefix, all);
}

Result<> install_shell_hooks(BuiltinStep& step, const Path& temp, const ShellHooks& hooks) {
  std::string in_login_shell = ":\n";
  for (const auto& folder : std::views::reverse(hooks.folders)) {
    const auto quoted = quote_for_sh(folder.string() + ":");
    if (!platform::system().is_windows())
      in_login_shell += concat("PATH=", quoted, "${PATH//", quoted, "/}\n");
  }
  if (hooks.makes_login_shells_strict) in_login_shell += "set -eo pipefail\n";
  const auto posix =
      concat(hooks.posix, "\nif [ -n \"${BASH_VERSION-}\" ] && shopt -q login_shell; then\n",
             in_login_shell, "fi\n");

  // Without a byte order mark, Windows PowerShell 5 reads a script in the ANSI code page.
  for (const auto& [extension, text] :
       StringMap{{".sh", posix}, {".ps1", "\xEF\xBB\xBF" + hooks.powershell}}) {
    const auto file = temp / concat(random_uuid(), "-conda", extension);
    STOKER_TRY(platform::write_file(file, text));
    step.set_shell_hook(extension, file);
  }
  return success();
}

}  // namespace stoker::worker
