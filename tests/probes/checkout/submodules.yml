on: push
jobs:
  submodules:
    runs-on: self-hosted
    steps:
      - uses: actions/checkout@v4
        with: {github-server-url: '${{ github.server_url }}', path: old, submodules: recursive}
      - run: |
          "$BOX/shared/look" shallow old old/lib old/lib/leaf
          git -C old/lib/leaf fetch -q && echo "> a submodule has the token"
      - uses: actions/checkout@v7
        with: {github-server-url: '${{ github.server_url }}', path: new, submodules: recursive, fetch-depth: 0}
      - run: |
          "$BOX/shared/look" whole new/lib new/lib/leaf
          git -C new/lib/leaf fetch -q && echo "> a submodule has the token"
          touch old/lib/litter; echo changed > old/lib/first
      - uses: actions/checkout@v4
        with: {github-server-url: '${{ github.server_url }}', path: old, submodules: true, persist-credentials: false}
      - run: '"$BOX/shared/look" again old/lib old/lib/leaf'
