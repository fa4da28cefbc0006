on: push
env:
  ONE: ${{ github.server_url }}/one
  TWO: ${{ github.server_url }}/two
defaults: {run: {shell: 'bash -el {0}'}}
jobs:
  # The second row has what the first has left in the cache.
  file:
    runs-on: self-hosted
    strategy: {matrix: {row: [1, 2]}}
    steps:
      - run: |
          cat > lab.yml <<END
          name: lab
          channels: [$TWO]
          dependencies: [origin, whereabouts, sel(win): absent]
          variables: {LAB: open}
          END
      - id: setup
        uses: mamba-org/setup-micromamba@v2
        with: {environment-file: lab.yml, condarc: 'channels: [${{ env.ONE }}]'}
      - shell: bash
        run: |
          path='${{ steps.setup.outputs.environment-path }}'
          echo "> plain: prefix [${CONDA_PREFIX-}], origin [$(type -P origin)], CONDA [${CONDA-}], $(type -t micromamba)"
          echo "> output ${path#"$MAMBA_ROOT_PREFIX"}, a $(stat -c %F "$path"), in envs: $(ls "$MAMBA_ROOT_PREFIX/envs")"
          echo "> ${CONDARC#"$RUNNER_TEMP"}: $(cat "$CONDARC")"
          test "$MAMBA_EXE" -ef "$(type -P micromamba)"
          bash -lc 'echo "> nested login shell: $CONDA_DEFAULT_ENV"'
      - run: |
          echo "> login: $CONDA_DEFAULT_ENV, origin $(origin), LAB $LAB, KIT [$KIT], $(type -t micromamba), conda [$(type -t conda)]"
          test "$(whereabouts)" = "$CONDA_PREFIX"
          test "$(realpath "$CONDA_PREFIX")" = "$CONDA_PREFIX"
          echo "echo changed" >> "$CONDA_PREFIX/bin/origin"
          micromamba install -qy kit
      - shell: /bin/bash -l {0}
        run: 'echo "> later: $KIT"; micromamba deactivate; echo "> deactivated [$CONDA_PREFIX]"'
      - shell: micromamba-shell {0}
        run: 'echo "> its own shell: $(kit)"'
      - shell: bash
        run: |
          micromamba create -qy -n lab origin
          echo "> made anew: $(micromamba run -n lab origin)"
          [[ ${{ matrix.row }} = 1 ]] || micromamba env remove -qy -n lab
          echo "> left: [$(ls "$MAMBA_ROOT_PREFIX/envs")]"

  variables:
    runs-on: self-hosted
    strategy: {matrix: {cuda: ['', '12.4']}}
    env: {CONDA_OVERRIDE_CUDA: '${{ matrix.cuda }}'}
    steps:
      - uses: mamba-org/setup-micromamba@v1
        with: {environment-name: lab, create-args: device, condarc: 'channels: [${{ env.ONE }}]'}
      - run: echo "> $(device)"

  # The real action fails if it cleans up twice.
  again:
    runs-on: self-hosted
    steps:
      - run: 'echo "channels: [$TWO, $ONE]" > channels.yml'
      - uses: mamba-org/setup-micromamba@v3
        with: {environment-name: first, create-args: origin kit, condarc-file: channels.yml, post-cleanup: none}
      - run: echo "> $CONDA_DEFAULT_ENV $(origin) ${CONDARC#"$PWD"}"
      - uses: mamba-org/setup-micromamba@v3
        with: {environment-name: second, create-args: '-c ${{ env.ONE }} origin', condarc-file: channels.yml, post-cleanup: none}
      - run: echo "> $CONDA_DEFAULT_ENV $(origin), first $(micromamba run -n first origin), $KIT"
      - uses: mamba-org/setup-micromamba@v3
        with: {environment-name: first, create-args: device, condarc-file: channels.yml, post-cleanup: none}
      - run: echo "> $CONDA_DEFAULT_ENV $(device) [$(type -P origin)]" $(ls "$MAMBA_ROOT_PREFIX/envs")

  no-shell:
    runs-on: self-hosted
    steps:
      - uses: mamba-org/setup-micromamba@v2
        with:
          environment-name: empty
          init-shell: none
          generate-run-shell: false
          condarc: 'channels: [${{ env.ONE }}]'
      - run: |
          echo "> [$CONDA_PREFIX] [$(type -P micromamba-shell)] $(ls "$MAMBA_ROOT_PREFIX/envs/empty")"
          printf '%s\n' "channels: [$TWO, nodefaults]" 'dependencies: [kit]' > closed.yml
          printf '%s\n' @EXPLICIT "$TWO/noarch/origin-1-0.tar.bz2" > list.txt
      - id: closed
        continue-on-error: true
        uses: mamba-org/setup-micromamba@v2
        with: {environment-name: closed, environment-file: closed.yml, init-shell: none, condarc: 'channels: [${{ env.ONE }}]', post-cleanup: none}
      - uses: mamba-org/setup-micromamba@v2
        with: {environment-name: listed, environment-file: list.txt, init-shell: none, condarc: 'channels: [${{ env.ONE }}]'}
      - run: echo "> nodefaults ${{ steps.closed.outcome }}, listed $(micromamba run -n listed origin)"

  refused:
    runs-on: self-hosted
    steps:
      - uses: mamba-org/setup-micromamba@v2
        with: {create-args: origin}
