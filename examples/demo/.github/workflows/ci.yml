name: CI
on: push

jobs:
  test:
    runs-on: self-hosted
    outputs:
      boiler-pressure: ${{ steps.measure.outputs.pressure }}
    steps:
      - uses: actions/checkout@v4

      - uses: actions/setup-python@v5
        with:
          python-version: 3.x

      - name: Run the tests
        run: python -m unittest discover --start-directory tests --verbose

      - name: Heat the boiler, and watch the lines arrive
        id: measure
        shell: python
        env:
          PYTHONPATH: .
        run: |
          import os, time
          from boiler import pressure_kpa

          for celsius in range(20, 101, 20):
              print(f"{celsius:3} °C: {pressure_kpa(celsius):5.1f} kPa", flush=True)
              time.sleep(0.4)
          with open(os.environ["GITHUB_OUTPUT"], "a") as output:
              print(f"pressure={pressure_kpa(100):.0f} kPa", file=output)

      - name: Leave a process behind, for the runner to find
        run: setsid env -i sleep 3600 > /dev/null 2>&1 &
