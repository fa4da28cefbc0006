# Where each release keeps the token, which tags it takes and which outputs it has.
on: push
jobs:
  versions:
    runs-on: self-hosted
    steps:
      - id: v3
        uses: actions/checkout@v3
        with: {github-server-url: '${{ github.server_url }}', path: v3}
      - id: v4_1_7
        uses: actions/checkout@692973e3d937129bcbf40652eb9f2f61becf3332
        with: {github-server-url: '${{ github.server_url }}', path: v4.1.7, fetch-depth: 2.9}
      - id: v4_2_2
        uses: actions/checkout@11bd71901bbe5b1630ceea73d27597364c9af683
        with: {github-server-url: '${{ github.server_url }}', path: v4.2.2, fetch-tags: true}
      - uses: actions/checkout@v6.0.0
        with: {github-server-url: '${{ github.server_url }}', path: v6.0.0, fetch-tags: true}
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd
        with: {github-server-url: '${{ github.server_url }}', path: v6.0.2, fetch-tags: true}
      - id: v7
        uses: actions/checkout@v7
        with: {repository: private/leaf, ref: ripe, path: v7}
      - run: |
          "$BOX/shared/look" 'side by side' v3 v4.1.7 v4.2.2 v6.0.0 v6.0.2 v7
          echo "> outputs: ${{ steps.v3.outputs.ref }}, ${{ steps.v4_1_7.outputs.commit }}, ${{ steps.v4_2_2.outputs.ref }}, ${{ steps.v7.outputs.commit }}"
          git -C v7 worktree add -q ../linked
          git -C linked fetch -q && echo "> a worktree has the token"
          git config --file v7/.git/config --includes --get-regexp extraheader || echo "> no other repository has"
