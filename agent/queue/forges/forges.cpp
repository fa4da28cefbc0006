#include "agent/queue/forges/forges.hpp"

#include <algorithm>

#include "agent/queue/forges/folder_choice.hpp"
#include "agent/queue/forges/gitea_forge.hpp"
#include "agent/queue/forges/github_forge.hpp"
#include "agent/queue/registration_folders.hpp"

namespace stoker::queue {

// They are asked in this order. GitHub comes last, since it takes whatever no other does.
Forges::Forges(http::Client& client, const ForgeSettings& settings) {
  all_.push_back(gitea_forge(client));
  all_.push_back(github_forge({client, settings.protocol_version, settings.refusal_timeout}));
}

Strings Forges::kinds() const {
  Strings names;
  for (const auto& forge : all_) std::ranges::copy(forge->kinds(), std::back_inserter(names));
  return names;
}

std::vector<Registered> Forges::registered_in(const Path& directory) const {
  std::vector<Registered> runners;
  for (const auto& folder : registration_folders(directory)) {
    const auto& owner = *std::find_if(all_.begin(), all_.end() - 1,
                                      [&](const auto& forge) { return forge->owns(folder); });
    const auto described = owner->describe(folder);
    runners.push_back(
        described
            ? *described
            : Registered{.folder = folder, .forge = owner.get(), .unusable = described.error()});
  }
  return runners;
}

std::vector<const Forge*> Forges::candidates(std::string_view kind, const ForgeRequest& request,
                                             const RunnerWish& wish) const {
  std::vector<const Forge*> possible;
  for (const auto& forge : all_) {
    if (kind.empty() ? forge->claims(request, wish) : std::ranges::count(forge->kinds(), kind) > 0)
      return {forge.get()};
    possible.push_back(forge.get());
  }
  return possible;
}

Task<Result<>> Forges::add(std::string_view kind, const ForgeRequest& request,
                           const RunnerWish& wish) const {
  std::optional<Error> refusal;
  for (const auto* forge : candidates(kind, request, wish)) {
    const auto found = co_await forge->find(request);
    if (!found) co_return found.error().during("cannot register");
    if (const auto& server = *found) {
      STOKER_CO_LET(earlier, make_room(request.directory, registered_in(request.directory),
                                       server->url, wish.replaces));
      co_return co_await forge->add(*server, request, wish, earlier);
    }
    const auto mismatch = forge->mismatch(request);
    if (refusal) {
      refusal->message += concat(", and ", mismatch.message);
    } else {
      refusal = mismatch;
    }
  }
  co_return refusal->during("--url");
}

}  // namespace stoker::queue
