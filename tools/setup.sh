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
    libfftw3-dev) have_module fftw3 ;;
    liblapacke-dev) have_header lapacke.h ;;
    libglpk-dev) have_header glpk.h ;;
    libomp-dev) have clang && echo '#include <omp.h>' | clang -E -x c - >/dev/null 2>&1 ;;
    libtbb-dev) have_module tbb ;;
    libopenmpi-dev) have_module ompi-c || have_module mpich || have mpicc ;;
    openmpi-bin) have mpirun ;;
    libsimgrid-dev) have_module simgrid ;;
    pajeng) have pj_dump ;;
    groff-base) have groff ;;
    graphviz) have dot ;;
    python3-venv) have python3 && python3 -c 'import ensurepip' 2>/dev/null ;;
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
    any-opencl-driver libjansson-dev libglpk-dev libopenblas-dev liblapacke-dev libopenmpi-dev
    openmpi-bin libfftw3-dev)
# shellcheck disable=SC2034
test_packages=(g++ catch2 pocl-opencl-icd oclgrind)
# For the benchmarks' peers.
# shellcheck disable=SC2034
benchmark_packages=(clang libomp-dev libtbb-dev)

cache_folder() {
    echo "${XDG_CACHE_HOME:-$HOME/.cache}/yoke"
}

# The cores that this process may use. A core's second thread does not count, as in Yoke.
core_count() {
    local threads
    threads=$(LC_ALL=C lscpu 2>/dev/null | sed -n 's/^ *Thread(s) per core: *//p' | head -n 1)
    echo $((($(env -u OMP_NUM_THREADS nproc) + ${threads:-1} - 1) / ${threads:-1}))
}

# Prints the CUDA toolkit's folder, or fails.
cuda_toolkit() {
    local folder on_path=
    if have nvcc; then on_path=$(dirname "$(dirname "$(realpath "$(command -v nvcc)")")"); fi
    for folder in "${CUDA_HOME:-}" "${CUDA_PATH:-}" "$on_path" /usr/local/cuda; do
        if [ -n "$folder" ] && [ -x "$folder/bin/nvcc" ]; then
            realpath "$folder"
            return
        fi
    done
    return 1
}

# Takes the toolkit's folder.
cuda_libraries() {
    if [ -e "$1/lib64/libcudart.so" ]; then echo "$1/lib64"; else echo "$1/lib"; fi
}

# Runs a command, and shows its output only if it fails.
quietly() {
    local output
    output=$("$@" 2>&1) || {
        echo "$output" >&2
        return 1
    }
}

# Takes a name and one or more commands for `pip install`. Prints the folder of a Python environment
# in the cache that has had them.
python_environment() {
    local folder command words
    folder=$(cache_folder)/python/$1-$({ python3 --version && echo "$@"; } | cksum | cut -d ' ' -f 1)
    if [ ! -f "$folder/complete" ]; then
        say "installing $1 in $folder"
        quietly python3 -m venv --clear "$folder" || return
        for command in "${@:2}"; do
            read -ra words <<<"$command"
            quietly "$folder/bin/python" -m pip install "${words[@]}" || return
        done
        touch "$folder/complete"
    fi
    echo "$folder"
}

# Others' readers of traces. PyPOP needs few of its dependencies for that.
install_trace_readers() {
    local folder
    (install_missing pajeng vite graphviz python3-venv) &&
        folder=$(python_environment pypop 'numpy pandas tables tqdm' '--no-deps nag-pypop==0.3.5') &&
        ln -sfn "$folder" "$build/pypop"
}

# ---- Choosing a StarPU ----

has_nvidia_gpu() {
    [ -e /dev/nvidiactl ] || { have nvidia-smi && nvidia-smi --list-gpus >/dev/null 2>&1; }
}

starpu_module() {
    if have_module starpu-1.4; then echo starpu-1.4; else echo starpu-1.3; fi
}

# Prints a macro of starpu_config.h, or its name if it is not defined.
starpu_setting() {
    local flags
    read -ra flags < <(pkg-config --cflags-only-I "$(starpu_module)")
    printf '#include <starpu_config.h>\n%s\n' "$1" | cc "${flags[@]}" -E -P -x c - | tail -n 1
}

