# Each login shell starts conda two or three times, so there are few.
on: push
env:
  ONE: ${{ github.server_url }}/one
  TWO: ${{ github.server_url }}/two
jobs:
  # The second row has what the first has left in the cache.
  file:
    runs-on: self-hosted
    strategy: {matrix: {row: [1, 2]}}
    steps:
      - run: |
          cat > lab.yml <<END
          name: ignored
          channels: [$TWO]
          dependencies: [origin, python=3.10, whereabouts]
          variables: {LAB: open}
          END
      - id: setup
        uses: conda-incubator/setup-miniconda@v4
        with:
          environment-file: lab.yml
          activate-environment: lab
          python-version: '3.11'
          channels: ${{ env.ONE }}
          conda-remove-defaults: true
          add-pip-as-python-dependency: false
          auto-activate: false
      - env: {OUTPUTS: '${{ toJSON(steps.setup.outputs) }}'}
        run: |
          echo "> plain: prefix [$CONDA_PREFIX], origin [$(type -P origin)], $(type -t conda) $(type -P conda)"
          echo "> $CONDA/envs/lab is a $(stat -c %F "$CONDA/envs/lab"), made for $("$CONDA/envs/lab/bin/whereabouts")"
          echo "> in envs: $(ls "$CONDA/envs"), in the workspace: $(ls)"
          grep environment <<<"${OUTPUTS//$PWD/.}" | sed 's/^ */> /; s/,$//' | sort
          sed "s|$HOME|~|; s/^/> condarc /" "${CONDARC:-$HOME/.condarc}"
      - shell: bash -l {0}
        run: |
          echo "> login: $CONDA_DEFAULT_ENV at level $CONDA_SHLVL, origin $(origin), python $(python), LAB $LAB, KIT [$KIT]"
          [[ -o errexit && -o pipefail ]] && echo "> strict"
          echo "echo changed" >> "$CONDA_PREFIX/bin/origin"
          [[ ${{ matrix.row }} = 2 ]] || "$CONDA_EXE" install -q kit
      - if: matrix.row == 1
        shell: pwsh
        run: '"> later: $env:KIT"'

  again:
    runs-on: self-hosted
    steps:
      - run: |
          printf '%s\n' "channels: [$TWO, nodefaults]" 'dependencies: [kit]' > closed.yml
          printf '%s\n' "channels: [$TWO]" 'channel_priority: strict' > condarc.yml
      - id: closed
        continue-on-error: true
        uses: conda-incubator/setup-miniconda@v4
        with: {environment-file: closed.yml, activate-environment: closed, channels: '${{ env.ONE }}'}
      - uses: conda-incubator/setup-miniconda@v4
        with: {channels: '${{ env.ONE }},nodefaults', condarc-file: condarc.yml}
      - run: |
          echo "> nodefaults ${{ steps.closed.outcome }}"
          grep -A2 '^channel' "${CONDARC:-$HOME/.condarc}" | grep -e http -e strict | sed 's/^ */> /'
          conda create -q -n test origin kit
      - shell: bash -el {0}
        run: 'echo "> made anew: $KIT at level $CONDA_SHLVL, over $CONDA_PREFIX_1, origin $(origin)"'

  no-init:
    runs-on: self-hosted
    steps:
      - uses: conda-incubator/setup-miniconda@v4
        with: {activate-environment: '', run-init: false, channels: '${{ env.ONE }}'}
      - shell: bash -el {0}
        run: echo "> [$CONDA_PREFIX] $CONDA"
