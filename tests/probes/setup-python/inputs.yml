on: push
jobs:
  untouched:
    runs-on: self-hosted
    steps:
      - {id: none, uses: actions/setup-python@v6}
      - {id: quiet, uses: actions/setup-python@v6, with: {python-version: '3.1', update-environment: false}}
      - run: |
          echo "> [${{ steps.none.outputs.python-version }}] [$pythonLocation$LD_LIBRARY_PATH$PKG_CONFIG_PATH]"
          '${{ steps.quiet.outputs.python-path }}' && echo "> ${{ steps.quiet.outputs.python-version }}"
  versions:
    needs: untouched
    runs-on: self-hosted
    steps:
      - run: |
          printf '# pinned\r\n3.2.0\r\n3.1.9/envs/app\r\n' > .python-version
          echo 'project = { name = "x", requires-python = ">=3.1,<3.3" }' > project.toml
          echo 'project.requires-python = "~=3.1"' > compatible.toml
          echo 'tool.poetry.dependencies.python = "^3.1"' > poetry.toml
          (echo 'project.name = "x"'; cat poetry.toml) > mixed.toml
          echo 'requires = { python_version = "3.2", python_full_version = "3.1.9" }' > Pipfile
          printf 'nodejs 22\n# python 3.1\npython v3.2.0\n' > .tool-versions
          echo '[project' > broken.toml
      - {id: series, uses: actions/setup-python@v6, continue-on-error: true, with: {python-version: '3.1'}}
      - {id: exact, uses: actions/setup-python@v6, continue-on-error: true, with: {python-version: 3.1.9}}
      - {id: major, uses: actions/setup-python@v6, continue-on-error: true, with: {python-version: 3.x}}
      - {id: range, uses: actions/setup-python@v6, continue-on-error: true, with: {python-version: '>=3.1 <3.3'}}
      - {id: hyphen, uses: actions/setup-python@v6, continue-on-error: true, with: {python-version: 3.1.0 - 3.1.9}}
      - {id: dev, uses: actions/setup-python@v6, continue-on-error: true, with: {python-version: 3.98-dev}}
      - {id: candidate, uses: actions/setup-python@v6, continue-on-error: true, with: {python-version: 3.98.0-rc.1}}
      - {id: prerelease, uses: actions/setup-python@v6, continue-on-error: true, with: {python-version: '3.98', allow-prereleases: true}}
      - {id: suffix, uses: actions/setup-python@v6, continue-on-error: true, with: {python-version: 3.13t}}
      - {id: free, uses: actions/setup-python@v6, continue-on-error: true, with: {python-version: '3.13', freethreaded: true}}
      - {id: several, uses: actions/setup-python@v6, continue-on-error: true, with: {python-version: "3.2\n3.1"}}
      - {id: both, uses: actions/setup-python@v6, continue-on-error: true, with: {python-version: '3.2', python-version-file: absent}}
      - {id: usual, uses: actions/setup-python@v6, continue-on-error: true, with: {}}
      - {id: project, uses: actions/setup-python@v6, continue-on-error: true, with: {python-version-file: project.toml}}
      - {id: compatible, uses: actions/setup-python@v6, continue-on-error: true, with: {python-version-file: compatible.toml}}
      - {id: poetry, uses: actions/setup-python@v6, continue-on-error: true, with: {python-version-file: poetry.toml}}
      - {id: mixed, uses: actions/setup-python@v6, continue-on-error: true, with: {python-version-file: mixed.toml}}
      - {id: pipfile, uses: actions/setup-python@v6, continue-on-error: true, with: {python-version-file: Pipfile}}
      - {id: tools, uses: actions/setup-python@v6, continue-on-error: true, with: {python-version-file: .tool-versions}}
      - {id: absent, uses: actions/setup-python@v6, continue-on-error: true, with: {python-version-file: absent}}
      - {id: broken, uses: actions/setup-python@v6, continue-on-error: true, with: {python-version-file: broken.toml}}
      - {id: pip, uses: actions/setup-python@v6, continue-on-error: true, with: {python-version: '3.1', pip-version: 1.2.3.4}}
      - {id: cache, uses: actions/setup-python@v6, continue-on-error: true, with: {python-version: '3.1', cache: pip}}
      - {id: elsewhere, uses: actions/setup-python@v6, env: {AGENT_TOOLSDIRECTORY: '${{ vars.OTHER_TOOLS }}'}, with: {python-version: '3.1'}}
      - run: |
          cat <<'END'
          > series ${{ steps.series.outcome }} ${{ steps.series.outputs.python-version }}
          > exact ${{ steps.exact.outcome }} ${{ steps.exact.outputs.python-version }}
          > major ${{ steps.major.outcome }} ${{ steps.major.outputs.python-version }}
          > range ${{ steps.range.outcome }} ${{ steps.range.outputs.python-version }}
          > hyphen ${{ steps.hyphen.outcome }} ${{ steps.hyphen.outputs.python-version }}
          > dev ${{ steps.dev.outcome }} ${{ steps.dev.outputs.python-version }}
          > candidate ${{ steps.candidate.outcome }} ${{ steps.candidate.outputs.python-version }}
          > prerelease ${{ steps.prerelease.outcome }} ${{ steps.prerelease.outputs.python-version }}
          > suffix ${{ steps.suffix.outcome }} ${{ steps.suffix.outputs.python-version }}
          > free ${{ steps.free.outcome }} ${{ steps.free.outputs.python-version }}
          > several ${{ steps.several.outcome }} ${{ steps.several.outputs.python-version }}
          > both ${{ steps.both.outcome }} ${{ steps.both.outputs.python-version }}
          > usual ${{ steps.usual.outcome }} ${{ steps.usual.outputs.python-version }}
          > project ${{ steps.project.outcome }} ${{ steps.project.outputs.python-version }}
          > compatible ${{ steps.compatible.outcome }} ${{ steps.compatible.outputs.python-version }}
          > poetry ${{ steps.poetry.outcome }} ${{ steps.poetry.outputs.python-version }}
          > mixed ${{ steps.mixed.outcome }} ${{ steps.mixed.outputs.python-version }}
          > pipfile ${{ steps.pipfile.outcome }} ${{ steps.pipfile.outputs.python-version }}
          > tools ${{ steps.tools.outcome }} ${{ steps.tools.outputs.python-version }}
          > absent ${{ steps.absent.outcome }} ${{ steps.absent.outputs.python-version }}
          > broken ${{ steps.broken.outcome }} ${{ steps.broken.outputs.python-version }}
          > pip ${{ steps.pip.outcome }} ${{ steps.pip.outputs.python-version }}
          > cache ${{ steps.cache.outcome }} ${{ steps.cache.outputs.python-version }}
          > elsewhere ${{ steps.elsewhere.outcome }} ${{ steps.elsewhere.outputs.python-version }}
          END
          for list in "$PATH" "$LD_LIBRARY_PATH"; do echo ">" $(grep -o 'Python/3[^:]*' <<<"${list//$ARCH/ARCH}"); done
