# shellcheck shell=bash
# ./dev test containers

# Debian's build of each. redis-tools holds the server too, but starts no service.
CONTAINER_BED_PACKAGES=(
  dockerd=docker.io 'docker=docker-cli|docker.io' podman runc netavark aardvark-dns iptables=iptables
  docker-registry htpasswd=apache2-utils busybox-static redis-tools
)

# Each test runs on the host, and these in fresh machines too.
FRESH_CONTAINER_TESTS=(
  '*OnDocker.*' '*/docker' '*.AContainerJob*' '*.ADockerfileAction*' '*.AKilledWorker*'
  '*.APrivateImage*' '*.RedisIsReachedByItsName*'
)

test_containers() {
  need_bed_packages "${BUILD_PACKAGES[@]}" "${DEMO_PACKAGES[@]}" "${TEST_PACKAGES[@]}" \
    "${CONTAINER_BED_PACKAGES[@]}"
  want_from_conda_forge gitea gitea
  want_conda_channel
  build test --target container_tests
  tests/beds/in_containers.sh build/test/tests/container_tests "$@"
  tests/beds/in_containers.sh env TEST_ISOLATION=fresh build/test/tests/container_tests \
    --gtest_filter="$(IFS=:; echo "${FRESH_CONTAINER_TESTS[*]}")" "$@"
}
