# shellcheck shell=bash
# Installs what is missing and builds. For tools/run, tools/test and .ci/run to source.
# Everything here writes to stderr, so that stdout is the program's alone.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
build=$root/build

say() {
    echo "yoke: $*" >&2
}

have() {
    command -v "$1" >/dev/null
}

have_module() {
    have pkg-config && pkg-config --exists "$1"
}

have_header() {
    have cc && echo "#include <$1>" | cc -E -x c - >/dev/null 2>&1
}

# Whether what a Debian package provides is here, from whatever source.
provided() {
    case $1 in
    gcc) have cc ;;
    libc6-dev) have_header stdio.h ;;
    g++) have c++ ;;
    ninja-build) have ninja ;;
    libstarpu-dev) have_module starpu-1.4 || have_module starpu-1.3 ;;
    libhwloc-dev) have_module hwloc ;;
    ocl-icd-opencl-dev) have_module OpenCL ;;
    libjansson-dev) have_module jansson ;;
    libopenblas-dev) have_module openblas ;;
    liblapacke-dev) have_header lapacke.h ;;
    libglpk-dev) have_header glpk.h ;;
    libomp-dev) have clang && echo '#include <omp.h>' | clang -E -x c - >/dev/null 2>&1 ;;
    catch2) have_module catch2 ;;
    pocl-opencl-icd) compgen -G '/etc/OpenCL/vendors/*pocl*' >/dev/null ;;
    any-opencl-driver) compgen -G '/etc/OpenCL/vendors/*.icd' >/dev/null ;;
    *) have "$1" ;;
    esac
}

apt_get() {
    local as_root=()
    [ "$(id -u)" -eq 0 ] || as_root=(sudo)
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -q -o DPkg::Lock::Timeout=300 "$@" >&2 </dev/null
}

# Takes Debian package names.
install_missing() {
    local package missing=()
    for package in "$@"; do
        provided "$package" || missing+=("${package/any-opencl-driver/pocl-opencl-icd}")
    done
    [ ${#missing[@]} -gt 0 ] || return 0
    if ! have apt-get || { [ "$(id -u)" -ne 0 ] && ! have sudo; }; then
        say "please install these, given by their Debian names, and run this again: ${missing[*]}"
        exit 1
    fi
    say "installing ${missing[*]}"
    # One unreachable source fails the update, though the others may have all that is needed.
    apt_get update || true
    apt_get install -y --no-install-recommends "${missing[@]}"
}

# shellcheck disable=SC2034 # for the scripts that source this
run_packages=(gcc libc6-dev pkg-config meson ninja-build libstarpu-dev libhwloc-dev ocl-icd-opencl-dev
    any-opencl-driver libjansson-dev libglpk-dev libopenblas-dev liblapacke-dev)
# shellcheck disable=SC2034
test_packages=(g++ catch2 pocl-opencl-icd oclgrind)

# Runs a command, and shows its output only if it fails.
quietly() {
    local output
    output=$("$@" 2>&1) || {
        echo "$output" >&2
        return 1
    }
}

# Takes options for Meson, which apply if the build folder is new.
configure() {
    [ -f "$build/build.ninja" ] || quietly meson setup "$@" "$build" "$root"
}
