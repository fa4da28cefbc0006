#include "agent/worker/builtin/releases.hpp"

#include <algorithm>
#include <array>

#include "agent/fetch/git/git.hpp"

namespace stoker::worker {
namespace {

struct Releases {
  std::string_view action;
  std::string_view list;  // Each with the start of its commit, the oldest first.
};

// Add one when its probes pass. Checkout's first version is a part of the official runner, so there
// is no real one to run. Those that are left out after it fetch or authenticate otherwise.
constexpr std::array<Releases, 4> kReleases{{
    {"actions/checkout",
     "1.0.0=af513c7a0160 1.1.0=0b496e91ec7a 1.2.0=50fbc622fc4e 2.4.2=7884fcad6b5d "
     "2.5.0=e2f20e631ae6 2.6.0=dc323e67f16f 2.7.0=ee0669bd1cc5 2.8.0=0717577d4573 "
     "3.0.2=2541b1294d27 3.1.0=93ea575cb5d8 3.2.0=755da8c3cf11 3.3.0=ac593985615e "
     "3.4.0=24cb90801772 3.5.0=8f4b7f848644 3.5.1=83b7061638ee 3.5.2=8e5e7e5ab8b3 "
     "3.5.3=c85c95e3d725 3.6.0=f43a0e5ff2bd 3.7.0=a37ce9120846 4.0.0=1e31de5234b9 "
     "4.1.0=8ade135a41bc 4.1.1=b4ffde65f463 4.1.2=9bb56186c3b0 4.1.3=1d96c772d194 "
     "4.1.4=0ad4b8fadaa2 4.1.5=44c2b7a8a4ea 4.1.6=a5ac7e51b410 4.1.7=692973e3d937 "
     "4.2.0=d632683dd7b4 4.2.1=eef61447b9ff 4.2.2=11bd71901bbe 4.3.0=08eba0b27e82 "
     "4.3.1=34e114876b0b 4.4.0=11d5960a3267 5.0.0=08c6903cd8c0 5.0.1=93cb6efe1820 "
     "5.1.0=fbc6f3992d24 6.0.0=1af3b93b6815 6.0.1=8e8c483db84b 6.0.2=de0fac2e4500 "
     "6.0.3=df4cb1c069e1 6.1.0=d23441a48e51 7.0.0=9c091bb21b7c 7.0.1=3d3c42e5aac5"},
    {"actions/setup-python",
     "2.0.0=6c4e46d258ee 2.0.1=807b74f98ca7 2.0.2=7a69c2bc7dc3 2.1.0=7010ec794f55 "
     "2.1.1=0c28554988f6 2.1.2=24156c231c5e 2.1.3=c181ffa198a1 2.1.4=41b7212b1668 "
     "2.2.0=8c5ea631b2b2 2.2.1=3105fb18c05d 2.2.2=dc73133d4da0 2.3.0=0066b88440aa "
     "2.3.1=f38219332975 2.3.2=7f80679172b0 2.3.3=75f3110429a8 2.3.4=e9aba2c848f5 "
     "3.0.0=0ebf233433c0 3.1.0=9c644ca2ab8e 3.1.1=21c0493ecfd3 3.1.2=98f2ad02fd48 "
     "3.1.3=48e4ac706204 3.1.4=3542bca2639a 4.0.0=d09bd5e6005b 4.1.0=c4e89fac7e87 "
     "4.2.0=b55428b18829 4.3.0=13ae5bb136fa 4.3.1=2c3dd9e7e29a 4.4.0=5ccb29d8773c "
     "4.5.0=d27e3f3d7c64 4.6.0=57ded4d7d5e9 4.6.1=bd6b4b6205c4 4.7.0=61a6322f8839 "
     "4.7.1=65d7f2d534ac 4.8.0=b64ffcaf5b41 4.9.0=3605726ffa6e 4.9.1=7f4fc3e22c37 "
     "5.0.0=0a5c61591373 5.1.0=82c7e631bb3c 5.1.1=39cd14951b08 5.2.0=f677139bbe7f "
     "5.3.0=0b93645e9fea 5.4.0=42375524e23c 5.5.0=8d9ed9ac5c53 5.6.0=a26af69be951 "
     "6.0.0=e797f83bcb11 6.1.0=83679a892e2d 6.2.0=a309ff8b426b 6.3.0=ece7cb06caef "
     "7.0.0=5fda3b95a4ea"},
    {"conda-incubator/setup-miniconda",
     "2.0.0=11ae174708d1 2.0.1=73b9a8098aad 2.1.0=2362d9375d30 2.1.1=35d1405e78aa "
     "2.2.0=3b0f2504dd76 2.3.0=9f54435e0e72 3.0.0=2defc80cc6f4 3.0.1=11b562958363 "
     "3.0.2=392cf345b178 3.0.3=030178870c77 3.0.4=a4260408e20b 3.1.0=d2e6a045a860 "
     "3.1.1=505e6394dae8 3.2.0=835234971496 3.3.0=fc2d68f6413e 4.0.0=bce0bd836595 "
     "4.0.1=8ee1f361103d"},
    {"mamba-org/setup-micromamba",
     "1.0.0=97ab381f3d3f 1.0.1=e9e730816154 1.1.0=f0ef657642d0 1.1.1=778218fe8ad2 "
     "1.1.2=63849fa5f38b 1.1.3=d05808540d96 1.2.0=49f5426ef95e 1.2.1=1887e3afc05f "
     "1.3.0=ca12d7883a33 1.4.0=b9b7347b8ab2 1.4.1=5d5dbebd87f7 1.4.2=724b32fffffe "
     "1.4.3=875557da4ee0 1.4.4=2b72821d5ad7 1.5.0=54d4d5980e1a 1.6.0=db1df3ba9e07 "
     "1.7.0=8752438cc275 1.7.1=85a34ff6eb40 1.7.3=e820223f89c8 1.8.0=8767fb704bd7 "
     "1.8.1=422500192359 1.9.0=f8b8a1e23a26 1.10.0=59b11321ffd9 1.11.0=4b9113af4fba "
     "2.0.0=617811f69075 2.0.1=ab6bf8bf7403 2.0.2=06375d89d211 2.0.3=068f1ab4b37e "
     "2.0.4=0dea6379afda 2.0.5=b09ef9b59970 2.0.6=7f29b8b80078 2.0.7=add3a49764ce "
     "3.0.0=d7c9bd84e824"},
}};

struct InputChange {
  std::string_view action;
  std::string_view inputs;
  std::string_view from;    // The first release that it holds for.
  std::string_view before;  // The first that it no longer does.
  std::string_view default_expression;

