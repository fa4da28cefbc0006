on: push
jobs:
  mirror:
    runs-on: self-hosted
    steps:
      - uses: mamba-org/setup-micromamba@v2
        with: {environment-name: lab, create-args: origin}
      - shell: bash -el {0}
        run: echo "> $(origin), by $(tr -d '\n' < "$CONDARC")"
