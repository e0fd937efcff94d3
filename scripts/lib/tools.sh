# shellcheck shell=sh
# Ways to get a program into target/tools/bin. Source this from the root of the repository.

TOOLS=$PWD/target/tools
mkdir -p "$TOOLS/bin"
case $PATH in
"$TOOLS/bin":*) ;;
*) PATH=$TOOLS/bin:$PATH ;;
esac
export TOOLS PATH

have() {
    command -v "$1" >/dev/null 2>&1
}

fail() {
    echo "error: $1" >&2
    exit 1
}

# conda_create FOLDER PACKAGE[=VERSION]...
conda_create() {
    echo "Fetching $2 from conda-forge" >&2
    rm -rf "$1"
    micromamba create --quiet --yes --override-channels --channel conda-forge --prefix "$@" >&2
}

# from_conda PACKAGE PROGRAM
from_conda() {
    have micromamba && conda_create "$TOOLS/conda/$1" "$1" &&
        ln -sf "$TOOLS/conda/$1/bin/$2" "$TOOLS/bin/$2"
}

# from_debian PACKAGE PROGRAM: unpacks the package without installing it, so it needs no root.
from_debian() (
    have apt-get || exit 1
    echo "Fetching $1 from Debian" >&2
    debian=$TOOLS/debian
    own_apt() {
        apt-get -qq -o "Dir::State::Lists=$debian/lists" -o "Dir::Cache=$debian/cache" "$@" >&2
    }
    rm -rf "${debian:?}/$1"
    mkdir -p "$debian/lists/partial" "$debian/cache" "$debian/$1" &&
        cd "$debian/$1" &&
        own_apt update &&
        own_apt download "$1" &&
        dpkg-deb --extract ./*.deb . &&
        ln -sf "$debian/$1/usr/bin/$2" "$TOOLS/bin/$2"
)

# need PROGRAM [CONDA-PACKAGE [DEBIAN-PACKAGE]]: from PATH, else conda-forge, else Debian.
need() {
    have "$1" || from_conda "${2:-$1}" "$1" || from_debian "${3:-$1}" "$1" ||
        fail "could not fetch $1; install it, or install micromamba, and run this again"
}
