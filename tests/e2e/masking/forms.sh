#!/usr/bin/env bash
# Prints each secret of a file as real programs quote and escape it: "> FORM TEXT", one a line.
# The secrets are separated by NUL. Each program starts once for all of them.
set -euo pipefail
mapfile -d '' secrets <"$1"
as() { sed "s/^/> $1 /"; }

for locale in C C.UTF-8; do
  (
    LC_ALL=$locale
    printf '%q\n' "${secrets[@]}" | as printf-q
    printf '%s\n' "${secrets[@]@Q}" | as at-Q
    for x in "${secrets[@]}"; do declare -p x; done | sed 's/^declare -- x=//' | as declare-p
    (
      PS4='+ '
      for x in "${secrets[@]}"; do
        set -x
        : "$x"
        set +x
      done
    ) 2>&1 | sed -n 's/^+* : //p' | as set-x
    env LC_ALL=$locale printf '%q\n' "${secrets[@]}" | as coreutils
  )
done
# shellcheck disable=SC2016
dash -c 'for x; do export x; export -p; done' - "${secrets[@]}" | sed -n 's/^export x=//p' | as dash

python3 -X utf8 -c '
import html, json, re, shlex, sys, urllib.parse as url
forms = {
    "json": json.dumps, "repr": repr, "ascii": ascii, "bytes": lambda s: repr(s.encode())[1:],
    "quote": url.quote, "quote_plus": url.quote_plus, "html": html.escape, "shlex": shlex.quote,
    "xmlchars": lambda s: html.escape(s, False).encode("ascii", "xmlcharrefreplace").decode(),
    "re": re.escape, "json-json": lambda s: json.dumps(json.dumps(s)),
    "url-url": lambda s: url.quote(url.quote(s)), "json-url": lambda s: url.quote(json.dumps(s)[1:-1]),
    "json-shlex": lambda s: shlex.quote(json.dumps(s)), "shlex-json": lambda s: json.dumps(shlex.quote(s)),
}
for secret in sys.argv[1:]:
    for name, form in forms.items():
        print(">", "python-" + name, form(secret))
' "${secrets[@]}"

# shellcheck disable=SC2016
node -e '
const forms = {
  json: JSON.stringify, component: encodeURIComponent, uri: encodeURI, escape,
  inspect: s => require("util").inspect(s).replace(/^`|`$/g, ""),
  params: s => new URLSearchParams({p: s}).toString().slice(2),
};
for (const secret of process.argv.slice(1))
  for (const name in forms) console.log(`> node-${name} ${forms[name](secret)}`);
' -- "${secrets[@]}"

printf '%s\n' "${secrets[@]}" | jq -Rr '@json, @uri, @html, @sh, ([.] | @csv, @tsv)' | as jq
printf '%s\n' "${secrets[@]}" | jq -Ra . | as jq-ascii
printf '%s\n' "${secrets[@]}" | grep --color=always -e '[a-m]' -e '$' |
  sed 's/^\x1b[^K]*K//; s/\x1b\[m\x1b\[K$//' | as grep
