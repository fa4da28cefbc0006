#include "agent/worker/builtin/conda_environment.hpp"

#include <algorithm>

#include "agent/expression/json_text.hpp"
#include "agent/fetch/tools/conda.hpp"
#include "agent/fetch/tools/conda_settings.hpp"
#include "agent/worker/builtin/builtin.hpp"
#include "agent/worker/builtin/shell_profiles.hpp"
#include "common/crypto/crypto.hpp"
#include "platform/system.hpp"

namespace stoker::worker {
namespace {

Result<fetch::Cache::Claim*> claim_for(const fetch::Context& context,
                                       const fetch::SnapshotPlace& place) {
  return context.cache.claim_number(
      {"conda", fetch::Cache::name_for("place", place.folder().string())});
}

// A job's variables, and a password on the command line, are not for the cache.
Result<> remove_secrets(const Path& prefix) {
  const auto state = prefix / "conda-meta/state";
  if (platform::is_file(state)) STOKER_TRY(platform::write_file(state, "{}"));
  const auto history = platform::read_file(prefix / "conda-meta/history", yaml::kLargestDocument);
  if (!history) return success();
  auto lines = split_lines(*history);
  if (std::erase_if(lines, fetch::has_credentials) == 0) return success();
  return platform::write_file(prefix / "conda-meta/history", join(lines, "\n") + "\n");
}

class EnvironmentMaker {
 public:
  EnvironmentMaker(const BuiltinStep& step, const fetch::Context& context,
                   const EnvironmentRequest& request, fetch::EnvironmentFile file)
      : step_(step), context_(context), request_(request), file_(std::move(file)) {
    auto variables = variables_for_tools(step, context);
    variables.set_all(request.variables);
    home_ = fetch::home_in(variables);
    settings_ = fetch::read_conda_settings(variables, request.installation,
                                           place_.folder().parent_path(), given_);
    has_pip_apart_ = !file_.pip_requirements.empty() &&
                     (settings_.pip_uses_local_files ||
                      std::ranges::any_of(file_.pip_requirements, fetch::refers_elsewhere));
  }

  Task<Result<>> provide() {
    STOKER_CO_LET(claim, claim_for(context_, place_));
    const bool is_snapshot = holds_snapshot(place_);
    const bool is_left_over = !std::exchange(claim->is_ready, true) && is_snapshot;
    const bool is_taken = !is_left_over && platform::path_exists(place_.folder());
    auto made = co_await make(is_taken);
    if (is_taken && !is_snapshot) co_return made;
    const auto sealed = fetch::seal_snapshot(place_);
    if (made) co_return sealed;
    co_return made;
  }

 private:
  Task<Result<>> make(bool is_taken) {
    if (!is_taken && can_be_cached()) co_return co_await provide_from_cache();
    if (!is_taken && !settings_.moves_environments)
      STOKER_CO_TRY(co_await fetch::remove_snapshot(context_, place_));
    auto arguments = is_taken ? request_.update : request_.create;
    arguments.insert(arguments.end(), {"--name", place_.name});
    STOKER_CO_TRY(co_await run_command(std::move(arguments), false));
    co_return fetch::mend_python_scripts(place_.folder());
  }

  [[nodiscard]] bool is_conda() const { return request_.program.stem() == "conda"; }

  [[nodiscard]] bool can_be_cached() const {
    const auto names_local = [](const auto& list) {
      return std::ranges::any_of(list, fetch::is_on_this_machine);
    };
    // mamba has uv stand in for pip, if the environment has it.
    const auto is_uv = [](const auto& spec) { return fetch::package_name_of(spec) == "uv"; };
    return !settings_.names_local_channel && !settings_.moves_environments &&
           !names_local(request_.specs) && !names_local(file_.specs) &&
           !names_local(split_lines(file_.explicit_list)) &&
           !(has_pip_apart_ && std::ranges::any_of(file_.specs, is_uv));
  }

  // Folders that differ from slot to slot stand in it by what they are.
  [[nodiscard]] fetch::Cache::Key key() const {
    const bool caches_pip = !file_.pip_requirements.empty() && !has_pip_apart_;
    auto text = concat(fetch::conda_platform(), '\0', request_.release, '\0', given_, '\0',
                       settings_.for_conda, '\0', caches_pip ? settings_.for_pip : "", '\0',
                       has_pip_apart_ ? "pip apart" : "");
    for (const auto& folder : {place_.root, context_.temp, home_}) {
      if (folder.has_relative_path()) text = replace_all(text, folder.string(), "<folder>");
    }
    const auto root = place_.root_is_replica ? place_.root.parent_path() : place_.root;
    text += concat('\0', root.string(), '\0', place_.name);
    return {"conda", fetch::Cache::name_for(place_.name, text)};
  }

  Task<Result<>> provide_from_cache() {
    const auto entry = key();
    if (const auto age = context_.settings.conda_refresh;
        age > Duration() && file_.explicit_list.empty())
      co_await context_.cache.expire(entry, age, context_.stop);
    bool is_new = false;
    const fetch::Cache::Fill fill = [&](const Path& prefix) {
      is_new = true;
      return build(prefix);
    };
    STOKER_CO_TRY(co_await fetch::obtain_snapshot(context_, entry, place_, fill));
    context_.runner.say(concat(is_new ? "Solved" : "Reused", " the environment ", place_.name,
                               " in ", place_.folder().string()));
    STOKER_CO_TRY(write_variables());
    if (has_pip_apart_) STOKER_CO_TRY(co_await run_pip());
    co_return success();
  }

