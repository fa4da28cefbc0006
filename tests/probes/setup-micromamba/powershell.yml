on: push
jobs:
  powershell:
    runs-on: self-hosted
    steps:
      - uses: mamba-org/setup-micromamba@v2
        with:
          environment-name: lab
          create-args: kit
          init-shell: powershell
          condarc: 'channels: [${{ github.server_url }}/one]'
      - shell: pwsh
        run: '"> $env:KIT"; micromamba deactivate; "> [$env:CONDA_PREFIX]"'
      - shell: bash -el {0}
        run: echo "> bash [$CONDA_PREFIX]"
