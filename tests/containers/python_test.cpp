#include "tests/containers/bed.hpp"

namespace stoker::testing {
namespace {

TEST_F(OnDocker, PythonIsGitHubsBuildForTheImageAndIsRunThere) {
  shell(R"~(
    mkdir -p "$BOX/build/bin"; cd "$BOX/build"
    printf '#!/bin/sh\necho "> $(cat /etc/image) $2"\n' > bin/python3.99; chmod +x bin/*
    tar czf ../server/build.tgz .
    entry() { echo '{"version": "'$1'", "files": [{"arch": "'$(uname -m | sed 's/x86_64/x64/; s/aarch64/arm64/')'", "platform": "linux", "platform_version": "'$2'", "download_url": "'$DEPOT/build.tgz'"}]}'; }
    echo "[$(entry 3.99.2 2.04), $(entry 3.99.1 1.04)]" > ../server/list.json)~");
  environment_.set("STOKER_PYTHON_MANIFEST_URL", url_ + "/list.json");
  const auto result = run_job(R"~(
    container: localhost/tools:1
    steps:
      - run: printf 'ID=ubuntu\nVERSION_ID="1.04"\n' > /etc/os-release
      - {id: python, uses: actions/setup-python@v6, with: {python-version: '3.99', pip-version: 25}}
      - run: echo "> ${{ steps.python.outputs.python-version }}"
      - run: echo ID=alpine > /etc/os-release
      - {uses: actions/setup-python@v6, with: {python-version: '3.98'}})~");
  EXPECT_EQ(result.seen(), "tools -m|tools pip|3.99.1") << result.output;
  EXPECT_THAT(result.errors(), HasSubstr("need glibc, which the job's container lacks"));
}

}  // namespace
}  // namespace stoker::testing
