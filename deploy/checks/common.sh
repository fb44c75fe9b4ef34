# shellcheck shell=bash
# Sourced by the scripts beside it. checks.mk sets WORK, SHARED and PIP.
set -euo pipefail

here=$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")
clone=$(readlink -f "$here/../..")

python_of() {
    case $1 in
        bookworm) echo 3.11 ;;
        trixie) echo 3.13 ;;
        *) echo "unknown suite $1" >&2 && return 1 ;;
    esac
}

# bootstrap SUITE FOLDER OPTION...: a Debian tree from this machine's own mirror.
bootstrap() {
    local suite=$1 folder=$2 mirror
    # shellcheck disable=SC2016 # apt expands it
    mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | sed -n 1p)
    rm -rf --one-file-system "$folder"
    mkdir -p "$folder"
    mmdebstrap --quiet --dpkgopt=force-unsafe-io "${@:3}" \
        "$suite" "$folder" "deb $mirror $suite main" "deb $mirror $suite-backports main"
}

# pip_for SUITE MACHINE COMMAND ARGUMENT...: pip on behalf of another Python and processor.
pip_for() {
    local platforms=("--platform=manylinux2014_$2") glibc
    for glibc in {17..36}; do platforms+=("--platform=manylinux_2_${glibc}_$2"); done
    "$PIP" "$3" --quiet --no-deps --only-binary=:all: --python-version "$(python_of "$1")" \
        "${platforms[@]}" "${@:4}"
}

# fetch_wheels SUITE MACHINE FOLDER
fetch_wheels() {
    pip_for "$1" "$2" download --requirement "$clone/deploy/constraints.txt" --dest "$3"
}

# plan_boot MACHINE ARGUMENT...: the next boot runs pytest with these arguments, then powers off.
plan_boot() {
    rm -rf "$1/srv/checks" "$1/srv/report" "$1/srv/passed"
    cp -r "$here/guest" "$1/srv/checks"
    cp "$here"/guest/*.service "$1/etc/systemd/system"
    printf '%s\n' "${@:2}" > "$1/srv/checks/arguments"
}
