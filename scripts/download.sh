# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=sh
#
# Downloads from Debian into the package cache, for fetch-debian and
# fetch-qemu. A file appears there only when it is whole and apt has checked
# its signature.

cache=${project:?}/subprojects/packagecache
debian_keyring=/usr/share/keyrings/debian-archive-keyring.gpg
mkdir -p "$cache"

# Print the newest cached file whose name matches a pattern, or nothing.
cached() {
    find "$cache/" -maxdepth 1 -name "$1" | sort -V | tail -n 1
}

# Print the mirror that this system installs from, or nothing if it is not
# Debian.
debian_mirror() {
    command -v apt-get > /dev/null && [ -f "$debian_keyring" ] || return 0
    # shellcheck disable=SC2016 # apt expands these
    apt-get indextargets --no-release-info \
        --format '$(RELEASE) $(COMPONENT) $(REPO_URI)' |
        awk -v suite="$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release)" \
            '($1 == suite || $1 ~ /stable$/) && $2 == "main" { print $3; exit }'
}

# Usage: debian_download SUITE deb|deb-src PACKAGE...
#
# A private sources list needs no root and leaves the system's lists alone.
debian_download() (
    suite=$1 type=$2
    shift 2
    mirror=$(debian_mirror)
    [ -n "$mirror" ] || die "$*: not in $cache, and apt knows no Debian mirror"

    apt=$cache/apt/$suite-$type
    mkdir -p "$apt/lists/partial" "$apt/none"
    exec 9> "$apt/turn"
    flock 9
    echo "$type [signed-by=$debian_keyring] $mirror $suite main" \
        > "$apt/sources.list"
    private_apt() {
        apt-get -q -o Dir::Etc::SourceList="$apt/sources.list" \
            -o Dir::Etc::SourceParts="$apt/none" -o Dir::Cache="$apt/none" \
            -o Dir::State::Lists="$apt/lists" -o Acquire::Languages=none \
            -o Acquire::Retries=3 -o APT::Sandbox::User="$(id -un)" "$@" >&2
    }

    rm -rf "$apt/partial"
    mkdir "$apt/partial"
    cd "$apt/partial" || exit
    echo "Downloading $* from Debian $suite" >&2
    case $type in
    deb) set -- download "$@" ;;
    deb-src) set -- source --download-only --only-source "$@" ;;
    esac
    { private_apt update --error-on=any && private_apt "$@"; } ||
        die "cannot download from $mirror; see docs/building.md for" \
            "building without a network"
    find . \( -name '*.deb' -o -name '*.orig.tar.*' ! -name '*.asc' \) \
        -exec mv {} "$cache" \;
    rm -rf "$apt/partial"
)

# Usage: unpack_download TARBALL DIR [TAR-ARGUMENT...]
#
# Unpack a cached tarball, without its top directory, into an empty DIR.
unpack_download() (
    tarball=$1 into=$2
    shift 2
    echo "Unpacking ${tarball##*/}" >&2
    tar -C "$into" -xf "$tarball" --strip-components=1 --no-same-owner \
        --anchored --wildcards --no-wildcards-match-slash "$@" && return
    # A full disk or a wrong member is no reason to download it again.
    tar -tf "$tarball" > /dev/null 2>&1 && die "cannot unpack $tarball"
    rm -f "$tarball"
    die "removed the damaged download $tarball; please run again"
)
