#include <algorithm>

#include "agent/fetch/cache/tool_cache.hpp"
#include "agent/worker/builtin/builtin.hpp"
#include "agent/worker/builtin/conda_environment.hpp"
#include "agent/worker/step/shell.hpp"

namespace stoker::worker {
namespace {

// Inputs that are conda's settings of the same names.
constexpr std::array kSettings{"add-anaconda-token", "add-pip-as-python-dependency",
                               "allow-softlinks",    "channel-alias",
                               "channel-priority",   "show-channel-urls"};

std::string spec_for(std::string_view package, std::string_view version) {
  if (version.empty() || version == "*" || version == "latest") return std::string(package);
  return concat(package, version.find_first_of("=<>!|") == std::string_view::npos ? "=" : "",
                version);
}

// What Miniforge would install, made from the same packages.
fetch::CondaRecipe base_recipe(const StringMap& inputs) {
  fetch::CondaRecipe recipe{.specs = {spec_for("conda", inputs.get("conda-version"))}};
  if (is_on(inputs.get("use-mamba")) || !inputs.get("mamba-version").empty() ||
      !inputs.get("miniforge-version").empty() || !inputs.get("miniforge-variant").empty())
    recipe.specs.push_back(spec_for("mamba", inputs.get("mamba-version")));
  if (const auto& version = inputs.get("conda-build-version"); !version.empty())
    recipe.specs.push_back(spec_for("conda-build", version));
  if (const auto& alias = inputs.get("channel-alias"); !alias.empty())
    recipe.settings.set("channel_alias", alias);
  return recipe;
}

Strings channels_in(const StringMap& inputs) {
  Strings channels;
  for (const auto channel : split(inputs.get("channels"), ','))
    channels.emplace_back(trim(channel));
  return channels;
}

bool names_base(std::string_view name) {
  return name.empty() || name == "base" || name == "root";
}

Result<fetch::CondaRecipe> recipe_from(const BuiltinStep& step, const StringMap& inputs,
                                       const fetch::EnvironmentFile& file) {
  fetch::CondaRecipe recipe{.specs = file.specs};
  if (const auto& version = inputs.get("python-version"); !version.empty()) {
    std::erase_if(recipe.specs,
                  [](const auto& spec) { return fetch::package_name_of(spec) == "python"; });
    recipe.specs.push_back(spec_for("python", version));
  }
  for (const auto* name : kSettings) {
    if (!inputs.get(name).empty())
      recipe.settings.set(replace_all(name, "-", "_"), inputs.get(name));
  }
  const auto& condarc_file = inputs.get("condarc-file");
  if (!condarc_file.empty()) {
    STOKER_LET(text, read_workspace_file(step, condarc_file));
    recipe.condarc = std::move(text);
  }
  STOKER_LET(configured, fetch::channels_in_condarc(recipe.condarc, condarc_file));
  recipe.channels =
      merge_channels({channels_in(inputs), file.channels, configured, {"conda-forge"}});
  return recipe;
}

// For the job's own calls of conda. It is in the job's copy of the base, not in the account's home.
Result<> write_configuration(const Path& base, const fetch::CondaRecipe& recipe) {
  const auto quoted = [](std::string_view text) {
    return concat("'", replace_all(text, "'", "''"), "'");
  };
  std::string text =
      "always_yes: true\nchangeps1: false\nnotify_outdated_conda: false\nregister_envs: "
      "false\nchannels:\n";
  for (const auto& channel : recipe.channels) text += concat("- ", quoted(channel), "\n");
  for (const auto& [name, value] : recipe.settings) text += concat(name, ": ", value, "\n");
  STOKER_TRY(platform::write_file(base / ".condarc", recipe.condarc));
  STOKER_TRY(platform::make_directory(base / "condarc.d"));
  return platform::write_file(base / "condarc.d/stoker.yml", text);
}

Task<Result<Path>> provide_active_environment(BuiltinStep& step, const fetch::Context& context,
                                              const StringMap& inputs, const Path& base) {
  const auto& file_name = inputs.get("environment-file");
  STOKER_CO_LET(file, read_environment_file(step, file_name));
  STOKER_CO_LET(recipe, recipe_from(step, inputs, file));
  STOKER_CO_TRY(write_configuration(base, recipe));
  const auto path = step.workspace() / file_name;
  if (!file_name.empty()) {
    STOKER_CO_LET(text, read_workspace_file(step, file_name));
    step.set_output("environment-file", path.lexically_normal().string());
    step.set_output("environment-file-content", text);
    step.set_output("environment-file-was-patched", "false");
  }

  auto name = inputs.get("activate-environment");
  auto prefix = base;
  if (names_base(name)) {
    const bool stays_inactive =
        name.empty() && (!is_on(inputs.get("auto-activate")) ||
                         equals_ignoring_case(inputs.get("auto-activate-base"), "false"));
    if (stays_inactive) co_return Path();
    name = "base";
  } else {
    prefix = base / "envs" / name;
    const auto title = concat("Preparing the environment ", name);
    const auto folder = path.parent_path();
    STOKER_CO_TRY(co_await context.runner.in_group(
        title, provide_named_environment(context, recipe, file, folder, prefix)));
  }
  STOKER_CO_TRY(co_await activate(step, context, prefix, name, file.variables));
  co_return prefix;
}

Task<Result<>> run_setup_miniconda(BuiltinStep& step, const fetch::Context& context,
                                   const StringMap& inputs) {
  const auto recipe = base_recipe(inputs);
  STOKER_CO_LET(base, co_await context.runner.in_group(
                          "Preparing conda", fetch::obtain_environment(context, recipe, "base")));
  step.export_variable("CONDA", base.string());
  step.add_path((base / "condabin").string());
  STOKER_CO_LET(active, co_await provide_active_environment(step, context, inputs, base));
  if (!is_on(inputs.get("run-init"))) co_return success();

  ShellHooks hooks{
      .posix = concat(". ", quote_for_sh((base / "etc/profile.d/conda.sh").generic_string())),
      .powershell =
          concat(". ", quote_for_powershell((base / "shell/condabin/conda-hook.ps1").string())),
      .makes_login_shells_strict = true};
  if (!active.empty()) hooks.folders = fetch::program_folders_of(active);
  hooks.folders.push_back(base / "condabin");
  co_return install_shell_hooks(step, context.temp, hooks);
}

std::string objection_to_setup_miniconda(const BuiltinStep& step, const StringMap& inputs) {
  for (const auto* name : {"miniconda-version", "miniforge-version"}) {
    if (const auto& version = inputs.get(name); !version.empty() && version != "latest")
      return does_not_support(concat("a ", name, " other than latest"));
  }
  if (!is_plain_name(inputs.get("activate-environment")))
    return does_not_support("a path for activate-environment");
  if (names_base(inputs.get("activate-environment")) &&
      (!inputs.get("python-version").empty() || !inputs.get("environment-file").empty()))
    return does_not_support("python-version or environment-file for the base environment");
  auto wanted = replace_all(replace_all(to_lower(inputs.get("architecture")), "x86_64", "x64"),
                            "aarch64", "arm64");
  if (!wanted.empty() && wanted != fetch::tool_architecture())
    return does_not_support(concat("the architecture ", wanted, " on this machine"));
  return objection_to_channels(step, inputs, channels_in(inputs));
}

}  // namespace

const Builtin& builtin_setup_miniconda() {
  using enum Builtin::Input::Use;
  static const Builtin kSetupMiniconda{"conda-incubator/setup-miniconda",
                                       {{"installer-url", "", default_only},
                                        {"installation-dir", "", default_only},
                                        {"miniconda-version"},
                                        {"miniforge-variant"},
                                        {"miniforge-version"},
                                        {"conda-version"},
                                        {"conda-build-version"},
                                        {"environment-file"},
                                        {"activate-environment", "'test'"},
                                        {"python-version"},
                                        {"add-anaconda-token"},
                                        {"add-pip-as-python-dependency"},
                                        {"allow-softlinks"},
                                        {"auto-activate", "true"},
                                        {"auto-activate-base"},
                                        {"auto-update-conda", "false"},
                                        {"condarc-file"},
                                        {"channel-alias"},
                                        {"channel-priority"},
                                        {"channels"},
                                        {"conda-remove-defaults"},
                                        {"show-channel-urls"},
                                        {"pkgs-dirs", "", default_only},
                                        {"use-only-tar-bz2", "false", default_only},
                                        {"remove-profiles", "true"},
                                        {"run-init", "true"},
                                        {"mamba-version"},
                                        {"use-mamba"},
                                        {"conda-solver", "'libmamba'", default_only},
                                        {"architecture"},
                                        {"clean-patched-environment-file", "true", default_only},
                                        {"run-post", "true"}},
                                       objection_to_setup_miniconda,
                                       run_setup_miniconda};
  return kSetupMiniconda;
}

}  // namespace stoker::worker
