# The smallest workflow, for any system: stoker run hello.yml
on: push

jobs:
  hello:
    runs-on: self-hosted
    steps:
      - run: echo "Hello from ${{ runner.os }}"
