#include "agent/worker/builtin/git_credentials.hpp"

#include "common/crypto/crypto.hpp"

namespace stoker::worker {
namespace {

// Keys in the step's saved state, for the files.
constexpr std::string_view kOwnFile = "credentials";
constexpr std::string_view kSubmodulesFile = "submodule_credentials";
// And for the setting, if the token is in the configuration itself.
constexpr std::string_view kOwnKey = "credentials_key";

// For a key such as "http.https://host/.extraheader".
std::string config_entry(std::string_view key, std::string_view value) {
  const auto first = key.find('.');
  const auto last = key.rfind('.');
  return concat("[", key.substr(0, first), " \"", key.substr(first + 1, last - first - 1),
                "\"]\n\t", key.substr(last + 1), " = ", value, "\n");
}

Strings config_command(bool in_submodules, const Strings& verb, const std::string& file) {
  Strings command{"config", "--local"};
  command.insert(command.end(), verb.begin(), verb.end());
  command.insert(command.end(), {"include.path", file});
  if (in_submodules)
    command.insert(command.begin(), {"submodule", "foreach", "--recursive", "git"});
  return command;
}

Task<Result<>> remove_credentials(BuiltinStep& step, const fetch::Context& context,
                                  Path directory) {
  fetch::Git git(context.runner, std::move(directory));
  // The job may have removed the setting, or the whole checkout.
  if (const auto key = step.state().get(kOwnKey); !key.empty())
    static_cast<void>(co_await git.ask("config", "--local", "--unset-all", key));
  for (const auto key : {kOwnFile, kSubmodulesFile}) {
    const auto file = step.state().get(key);
    if (file.empty()) continue;
    STOKER_CO_TRY(platform::remove_tree(file));
    const auto command =
        config_command(key == kSubmodulesFile, {"--unset-all", "--fixed-value"}, file);
    static_cast<void>(co_await git.ask(command));
  }
  co_return success();
}

}  // namespace

Task<Result<>> persist_credentials(BuiltinStep& step, const fetch::Context& context,
                                   const fetch::CheckoutRequest& request, Keeping keeping) {
  const auto& remote = request.remote;
  auto config = config_entry(fetch::header_key_for(remote.server_url),
                             fetch::authorization_header(remote.token));
  fetch::Git git(context.runner, request.directory);
  for (const auto key : {kOwnFile, kSubmodulesFile}) {
    if (key == kOwnFile && keeping == Keeping::in_configuration) {
      step.state().set(kOwnKey, fetch::header_key_for(remote.server_url));
      STOKER_CO_LET(file, platform::File::open(request.directory / ".git/config",
                                               platform::File::Mode::append_private));
      STOKER_CO_TRY(file.write(config));
      continue;
    }
    if (key == kSubmodulesFile) {
      if (request.submodules == fetch::Submodules::none) break;
      for (const auto& [name, value] : fetch::ssh_rewrite_for(remote.server_url))
        config += config_entry(name, value);
    }
    const auto file =
        (context.temp / concat(fetch::kCredentialsFilePrefix, random_uuid(), ".config")).string();
    STOKER_CO_TRY(platform::replace_private_file(file, config, platform::Durability::cached));
    step.state().set(key, file);
    const auto command = config_command(key == kSubmodulesFile, {"--add"}, file);
    STOKER_CO_TRY(co_await git.ask(command));
  }
  co_return success();
}

void remove_credentials_after_job(BuiltinStep& step, Path directory) {
  step.set_post_stage(
      [checkout = std::move(directory)](BuiltinStep& post, const fetch::Context& context) {
        return remove_credentials(post, context, checkout);
      });
}

}  // namespace stoker::worker
