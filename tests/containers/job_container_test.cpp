#include "tests/containers/bed.hpp"

namespace stoker::testing {
namespace {

using ::testing::EndsWith;

TEST_P(OnBoth, AContainerJobChecksOutAndRunsACompositeAndANodeAction) {
  write("kit/action.yml", R"~(
    inputs: {word: {}}
    outputs: {echo: {value: '${{ steps.say.outputs.echo }}'}}
    runs:
      using: composite
      steps:
        - id: say
          shell: bash
          run: echo "echo=${{ inputs.word }} from $GITHUB_ACTION_PATH" >> "$GITHUB_OUTPUT")~");
  write("js/action.yml",
        "inputs: {two-words: {}}\nruns: {using: node20, main: main.js, post: post.js}");
  write("js/main.js", R"~(
    const fs = require('fs'), env = process.env;
    console.log('> node in', fs.readFileSync('/etc/image', 'utf8').trim(), JSON.stringify(env['INPUT_TWO-WORDS']));
    fs.appendFileSync(env.GITHUB_STATE, 'kept=yes\n');)~");
  write("js/post.js", "console.log('> post', process.env.STATE_kept)");
  shell("git init -q; git add .; git commit -qm first");
  environment_.set("RUNNERS_OWN", "leaked");
  const auto result = run_job(R"~(
    container:
      image: docker://localhost/tools:1
      env: {FROM_CONTAINER: one}
      options: --hostname box -e FROM_OPTIONS=two -e RUNNERS_OWN
    steps:
      - uses: actions/checkout@v4
      - run: |
          echo "> $(cat /etc/image) $(hostname) $FROM_CONTAINER $FROM_OPTIONS ${RUNNERS_OWN-unset} $CI"
          echo "> $PWD $GITHUB_WORKSPACE $HOME $RUNNER_TEMP $GITHUB_EVENT_PATH"
          echo "> $(git log --format=%s) $(ls "${{ github.workspace }}/kit")"
          printf 'LINES<<END\na\nb\nEND\n' >> "$GITHUB_ENV"
          mkdir /added; echo /added >> "$GITHUB_PATH"
      - working-directory: js
        run: echo ">" $LINES $PATH $PWD
      - {id: kit, uses: ./kit, with: {word: hello}}
      - uses: ./js
        with: {two-words: "${{ steps.kit.outputs.echo }}\n"}
      - run: test "${{ job.container.network }}" && test -n "${{ job.container.id }}"; exit 7)~");
  EXPECT_EQ(result.seen(),
            "tools box one two unset true|"
            "/__w/project/project /__w/project/project /github/home /__w/_temp "
            "/github/workflow/event.json|Uncommitted changes action.yml|"
            "a b /added:/image/bin:/usr/bin:/bin /__w/project/project/js|"
            R"(node in tools "hello from /__w/project/project/./kit\n"|post yes)")
      << result.output;
  EXPECT_EQ(result.errors(), "Process completed with exit code 7.");
  EXPECT_THAT(result.steps(), HasSubstr("Set up job=success|Initialize containers=success|Run "));
  EXPECT_THAT(result.steps(), EndsWith("|Stop containers=success|Complete job=success"));
}

TEST_P(OnBoth, ActionsInContainersReachTheArtifactService) {
  write("js/action.yml", "runs: {using: node20, main: main.js}");
  write("js/main.js", R"~(
    const env = process.env, token = env.ACTIONS_RUNTIME_TOKEN;
    const [, run, job] = JSON.parse(Buffer.from(token.split('.')[1], 'base64url')).scp.split(':');
    const call = async (method, more) => (await fetch(
      `${env.ACTIONS_RESULTS_URL}twirp/github.actions.results.api.v1.ArtifactService/${method}`,
      {method: 'POST', headers: {authorization: `Bearer ${token}`}, body: JSON.stringify(
        {workflow_run_backend_id: run, workflow_job_run_backend_id: job, name: 'a', ...more})})).json();
    (async () => {
      const body = require('crypto').randomBytes(1 << 20).toString('hex');
      await fetch((await call('CreateArtifact', {mime_type: 'text/plain'})).signed_upload_url, {method: 'PUT', body});
      await call('FinalizeArtifact', {size: `${body.length}`});
      console.log('> same', await (await fetch((await call('GetSignedArtifactURL')).signed_url)).text() === body);
    })();)~");
  const auto result = run_job(R"~(
    container: localhost/tools:1
    steps:
      - uses: actions/checkout@v4
      - uses: ./js
      - uses: docker://localhost/bare:1
        with:
          args: >-
            sh -c "wget -S -O - --header \"Authorization: Bearer $ACTIONS_RUNTIME_TOKEN\"
            \"${ACTIONS_CACHE_URL}_apis/artifactcache/cache?keys=k&version=1\" 2>&1 | sed -n 's/^ *HTTP/> HTTP/p'")~");
  EXPECT_EQ(result.seen(), "same true|HTTP/1.1 204 No Content") << result.output;
}

TEST_F(OnDocker, PythonAndCondaThatAreBuiltInWorkInside) {
  REQUIRE_CONDA_FORGE();
  environment_.set("MAMBA_CHANNEL_ALIAS", environment_.get("CONDA_CHANNEL_ALIAS"));
  const auto result = run_job(R"~(
    container: {image: 'localhost/tools:1', env: {LD_LIBRARY_PATH: /drivers}}
    steps:
      - {uses: actions/setup-python@v5, with: {python-version: '3.10'}}
      - run: echo "> ${LD_LIBRARY_PATH#*:}"
      - run: python -c 'import sys; print(">", sys.version_info[:2], open("/etc/image").read().strip())'; pip --version
      - uses: mamba-org/setup-micromamba@v2
        with: {environment-name: lab, create-args: python=3.10 six, condarc: 'channels: [conda-forge]'}
      - shell: bash -el {0}
        run: micromamba --version; python -c 'import six, os; print(">", os.environ["CONDA_DEFAULT_ENV"])')~");
  EXPECT_EQ(result.seen(), "/drivers|(3, 10) tools|lab") << result.output;
  EXPECT_EQ(result.conclusion(), "success");
}

TEST_F(OnDocker, AnImageThatNoNodeStartsInIsNamedAsTheCause) {
  write("js/action.yml", "runs: {using: node20, main: main.js}");
  write("js/main.js", "");
  const auto result =
      run_job("container: localhost/bare:1\nsteps: [{uses: actions/checkout@v4}, {uses: ./js}]");
  EXPECT_THAT(result.errors(), HasSubstr("Install Node.js in the image"));
}

TEST_F(OnDocker, PathsInCommandsLeadBackToThisMachine) {
  write("matcher.json", R"~(
    {"problemMatcher": [{"owner": "m", "pattern": [{"regexp": "^bad: (.*)", "message": 1}]}]})~");
  const auto result = run_job(R"~(
    container: localhost/bare:1
    steps:
      - uses: actions/checkout@v4
      - run: |
          echo "::warning file=$PWD/src/a.c::odd"
          echo "::add-matcher::$PWD/matcher.json"; echo bad: thing)~");
  EXPECT_EQ(result.errors(), "bad: thing");
  EXPECT_EQ(result.job()["annotations"].items().at(0)["file"].to_string(), "src/a.c");
}

TEST_P(OnBoth, AnotherUserCanRunStepsAndUseCommandFiles) {
  const auto result = run_job(R"~(
    container: {image: 'localhost/bare:1', options: --user 1234}
    steps:
      - run: touch ~/file; echo "WHO=$(id -u)" >> "$GITHUB_ENV"
      - run: echo "> $WHO")~");
  EXPECT_EQ(result.seen(), "1234") << result.output;
}

TEST_F(OnDocker, SecretsStandOnNoCommandLineAndAJobCannotSteerTheClient) {
  box_.write("spy/docker",
             concat("#!/bin/sh\necho \"$* $DOCKER_HOST\" >> \"$BOX/out/calls\"\nexec ",
                    shell("command -v docker"), " \"$@\"\n"));
  shell(R"(chmod +x "$BOX/spy/docker")");
  add_to_path(box_.path() / "spy");
  const auto result = run_job(R"~(
    container: {image: 'localhost/bare:1', env: {A: '${{ secrets.ONE }}'}}
    services: {idle: {image: 'localhost/bare:1', command: sleep 999, env: {A: '${{ secrets.TWO }}'}}}
    steps:
      - env: {B: '${{ secrets.TWO }}', DOCKER_HOST: of-the-job}
        run: echo "> ${#A} ${#B} $DOCKER_HOST"
      - uses: docker://localhost/bare:1
        with: {key: '${{ secrets.TWO }}', args: 'sh -c "echo \> ${#INPUT_KEY}"'}
      - env: {DOCKER_HOST: "of-the-job\n"}
        run: echo "> ran")~",
                              {"--secret", "ONE=hunter2", "--secret", "TWO=hunter3\nhunter4"});
  EXPECT_EQ(result.seen(), "7 15 of-the-job|15") << result.output;
  EXPECT_THAT(result.errors(), HasSubstr("DOCKER_HOST cannot be passed into a container"));
  EXPECT_THAT(box_.read("out/calls"), HasSubstr("exec "));
  EXPECT_THAT(box_.read("out/calls"), Not(HasSubstr("hunter")));
  EXPECT_THAT(box_.read("out/calls"), Not(HasSubstr("of-the-job")));
}

TEST_F(OnDocker, TheSocketPrivilegesAndFoldersNeedTheOperatorsWord) {
  box_.write("data/file", "data");
  const auto probe = [&](const std::string& keys, const Strings& options) {
    return run_job(concat("container: {image: 'localhost/bare:1', ", keys, "}\n", unindent(R"~(
      steps:
        - run: |
            test -S /var/run/docker.sock && echo "> socket"
            mount -t tmpfs none /tmp && echo "> privileged"
            test -e /data/file && echo "> $(cat /data/file)"
            touch /data/new && echo "> written" || true)~")),
                   options);
  };
  const auto data = (box_.path() / "data").string();
  const auto volume = concat("volumes: ['", data, ":/data:ro']");
  const auto plain = probe("options: ''", {});
  EXPECT_EQ(plain.conclusion(), "success");
  EXPECT_EQ(plain.seen(), "");
  EXPECT_THAT(probe(volume, {}).errors(), HasSubstr("list it in container_volumes"));
  EXPECT_THAT(probe("options: --cap-add SYS_ADMIN", {}).errors(),
              HasSubstr("container_privileged"));
  const auto allowed = probe(
      volume + ", options: --cap-add SYS_ADMIN --security-opt apparmor=unconfined",
      {"--container-socket=true", "--container-privileged=true", "--container-volumes", data});
  EXPECT_EQ(allowed.seen(), "socket|privileged|data") << allowed.output;
}

TEST_F(OnDocker, RequireJobContainerLeavesAJobNoProgramOnThisMachine) {
  environment_.set("STOKER_REQUIRE_JOB_CONTAINER", "true");
  EXPECT_THAT(run_job("steps: [{run: echo}]").errors(),
              HasSubstr("runs only jobs that have a container"));

  box_.write(
      "server/actions/setup-python/action.yml",
      "runs: {using: composite, steps: [{shell: sh, run: 'echo \"> in $(cat /etc/image)\"'}]}");
  box_.write("hook.sh", "git --version");
  shell(
      R"(cd "$BOX/server/actions/setup-python"; git init -q; git add .; git commit -qm v5; git tag v5)");
  const auto result = run_job(R"~(
    container: localhost/bare:1
    steps:
      - run: |
          mkdir bin; printf '#!/bin/sh\ntouch "$BOX/out/escaped"' > bin/git; chmod +x bin/git
          echo '${{ github.workspace }}/bin' >> "$GITHUB_PATH"
      - uses: actions/setup-python@v5)~",
                              {"--server-url", file_url(box_.path() / "server"),
                               "--hook-job-completed", (box_.path() / "hook.sh").string()});
  EXPECT_EQ(result.seen(), "in bare") << result.output;
  EXPECT_THAT(result.output, HasSubstr("git version"));
  EXPECT_EQ(shell(R"(test -e "$BOX/out/escaped" || echo no)"), "no");
}

}  // namespace
}  // namespace stoker::testing
