# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=sh
#
# What every shell script here starts with. A script's help is the comment at
# its top.
set -eu

project=$(cd "$(dirname "$0")/.." && pwd)

die() {
    echo "${0##*/}: $*" >&2
    exit 1
}

help() {
    sed -n '4,/^[^#]/s/^# \{0,1\}//p' "$0"
}

bad_usage() {
    help >&2
    exit 2
}

case ${1:-} in
-h | --help)
    help
    exit
    ;;
--version)
    echo "${0##*/} (qemu-system-pto) $(cat "$project/VERSION")"
    exit
    ;;
esac

# The option --sanitize=KIND, for the scripts that take it first.
# shellcheck disable=SC2034
take_sanitize_option() {
    sanitize=none
    case ${1:-} in
    --sanitize=none | --sanitize=address | --sanitize=thread)
        sanitize=${1#*=}
        ;;
    --sanitize*) bad_usage ;;
    *) return 1 ;;
    esac
}

# Print where to make BUILD-DIR/DIR. Like QEMU, Kbuild cannot work in a path
# with a space, so it then goes along as NAME, and DIR is a link.
kbuild_dir() {
    case $1 in
    *[[:space:]]*)
        set -- "$1/$2" "$(realpath "$1/qemu")/$3"
        mkdir -p "${1%/*}"
        ln -sfn "$2" "$1"
        echo "$2"
        ;;
    *) echo "$1/$2" ;;
    esac
}
