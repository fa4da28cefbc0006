# shellcheck shell=bash
# octo/app has the submodule lib, which has the private submodule leaf. Both are a commit behind.
need git
cp "$PROBES/look" "$BOX/shared/look"
cd "$BOX/server" || exit
export GIT_AUTHOR_DATE='2024-01-01T00:00:00Z' GIT_COMMITTER_DATE='2024-01-01T00:00:00Z'

commit() { echo "$1" >"$1" && git add . && git commit -qm "$1"; }
# link PATH URL REPOSITORY
link() {
  printf '[submodule "the/%s"]\npath = %s\nurl = %s\n' "$1" "$1" "$2" >.gitmodules
  mkdir "$1"
  git update-index --add --cacheinfo "160000,$(git -C "../../$3" rev-parse HEAD~1),$1"
}

git init -q private/leaf
(cd private/leaf && commit seed && commit green && git tag ripe && commit brown)
git init -q -b trunk octo/lib
(cd octo/lib && commit first && git tag -am note v0 && git branch other &&
  link leaf git@127.0.0.1:private/leaf private/leaf && commit second && commit third && git tag tip)
git init -q octo/app
(cd octo/app && commit one && git tag -am note v1 && link lib ../lib octo/lib && commit two &&
  git checkout -qb topic && commit side && git checkout -q main && commit three)

git clone -q "$DEPOT/octo/app" "$BOX/project"
echo '{"ref": "refs/heads/main", "repository": {"owner": {"id": 42}}}' >"$BOX/event.json"
printf '%s\n' --payload "$BOX/event.json" --secret GITHUB_TOKEN=right-token >>"$PROBE_ARGUMENTS"
