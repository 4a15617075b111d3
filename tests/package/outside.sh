# shellcheck shell=bash
# What the checks of packages share: a folder outside the checkout, and a repository in it.
set -euo pipefail
checkout=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

fail() { printf 'FAILED: %s\n' "$*" >&2; exit 1; }
expect() { [[ $1 == *"$2"* ]] || fail "'$2' is not in: $1"; }

quietly() {
    "$@" >"$work/log" 2>&1 || { cat "$work/log" >&2; fail "$*"; }
}

# A repository of the files as they are now, since archives and clones hold only what is committed.
make_repository() {
    local file
    mkdir "$work/repository"
    cd "$checkout"
    git ls-files -z --cached --others --exclude-standard | while IFS= read -r -d '' file; do
        [[ ! -f $file ]] || printf '%s\0' "$file"
    done | tar --null -T - -cf - | tar -xf - -C "$work/repository"
    cd "$work/repository"
    git init --quiet
    git add .
    git -c user.name=test -c user.email=test@localhost -c commit.gpgsign=false commit -qm Snapshot
}
