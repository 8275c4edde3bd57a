# Shared by the scripts in this folder. Source it.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
deps=$root/.deps
sycl_root=${MOCKDRIVER_SYCL_ROOT:-$deps/sycl}
intel_root=$deps/intel

say() { printf '\n== %s\n' "$*" >&2; }
die() {
  printf '%s: %s\n' "${0##*/}" "$*" >&2
  exit 1
}

as_root() {
  if [ "$(id -u)" = 0 ]; then
    "$@"
  elif command -v sudo >/dev/null; then
    sudo "$@"
  else
    die "this needs root or sudo: $*"
  fi
}

is_ubuntu() { grep -qi '^ID.*ubuntu' /etc/os-release; }
is_installed() { [ "$(dpkg-query -W -f '${db:Status-Status}' "$1" 2>/dev/null)" = installed ]; }

update_package_lists() {
  command -v apt-get >/dev/null ||
    die "this script knows only Debian and Ubuntu; docs/design/building.md lists what to install elsewhere"
  [ -n "${lists_are_fresh:-}" ] || as_root apt-get update -qq
  lists_are_fresh=1
}

# Installs those of the packages that are missing.
install_packages() {
  local package missing=()
  for package; do is_installed "$package" || missing+=("$package"); done
  [ ${#missing[@]} != 0 ] || return 0
  say "Installing ${missing[*]}"
  update_package_lists
  as_root env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}

# unpack_packages SUITE FOLDER PACKAGE...
# Unpacks packages of another release of this distribution. apt gets a private state for that, so it
# needs no root, and the system's sources and packages stay as they are.
unpack_packages() (
  suite=$1 folder=$2 distribution=debian component=main
  shift 2
  say "Unpacking $* of $suite into $folder"
  command -v apt-get >/dev/null || die "this needs Debian or Ubuntu; see docs/design/building.md"
  if is_ubuntu; then distribution=ubuntu component='main universe'; fi
  # The main archive is the one whose suites have no suffix, such as -security.
  mirror=$(apt-get indextargets --no-release-info --format '$(RELEASE) $(REPO_URI)' |
    awk -v own="$(. /etc/os-release && echo "$VERSION_CODENAME")" \
      '$1 !~ /-/ && (!found || $1 == own && !exact) { found = $2; exact = $1 == own }
       END { print found }')
  [ -n "$mirror" ] || die "apt knows no Debian or Ubuntu mirror to take $1 from"

  state=$(mktemp -d)
  trap 'rm -rf "$state"' EXIT
  mkdir -p "$state/lists/partial" "$state/cache" "$folder"
  echo "deb [signed-by=/usr/share/keyrings/$distribution-archive-keyring.gpg]" \
    "$mirror $suite $component" >"$state/sources.list"
  apt=(apt-get -qq -o "Dir::Etc::sourcelist=$state/sources.list"
    -o Dir::Etc::sourceparts=/dev/null -o "Dir::State::lists=$state/lists"
    -o Dir::State::status=/dev/null -o "Dir::Cache=$state/cache"
    -o "APT::Sandbox::User=$(id -un)" -o Acquire::Languages=none)
  (cd "$state" && "${apt[@]}" update && "${apt[@]}" download "$@") ||
    die "could not download $* of $suite"
  for package in "$state"/*.deb; do dpkg-deb -x "$package" "$folder"; done
)

has_level_zero_headers() { grep -qs 'ZE_API_VERSION_1_17 =' "$1/usr/include/level_zero/ze_api.h"; }

# unpack_level_zero_headers FOLDER
unpack_level_zero_headers() {
  ! has_level_zero_headers "$1" || return 0
  local suite=sid
  if is_ubuntu; then suite=devel; fi
  # An archive drops a version once it has the next, whose headers hold all of specification 1.17.
  unpack_packages $suite "$1" 'libze-dev=1.32.*' || unpack_packages $suite "$1" libze-dev
  has_level_zero_headers "$1" || die "libze-dev of $suite is older than specification 1.17"
}

# Parsing headers is most of the cost of compiling and of clang-tidy, so targets build as units.
unity=(-DCMAKE_UNITY_BUILD=ON -DCMAKE_UNITY_BUILD_BATCH_SIZE=32)

# Configures build/, keeping the settings of one that exists.
configure() {
  local fresh=(-G Ninja "${unity[@]}" "-DCMAKE_CXX_FLAGS_RELWITHDEBINFO=-O2 -g1")
  [ ! -e "$root/build/CMakeCache.txt" ] || fresh=()
  cmake -S "$root" -B "$root/build" "${fresh[@]}" "$@"
}
