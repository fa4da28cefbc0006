on: push
jobs:
  safe-directory:
    runs-on: self-hosted
    steps:
      - run: |
          mkdir safe unsafe; chown 1234 safe unsafe
          git config --global core.autocrlf true
      - uses: actions/checkout@v4
        with: {github-server-url: '${{ github.server_url }}', path: safe}
      - run: touch safe/litter safe/.git/objects/kept
      - uses: actions/checkout@v7
        with: {github-server-url: '${{ github.server_url }}', path: safe, ref: topic}
      - id: unsafe
        uses: actions/checkout@v4
        with: {github-server-url: '${{ github.server_url }}', path: unsafe, set-safe-directory: false}
        continue-on-error: true
      - run: |
          echo "> files: $(ls safe | xargs); used again: $(ls safe/.git/objects/kept)"
          echo "> the account's settings count: $(wc -c < safe/one)"
          echo "> and are unchanged: $(git config --global --get-all safe.directory)"
          echo "> without: ${{ steps.unsafe.outcome }}"
