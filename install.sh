#!/usr/bin/env bash
# Installs outcome-gate into a private environment. A failed upgrade leaves the working one in place.
set -euo pipefail

usage() {
  cat <<'TEXT'
usage: install.sh [PROJECT [INIT FLAGS]]  install, then run `outcome-gate init` in PROJECT (default: here)
       install.sh --demo                  install, then run the demo
       install.sh --uninstall [PROJECT]   remove the hooks from PROJECT (default: here), then the tool

OUTCOME_GATE_EXTRAS=postgres,otel adds extras. PYTHON names the interpreter.
TEXT
}

fail() {
  echo "install.sh: $*" >&2
  exit 1
}

source_dir=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd -P)
home=${XDG_DATA_HOME:-$HOME/.local/share}/outcome-gate
command=$HOME/.local/bin/outcome-gate
# Hooks are registered through this link, so an upgrade needs no new `init`.
python=$home/current/bin/python
entry='from outcome_gate.__main__ import main; main()'

find_python() {
  local name
  for name in ${PYTHON:-python3 python3.14 python3.13 python3.12 python3.11 python}; do
    if "$name" -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null; then
      echo "$name"
      return
    fi
  done
  fail "Python 3.11 or later is needed. Install it, or set PYTHON to its path"
}

build() {
  local base=$1 target=$2 package=$source_dir${extras:+[$extras]}
  local flags=(install --quiet --disable-pip-version-check "$package")
  # An environment with no pip of its own starts faster, and Debian's venv can make no other.
  if "$base" -m pip --python "$base" --version >/dev/null 2>&1; then
    "$base" -m venv --without-pip "$target" && "$base" -m pip --python "$target/bin/python" "${flags[@]}"
  elif "$base" -m venv "$target" >/dev/null 2>&1; then
    "$target/bin/python" -I -m pip "${flags[@]}"
  else
    fail "$base has neither venv nor pip. On Debian or Ubuntu, install python3-venv"
  fi
}

install() {
  local base previous old
  base=$(find_python)
  mkdir -p "$home" "$(dirname "$command")"
  extras=${OUTCOME_GATE_EXTRAS-$(cat "$home/current/extras" 2>/dev/null || true)}
  draft=$(mktemp -d "$home/env.XXXXXX")
  trap 'rm -rf "$draft"' EXIT
  echo "Installing outcome-gate into $home" >&2
  if ! build "$base" "$draft" || ! "$draft/bin/python" -I -c "$entry" demo >/dev/null; then
    fail "the installation failed, and any earlier one is unchanged"
  fi
  echo "$extras" >"$draft/extras"
  previous=$(readlink "$home/current" || true)
  ln -sfn "$draft" "$home/next"
  "$base" -c 'import os, sys; os.replace(*sys.argv[1:])' "$home/next" "$home/current"
  trap - EXIT
  for old in "$home"/env.*; do # A hook may still be running from the previous one.
    [ "$old" = "$draft" ] || [ "$old" = "$previous" ] || rm -rf "$old"
  done
  rm -f "$command"
  "$base" -c 'import shlex, sys; print("#!/bin/sh\nexec", shlex.join(sys.argv[1:]), "\"$@\"")' \
    "$python" -I -c "$entry" >"$command"
  chmod +x "$command"
  case ":$PATH:" in
    *":$(dirname "$command"):"*) ;;
    *) echo "Add $(dirname "$command") to PATH to use the outcome-gate command." >&2 ;;
  esac
}

# Under `set -u` some old versions of bash refuse an empty "$@", hence ${1+"$@"}.
case ${1:-} in
  -h | --help) usage ;;
  --demo)
    install
    "$command" demo
    ;;
  --uninstall)
    shift
    if [ -x "$python" ]; then "$python" -I -c "$entry" uninstall ${1+"$@"}; fi
    if grep -qsF "$entry" "$command"; then rm "$command"; fi
    rm -rf "$home"
    echo "Removed $home. Any other project that has the hooks blocks until they leave its settings."
    ;;
  -*)
    usage >&2
    exit 2
    ;;
  *)
    [ -d "${1:-.}" ] || fail "$1 is no folder. Name your project's root"
    install
    if [ $# -eq 0 ] && [ "$(pwd -P)" = "$source_dir" ]; then
      echo "Installed. Now run \`outcome-gate init\` in your project."
    else
      "$command" init ${1+"$@"}
    fi
    ;;
esac
