# Sourced by the scripts that compile the library without SwiftPM, into the folder $out.
# shellcheck shell=bash disable=SC2154
modules=$out/modules
copies=$out/copies
rm -rf "$modules" "$copies"
mkdir -p "$modules" "$copies"
runtime=$(swiftc -print-target-info | jq -r .paths.runtimeResourcePath)
# In a folder of its own, so that it does not wait for a build.
package=$(swift package --scratch-path "$out/package" describe --type json)

# The targets whose paths match $1, each after its dependencies. The manifest names them, so that a
# new module cannot be missed.
targets_in() {
  jq -r --arg pattern "$1" '.targets[] | select(.path | test($pattern))
    | "\(.target_dependencies[]? // .name) \(.name)"' <<<"$package" | tsort
}

path_of() {
  jq -r --arg name "$1" '.targets[] | select(.name == $name) | .path' <<<"$package"
}

frontend() {
  swiftc -frontend -module-cache-path "$out/cache" -diagnostic-style llvm -I "$modules" "$@"
}

# compile NAME ARGUMENT... emits a module. -typecheck misses errors, such as clashing selectors.
compile() {
  echo "$1"
  frontend -plugin-path "$runtime/host/plugins" \
    -in-process-plugin-server-path "$runtime/host/libSwiftInProcPluginServer.so" \
    -emit-module -module-name "$1" -o "$modules/$1.swiftmodule" "${@:2}"
}

# compile_target NAME ANSWERS ARGUMENT... compiles a copy of a target. The compiler still targets
# Linux, so ANSWERS is a sed script that answers the copy's conditions as another system would.
compile_target() {
  local files
  mapfile -t files < <(jq -r --arg name "$1" \
    '.targets[] | select(.name == $name) | "\(.path)/\(.sources[])"' <<<"$package")
  cp --parents "${files[@]}" "$copies"
  files=("${files[@]/#/$copies/}")
  sed -i -E "/^ *#(else)?if /{$2}" "${files[@]}"
  [[ ${files[*]} == *main.swift* ]] || files+=(-parse-as-library)
  compile "$1" -swift-version 6 -package-name miniops -enable-upcoming-feature ExistentialAny \
    -enable-upcoming-feature MemberImportVisibility "${files[@]}" "${@:3}"
}