  Task<Result<>> build(Path prefix) {
    auto arguments = request_.create;
    arguments.insert(arguments.end(), {"--prefix", prefix.string()});
    STOKER_CO_TRY(co_await run_command(std::move(arguments), has_pip_apart_));
    STOKER_CO_TRY(fetch::mend_python_scripts(prefix));
    co_return remove_secrets(prefix);
  }

  [[nodiscard]] fetch::Invocation invocation(Strings arguments, Path directory) const {
    fetch::Invocation call{request_.program.string(), std::move(arguments), std::move(directory),
                           request_.variables};
    // The list is in the account's home, and an environment in ROOT/envs is found without it.
    call.environment.set_all({{"CONDA_REGISTER_ENVS", "false"}, {"MAMBA_REGISTER_ENVS", "false"}});
    // A package cache has the whole address of each package.
    if (fetch::has_credentials(given_) || fetch::has_credentials(settings_.for_conda))
      call.environment.set("CONDA_PKGS_DIRS", (context_.temp / "conda-packages").string());
    return call;
  }

  Task<Result<>> run_command(Strings arguments, bool leaves_out_pip) {
    auto file = request_.file;
    auto text = request_.file_text;
    if (leaves_out_pip) {
      file = context_.temp / concat("environment-", random_hex(4), ".yml");
      text = fetch::without_pip_requirements(text);
    }
    const bool is_made_up = leaves_out_pip || request_.is_file_made_up;
    if (is_made_up) STOKER_CO_TRY(platform::write_file(file, text));
    if (!file.empty()) arguments.insert(arguments.end(), {"--file", file.string()});
    auto call = invocation(std::move(arguments), step_.workspace());
    const auto output = co_await context_.runner.run(std::move(call));
    if (is_made_up) STOKER_CO_TRY(platform::remove_tree(file));
    if (!output) co_return explained(output.error());
    if (contains(*output, "EnvironmentSectionNotValid"))
      co_return input_error("The environment file has a section that conda does not know",
                            "conda names it above.");
    co_return success();
  }

  [[nodiscard]] Error explained(Error error) const {
    auto specs = file_.specs;
    specs.insert(specs.end(), request_.specs.begin(), request_.specs.end());
    const auto from = join(request_.channels, ", ");
    return error
        .during(concat("Cannot install ", specs.empty() ? "the packages" : join(specs, " "),
                       from.empty() ? "" : " from ", from))
        .advising("The solver's own words are above.");
  }

  // Only a tool that knows of them has left that file.
  [[nodiscard]] Result<> write_variables() const {
    const auto state = place_.folder() / "conda-meta/state";
    if (file_.variables.empty() || !platform::is_file(state)) return success();
    Object variables(KeyCase::exact);
    for (const auto& [name, value] : file_.variables)
      variables.set(is_conda() ? name : to_upper(name), value);
    return platform::write_file(state, expression::to_json_text(Object{{"env_vars", variables}}));
  }

  // In the active environment, whose scripts name its compilers, and in the file's folder, since
  // pip reads "-r FILE" from where its list is.
  Task<Result<>> run_pip() {
    const auto folder = request_.file.parent_path();
    const auto list = folder / concat("stoker-", random_hex(4), ".requirements.txt");
    STOKER_CO_TRY(platform::write_file(list, join(file_.pip_requirements, "\n")));
    Strings arguments{"run", "--prefix", place_.folder().string()};
    if (is_conda()) arguments.emplace_back("--no-capture-output");
    arguments.insert(arguments.end(), {"python", "-m", "pip", "install", "-r", list.string()});
    if (is_conda()) arguments.insert(arguments.end(), {"--upgrade", "--exists-action=b"});
    auto call = invocation(std::move(arguments), folder);
    const auto installed = co_await context_.runner.run(std::move(call));
    STOKER_CO_TRY(platform::remove_tree(list));
    co_return installed ? success() : installed.error();
  }

  const BuiltinStep& step_;
  const fetch::Context& context_;
  const EnvironmentRequest& request_;
  const fetch::SnapshotPlace& place_ = request_.place;
  const fetch::EnvironmentFile file_;
  const std::string given_ = concat(request_.program.stem().string(), " ",
                                    join(request_.create, " "), "\n", request_.file_text);
  Path home_;
  fetch::CondaSettings settings_;
  bool has_pip_apart_ = false;  // It runs in every job, since its result depends on files.
};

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
    if (fetch::is_on_this_machine(channel))
      return does_not_support(concat("the channel ", channel, ", which is on this machine"));
  }
  return {};
}

Task<Result<>> provide_environment(const BuiltinStep& step, const fetch::Context& context,
                                   const EnvironmentRequest& request) {
  fetch::EnvironmentFile file;
  if (!request.file.empty()) {
    STOKER_CO_LET(parsed, fetch::parse_environment_file(request.file_text, request.file.string(),
                                                        platform::system().is_windows()));
    file = std::move(parsed);
  }
  EnvironmentMaker maker(step, context, request, std::move(file));
  const auto title = concat("Preparing the environment ", request.place.name);
  co_return co_await context.runner.in_group(title, maker.provide());
}

Result<bool> claim_place(const fetch::Context& context, const fetch::SnapshotPlace& place) {
  STOKER_LET(claim, claim_for(context, place));
  if (claim->number != 1) return false;
  // The machine's installation may be another account's, or read-only to jobs.
  const auto trial = place.folder().parent_path() / concat(".", random_hex(4));
  return platform::make_directory(trial) && platform::remove_tree(trial);
}

}  // namespace stoker::worker
