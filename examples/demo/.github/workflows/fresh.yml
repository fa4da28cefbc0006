name: A fresh machine
on: workflow_dispatch

jobs:
  litter:
    runs-on: self-hosted
    steps:
      - name: Look for what an earlier job has left
        run: |
          echo "Found an SSH key: $(test -e ~/.ssh/id_demo && echo yes || echo no)"
          echo "Found a program: $(test -e /usr/local/bin/demo && echo yes || echo no)"
          echo "Found a warm cache: $(test -e ~/.cache/demo && echo yes || echo no)"

      - name: Leave all three
        run: |
          mkdir -p ~/.ssh && touch ~/.ssh/id_demo ~/.cache/demo
          if sudo -n install /bin/true /usr/local/bin/demo 2> /dev/null; then echo "Installed a program with sudo"; fi
