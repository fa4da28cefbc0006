#include "tests/containers/bed.hpp"

#include <algorithm>

#include "platform/process_list.hpp"
#include "platform/system.hpp"

namespace stoker::testing {

bool point_at_engine(StringMap& environment, const std::string& engine) {
  const auto bed = platform::environment();
  for (const auto* name :
       {"BED_REGISTRY", "DOCKER_HOST", "CONTAINERS_CONF", "CONTAINERS_REGISTRIES_CONF"})
    environment.set(name, bed.get(name));
  environment.set_all({{"ENGINE", engine},
                       {"STOKER_CONTAINER_ENGINE", engine},
                       {"STOKER_CONTAINER_PULL", "missing"}});
  // So that fresh jobs are tried both with an engine's socket and without.
  if (engine == "podman") environment.erase("DOCKER_HOST");
  return bed.contains("BED_REGISTRY");
}

void OnEngine::SetUp() {
  REQUIRE_ENGINE(engine());
  is_in_bed_ = true;
  WithDepot::SetUp();
}

void OnEngine::TearDown() {
  if (is_in_bed_) {
    EXPECT_EQ(leftovers(), "");
    EXPECT_EQ(count_processes("sleep"), 0U);
    if (HasFailure()) {  // So that the next test is judged by itself.
      shell(
          R"({ $ENGINE ps -aq | xargs -r $ENGINE rm -f; $ENGINE system prune -f --volumes; } || true)");
    }
  }
  WithDepot::TearDown();
}

std::string OnEngine::leftovers() const {
  return shell(R"(
    { $ENGINE ps --all --format '{{.Names}}'
      $ENGINE network ls --format '{{.Name}}'
      $ENGINE volume ls --quiet
      $ENGINE images --format '{{.Repository}}:{{.Tag}}'
    } | grep -vxE 'bridge|host|none|podman|localhost/(bare|tools):1' || true)");
}

std::size_t OnEngine::count_processes(std::string_view name) {
  return static_cast<std::size_t>(
      std::ranges::count(platform::all_processes(), name, &platform::ProcessEntry::name));
}

std::string OnEngine::shell_without_root(std::string_view script) const {
  box_.write("script", unindent(script));
  return shell(R"(
    [[ -e $BOX/stoker ]] || cp "$STOKER" "$BOX/stoker"
    chown -R nobody:nogroup "$BOX"
    STOKER=$BOX/stoker PATH=/usr/local/bin:/usr/bin:/bin \
      setpriv --reuid nobody --regid nogroup --clear-groups bash -eu "$BOX/script")");
}

INSTANTIATE_TEST_SUITE_P(Engines, OnBoth, ::testing::Values("docker", "podman"),
                         [](const auto& test) { return std::string(test.param); });

}  // namespace stoker::testing
