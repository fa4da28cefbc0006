#include <algorithm>

#include "agent/fetch/file_work.hpp"
#include "agent/worker/builtin/builtin.hpp"
#include "agent/worker/builtin/conda_environment.hpp"
#include "agent/worker/step/shell.hpp"
#include "platform/system.hpp"

namespace stoker::worker {
namespace {

struct CreateArguments {
  Strings specs;
  Strings channels;
  std::string other_option;  // The first that is not understood.
};

CreateArguments parse_create_arguments(std::string_view text) {
  CreateArguments parsed;
  const auto words = split_arguments(text);
  for (auto word = words.begin(); word != words.end(); ++word) {
    if ((*word == "-c" || *word == "--channel") && word + 1 != words.end()) {
      parsed.channels.push_back(*++word);
    } else if (!word->starts_with('-')) {
      parsed.specs.push_back(*word);
    } else if (parsed.other_option.empty()) {
      parsed.other_option = *word;
    }
  }
  return parsed;
}

Result<std::string> condarc_from(const BuiltinStep& step, const StringMap& inputs) {
  if (const auto& file = inputs.get("condarc-file"); !file.empty())
    return read_workspace_file(step, file);
  return inputs.get("condarc").empty() ? "channels:\n  - conda-forge\n" : inputs.get("condarc");
}

// For `shell: micromamba-shell {0}`. Any later step has the environment anyway.
Result<> write_run_shell(BuiltinStep& step, const Path& root) {
  if (platform::system().is_windows()) return success();
  const auto file = root / "shell" / "micromamba-shell";
  STOKER_TRY(platform::make_directory(file.parent_path()));
  STOKER_TRY(
      platform::write_file(file, "#!/bin/sh\nchmod +x \"$1\"\nexec bash -c '\"$0\"' \"$1\"\n"));
  step.add_path(file.parent_path().string());
  return platform::make_executable(file);
}

// An empty path if the inputs ask for none.
Task<Result<Path>> provide_requested_environment(BuiltinStep& step, const fetch::Context& context,
                                                 const StringMap& inputs, const Path& root,
                                                 std::string condarc) {
  const auto& file_name = inputs.get("environment-file");
  STOKER_CO_LET(file, read_environment_file(step, file_name));
  const auto arguments = parse_create_arguments(inputs.get("create-args"));
  const auto name =
      inputs.get("environment-name").empty() ? file.name : inputs.get("environment-name");
  if (name.empty() && file_name.empty() && arguments.specs.empty()) co_return Path();
  if (name.empty() || !is_plain_name(name))
    co_return input_error("The environment has no name",
                          "Give environment-name, or a name in the environment file.");

  STOKER_CO_LET(configured, fetch::channels_in_condarc(condarc, "condarc"));
  fetch::CondaRecipe recipe{
      .channels = merge_channels({arguments.channels, file.channels, configured}),
      .specs = file.specs,
      .condarc = std::move(condarc)};
  if (recipe.channels.empty()) recipe.channels = {"conda-forge"};
  recipe.specs.insert(recipe.specs.end(), arguments.specs.begin(), arguments.specs.end());
  const auto prefix = root / "envs" / name;
  const auto title = concat("Preparing the environment ", name);
  const auto folder = (step.workspace() / file_name).parent_path();
  STOKER_CO_TRY(co_await context.runner.in_group(
      title, provide_named_environment(context, recipe, file, folder, prefix)));
  STOKER_CO_TRY(co_await activate(step, context, prefix, name, file.variables));
  if (inputs.get("generate-run-shell") != "false") STOKER_CO_TRY(write_run_shell(step, root));
  step.set_output("environment-path", prefix.string());
  co_return prefix;
}

Task<Result<std::string>> hook_for(const fetch::Context& context, const Path& micromamba,
                                   const Path& root, const char* shell) {
  return context.runner.run({micromamba.string(),
                             {"shell", "hook", "--shell", shell, "--root-prefix", root.string()},
                             context.temp,
                             {},
                             fetch::Echo::nothing});
}

Task<Result<>> run_setup_micromamba(BuiltinStep& step, const fetch::Context& context,
                                    const StringMap& inputs) {
  // "2.0.5-0" is a version and a build.
  auto version =
      inputs.get("micromamba-version") == "latest" ? "" : inputs.get("micromamba-version");
  version.resize(std::min(version.size(), version.find('-')));
  STOKER_CO_LET(original, co_await fetch::provide_micromamba(context, version));

  // A folder of its own, so that nothing beside it comes onto PATH.
  const auto root = context.temp / "micromamba";
  const auto micromamba = root / "program" / original.filename();
  STOKER_CO_TRY(platform::make_directory(micromamba.parent_path()));
  STOKER_CO_TRY(platform::remove_tree(micromamba));
  const auto real = platform::resolve(original);
  if (platform::system().is_windows() || !step.shares(real)) {
    STOKER_CO_TRY(co_await fetch::copy_off_loop(real, micromamba, context.stop));
  } else {
    STOKER_CO_TRY(platform::link_directory(real, micromamba));
  }
  STOKER_CO_LET(condarc, condarc_from(step, inputs));
  STOKER_CO_TRY(platform::write_file(root / ".condarc", condarc));
  step.add_path(micromamba.parent_path().string());
  step.export_variable("MAMBA_ROOT_PREFIX", root.string());
  step.export_variable("MAMBA_EXE", micromamba.string());
  step.export_variable("CONDARC", (root / ".condarc").string());
  if (context.runner.variable("CONDA").empty()) step.export_variable("CONDA", root.string());
  STOKER_CO_LET(active,
                co_await provide_requested_environment(step, context, inputs, root, condarc));
  if (inputs.get("init-shell") == "none") co_return success();

  STOKER_CO_LET(posix, co_await hook_for(context, micromamba, root, "posix"));
  STOKER_CO_LET(powershell, co_await hook_for(context, micromamba, root, "powershell"));
  ShellHooks hooks{
      posix + "\ncommand -v conda >/dev/null || conda() { micromamba \"$@\"; }",
      powershell +
          "\nif (-not (Get-Command conda -ErrorAction Ignore)) { Set-Alias conda micromamba }"};
  if (!active.empty()) hooks.folders = fetch::program_folders_of(active);
  hooks.folders.push_back(micromamba.parent_path());
  co_return install_shell_hooks(step, context.temp, hooks);
}

std::string objection_to_setup_micromamba(const BuiltinStep& step, const StringMap& inputs) {
  const auto arguments = parse_create_arguments(inputs.get("create-args"));
  if (!arguments.other_option.empty())
    return does_not_support(concat("'", arguments.other_option, "' in create-args"));
  if (const auto file = read_environment_file(step, inputs.get("environment-file"));
      file && !file->explicit_list.empty() && !arguments.specs.empty())
    return does_not_support("create-args beside an explicit list");
  if (contains(inputs.get("environment-file"), "-lock.y"))
    return does_not_support("conda-lock's files");
  for (const auto& shell : split_arguments(inputs.get("init-shell"))) {
    if (shell != "bash" && shell != "powershell" && shell != "none")
      return does_not_support(concat("the shell ", shell));
  }
  return objection_to_channels(step, inputs, arguments.channels);
}

}  // namespace

const Builtin& builtin_setup_micromamba() {
  using enum Builtin::Input::Use;
  static const Builtin kSetupMicromamba{"mamba-org/setup-micromamba",
                                        {{"condarc-file"},
                                         {"condarc"},
                                         {"environment-file"},
                                         {"environment-name"},
                                         {"create-args"},
                                         {"log-level"},
                                         {"micromamba-version"},
                                         {"micromamba-url", "", default_only},
                                         {"download-micromamba"},
                                         {"init-shell"},
                                         {"generate-run-shell"},
                                         {"cache-downloads"},
                                         {"cache-downloads-key"},
                                         {"cache-environment"},
                                         {"cache-environment-key"},
                                         {"post-cleanup"},
                                         {"micromamba-root-path", "", default_only},
                                         {"micromamba-binary-path", "", default_only}},
                                        objection_to_setup_micromamba,
                                        run_setup_micromamba};
  return kSetupMicromamba;
}

}  // namespace stoker::worker
