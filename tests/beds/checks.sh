# shellcheck shell=bash
# For tests that are scripts. Each test is a function named test_*, and ends at its first failure.

fail() {
  echo "FAILED at ${0##*/}:${BASH_LINENO[-4]}: $*"
  exit 1
}

# expect EXIT_CODE TEXT COMMAND...: it ends with that code, and has printed that text.
expect() {
  local status=0 output
  output=$(timeout 120 "${@:3}" 2>&1) || status=$?
  [[ $status == "$1" && $output == *"$2"* ]] ||
    fail "$(printf '%s\n' "${*:3}" "wanted exit code $1 and: $2" "got $status and: $output")"
}

expect_same() {
  [[ $1 == "$2" ]] || fail "wanted '$2', got '$1'"
}

# wait_for TEXT COMMAND...: follows a command that does not end, until it has printed that text.
wait_for() {
  local follower status=0
  exec 9< <(exec timeout 120 "${@:2}" 2>&1)
  follower=$!
  grep --quiet --fixed-strings -- "$1" <&9 || status=$?
  kill "$follower" 2>/dev/null || true
  exec 9<&-
  ((status == 0)) || fail "${*:2} never printed: $1"
}

# In the order of the file. `after_each` puts things back.
run_tests() {
  local name status failures=0
  while read -r name; do
    (
      set -e
      trap 'echo "FAILED at line $LINENO: $BASH_COMMAND"' ERR
      "$name"
    ) </dev/null
    status=$?
    after_each >/dev/null 2>&1 </dev/null
    if ((status == 0)); then echo "ok      $name"; else echo "FAILED  $name" && ((++failures)); fi
  done < <(grep -oE '^test_\w+' "$0")
  echo "$failures failed"
  ((failures == 0))
}