# One from Spack, a module or PKG_CONFIG_PATH is the user's own choice.
starpu_is_the_distributions() {
    [ "$(pkg-config --variable=prefix "$(starpu_module)")" = /usr ]
}

build_starpu() {
    "$root/tools/build-starpu" "$@"
}

# Prints the prefix of a StarPU to use in place of the distribution's, if this machine needs one.
better_starpu() {
    local options=() reason='' most
    [ "${YOKE_STARPU:-}" != system ] && starpu_is_the_distributions || return 0
    most=$(starpu_setting STARPU_MAXCPUS)
    if [ "$(core_count)" -gt "$most" ]; then
        reason="drives $most of this machine's $(core_count) cores"
    fi
    if has_nvidia_gpu && [ "$(starpu_setting STARPU_USE_CUDA)" != 1 ]; then
        if cuda_toolkit >/dev/null; then
            options=(--cuda) reason="cannot use this machine's NVIDIA GPU through CUDA"
        else
            say "to use the NVIDIA GPU through CUDA, install the CUDA toolkit and remove $build"
        fi
    fi
    [ -n "$reason" ] || return 0
    say "the distribution's StarPU $reason, so Yoke uses one of its own"
    build_starpu "${options[@]}" ||
        say "going on with the distribution's StarPU; remove $build to try again"
}

# Takes a StarPU's prefix, or nothing, then a new build folder and options for Meson.
configure_against() {
    local search=${1:+$1/lib/pkgconfig:}${PKG_CONFIG_PATH:-}
    local toolkit settings=(PKG_CONFIG_PATH="${search%:}")
    # Meson must find the toolkit that StarPU's build did.
    if toolkit=$(cuda_toolkit); then
        settings+=(CUDA_PATH="$toolkit" CUDA_HOME="$toolkit" PATH="$PATH:$toolkit/bin")
    fi
    quietly env "${settings[@]}" meson setup "${@:3}" "$2" "$root"
    echo "$1" >"$2/own-starpu"
}

# Takes a build folder. One whose StarPU has gone from the cache is emptied.
is_configured() {
    local prefix=''
    [ ! -f "$1/own-starpu" ] || prefix=$(<"$1/own-starpu")
    [ -z "$prefix" ] || [ -f "$prefix/complete" ] || rm -rf "$1"
    [ -f "$1/build.ninja" ]
}

# Takes options for Meson, which apply if the build folder is new.
configure() {
    is_configured "$build" || configure_against "$(better_starpu)" "$build" "$@"
}

# Setting an option rewrites the build's files, which tools/tidy may be reading. So it is set only if need be.
configure_with_tests() {
    configure -Dtests=true
    [ "$(meson introspect --tests "$build")" != '[]' ] || quietly meson configure "$build" -Dtests=true
}

# Builds the libraries and `yoke` for a large node, whatever this machine is: against StarPU 1.4, and
# with CUDA if the toolkit is here. Takes options for Meson, which apply if the folder is new.
node_build=$build/node
build_for_nodes() {
    local prefix variant=()
    if ! is_configured "$node_build"; then
        if cuda_toolkit >/dev/null; then variant=(--cuda); fi
        prefix=$(build_starpu "${variant[@]}")
        configure_against "$prefix" "$node_build" -Dtests=false "${variant[@]/--cuda/-Dcuda=enabled}" "$@"
    fi
    quietly ninja -C "$node_build" -j "${JOBS:-$(nproc)}"
}

# Builds the simulator, where `yoke` in the build folder looks for it. Takes options for Meson, which
# apply if the folder is new.
simulator_build=$build/simulator
build_simulator() {
    local prefix
    if ! is_configured "$simulator_build"; then
        prefix=$(build_starpu --simgrid)
        say "building the simulator in $simulator_build"
        configure_against "$prefix" "$simulator_build" "$@"
    fi
    quietly flock "$simulator_build" ninja -C "$simulator_build" -j "${JOBS:-$(nproc)}"
}