  [[nodiscard]] bool covers(std::string_view repository, const fetch::Version& release,
                            std::string_view input) const {
    return action == repository && std::ranges::count(split(inputs, ' '), input) > 0 &&
           release >= fetch::parse_version(from) && release < fetch::parse_version(before);
  }
};

constexpr auto kMissingInputs = std::to_array<InputChange>({
    {"actions/checkout", "github-server-url", "2", "3.1"},
    {"actions/checkout", "sparse-checkout-cone-mode", "2", "3.5.3"},
    {"actions/checkout", "fetch-tags", "2", "3.6"},
    {"actions/checkout", "show-progress", "2", "4"},
    {"actions/checkout", "ssh-user", "2", "4.1.3"},
    {"actions/setup-python", "cache cache-dependency-path", "2", "2.3"},
    {"actions/setup-python", "python-version-file", "2", "4"},
    {"actions/setup-python", "update-environment", "2", "4.1"},
    {"actions/setup-python", "check-latest", "2", "4.2"},
    {"actions/setup-python", "allow-prereleases", "2", "4.6"},
    {"actions/setup-python", "freethreaded", "2", "5.5"},
    {"actions/setup-python", "pip-version", "2", "6"},
    {"actions/setup-python", "pip-install", "2", "6.1"},
    {"actions/setup-python", "pip-install", "7", "8"},
    {"conda-incubator/setup-miniconda", "miniforge-variant miniforge-version use-mamba", "2",
     "2.1"},
    {"conda-incubator/setup-miniconda", "clean-patched-environment-file", "2", "2.1.1"},
    {"conda-incubator/setup-miniconda", "run-post", "2", "2.2"},
    {"conda-incubator/setup-miniconda", "conda-solver", "2", "3"},
    {"conda-incubator/setup-miniconda", "conda-remove-defaults installation-dir pkgs-dirs", "2",
     "3.1"},
    {"conda-incubator/setup-miniconda", "auto-activate", "2", "3.3"},
    {"conda-incubator/setup-miniconda", "run-init", "2", "4"},
    {"mamba-org/setup-micromamba", "download-micromamba", "1", "1.7"},
});

constexpr auto kOlderDefaults = std::to_array<InputChange>({
    {"actions/checkout", "fetch-depth", "1", "2", "0"},
    {"actions/checkout", "persist-credentials", "1", "2", "false"},
    {"actions/setup-python", "python-version", "2", "4", "'3.x'"},
});

}  // namespace

std::optional<fetch::Version> find_release(std::string_view action, std::string_view ref) {
  const auto known = std::ranges::find(kReleases, action, &Releases::action);
  if (known == kReleases.end()) return std::nullopt;
  const auto commit = fetch::is_commit_id(ref) ? to_lower(ref) : std::string();
  std::optional<fetch::Version> found;
  for (const auto entry : split(known->list, ' ')) {
    const auto [number, start] = split_once(entry, "=").value_or(Halves());
    if (ref == concat("v", number) || ref == concat("v", number.substr(0, number.find('.'))) ||
        commit.starts_with(start))
      found = fetch::parse_version(number);
  }
  return found;
}

bool release_has_input(std::string_view action, const fetch::Version& release,
                       std::string_view input) {
  return std::ranges::none_of(
      kMissingInputs, [&](const InputChange& gap) { return gap.covers(action, release, input); });
}

std::optional<std::string_view> older_default(std::string_view action,
                                              const fetch::Version& release,
                                              std::string_view input) {
  for (const auto& change : kOlderDefaults) {
    if (change.covers(action, release, input)) return change.default_expression;
  }
  return std::nullopt;
}

}  // namespace stoker::worker
