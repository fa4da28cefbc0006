# What a second checkout in one job undoes, and what it leaves.
on: push
jobs:
  again:
    runs-on: self-hosted
    steps:
      - uses: actions/checkout@v4
        with: {github-server-url: '${{ github.server_url }}'}
      - run: |
          git update-index --skip-worktree one; git update-index --assume-unchanged two
          echo edited | tee one two three litter
          git config user.name Somebody; git branch mine; git tag marked
      - uses: actions/checkout@v4
        with: {github-server-url: '${{ github.server_url }}'}
      - run: |
          "$BOX/shared/look" clean .; echo "> $(cat one two three | xargs)"
          git update-index --skip-worktree one; echo edited | tee one three litter
      - uses: actions/checkout@v7
        with: {github-server-url: '${{ github.server_url }}', ref: topic, clean: false}
      - run: |
          "$BOX/shared/look" 'not clean' .; echo "> $(cat one two litter | xargs)"
      - uses: actions/checkout@v7
        with: {repository: octo/lib}
      - run: '"$BOX/shared/look" "another repository" .'
